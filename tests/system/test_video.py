"""NVDEC, NVENC and nvJPEG. The driver's libraries are doubles, made from NVIDIA's headers."""

import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, conda_tool, installed, lacking, profile, run

PYTHON = "/usr/bin/python3"
VIDEO = ["-s", "none", "-t", "video"]
HERE = {"LD_LIBRARY_PATH": "."}


def header(name):
    path = Path("/usr/include/ffnvcodec") / name
    return path.read_text() if path.exists() else lacking("libffmpeg-nvenc-dev")


def build(name, source, *options):
    shared = ["-shared", "-fPIC"] if ".so" in name else []
    run(
        "gcc", "-w", "-std=gnu17", "-o", name, *shared, "-xc", "-", "-xnone", *options, input=source
    )


def calls(report):
    results = "LEFT JOIN args ON event_id = id AND key = 'result'"
    return report.rows(
        f"SELECT name, value FROM spans {results} WHERE kind = 'library' ORDER BY ts"
    )


def test_ffmpeg_transcodes_the_same():
    asked = set(re.findall(r'LOAD_SYMBOL\w*\(.*"(cu\w+)"', header("dynlink_loader.h")))
    others = "".join(f"__attribute__((weak)) int {name}() {{ return 0; }}\n" for name in asked)
    build("libcuda.so.1", others, ROOT / "tests/programs/video_double.c", "-Wl,-Bsymbolic")
    for name in ("libnvcuvid.so.1", "libnvidia-encode.so.1"):
        shutil.copy("libcuda.so.1", name)
    ffmpeg = [installed("ffmpeg"), "-v", "error"]
    run(*ffmpeg, "-f", "lavfi", "-i", "testsrc=160x128:10:d=1", "-c:v", "mjpeg", "in.avi")
    ffmpeg += ["-c:v", "mjpeg_cuvid", "-i", "in.avi", "-c:v", "h264_nvenc", "-f", "framemd5", "-"]
    untraced = run(*ffmpeg, env=HERE).stdout
    report = profile(*VIDEO, "--library-backtrace-threshold", "1ms", *ffmpeg, env=HERE)
    assert report.stdout == untraced and untraced.count("\n0,") == 10
    counts = report.counts("library")
    for name in ("cuvidDecodePicture", "cuvidMapVideoFrame64", "nvEncLockBitstream"):
        assert counts[name] == 10
    # The parser calls back.
    assert report.column("SELECT DISTINCT depth FROM spans WHERE name = 'cuvidDecodePicture'") == [
        1
    ]
    assert report.value("SELECT min(dur) FROM spans WHERE stack_id") >= 1e6
    assert all(
        "avcodec_send_frame" in s or "avcodec_receive_packet" in s
        for s in report.stacks_of("spans", "nvEncLockBitstream")
    )
    rows = (
        "SELECT DISTINCT t.name FROM spans JOIN tracks t ON t.id = track_id WHERE source = 'video'"
    )
    assert report.column(rows) == ["Video"]


def test_every_function_of_the_headers_has_its_own_name_when_linked():
    decoder = sorted(set(re.findall(r"\bt(cuvid\w+)", header("dynlink_loader.h"))))
    encoder = re.findall(r"PNVENC\w+\s+(nvEnc\w+);", header("nvEncodeAPI.h"))
    encoder.remove("nvEncGetLastErrorString")
    numbers = {name: number for number, name in enumerate(decoder + encoder, 1)}
    assert len(decoder) > 20 and len(encoder) > 35
    include = "#include <ffnvcodec/nvEncodeAPI.h>\n"
    library = include + "".join(f"int {name}() {{ return {n}; }}" for name, n in numbers.items())
    library += """const char *explain() { return "why"; }
        NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *table) {
            table->nvEncGetLastErrorString = explain;"""
    library += "".join(f"table->{name} = (void *){name};" for name in encoder) + "return 0; }"
    build("libvideo.so", library)
    program = include + "".join(f"int {name}();" for name in decoder)
    program += "NV_ENCODE_API_FUNCTION_LIST t; int main() { NvEncodeAPICreateInstance(&t);"
    program += "".join(f"{name}();" for name in decoder)
    program += "".join(f"((int (*)())t.{name})();" for name in encoder)
    build("linked", program + "return *t.nvEncGetLastErrorString(0); }", "-L.", "-lvideo")
    report = profile("-s", "none", "-t", "hgvideo", "./linked", env=HERE, status=ord("w"))
    assert calls(report) == [("NvEncodeAPICreateInstance", None), *numbers.items()]
    assert calls(profile("-t", "blas", "./linked", env=HERE, status=ord("w"))) == []


def build_copies(count):
    for n in range(1, count + 1):
        source = f"char room[{n} << 20]; int nvjpegDecode() {{ return {n}; }}"
        build(f"copy{n}.so", source)


def test_copies_of_a_library_stay_apart_and_reloading_has_no_limit():
    build_copies(5)
    script = """if True:
        import ctypes, _ctypes
        for n in range(1, 6):
            library = ctypes.CDLL(f"./copy{n}.so")
            print(library.nvjpegDecode(), end="")
            _ctypes.dlclose(library._handle)
        functions = [ctypes.CDLL(f"./copy{n}.so").nvjpegDecode for n in range(1, 5)]
        print("", *[function() for function in functions])"""
    report = profile(*VIDEO, PYTHON, "-c", script)
    assert report.stdout == "12345 1 2 3 4\n"
    assert [result for _, result in calls(report)] == [1, 2, 3, 4, 5, 1, 2, 3]
    assert report.diagnostics() == {"too_many_copies": 1}


@pytest.mark.parametrize("options", [[], ["-fsanitize=address"]])
def test_lookups_mean_what_they_did(options):
    build_copies(2)
    asker = """#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        void ASK(const char *name) {
            void *places[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW)};
            for (int i = 0; i < 3; i++) {
                int (*found)(void) = dlsym(places[i], name);
                const char *error = dlerror();
                printf("%d%s ", found ? found() : 0, error ? "!" : "");
            }
        }"""
    build(
        "plugin.so",
        asker + "int plain() { return 7; }",
        "-DASK=ask",
        "-Wl,--no-as-needed",
        "./copy1.so",
    )
    main = """int main() {
        own("nvjpegDecode");
        void (*ask)(const char *) = dlsym(dlopen("./plugin.so", RTLD_NOW), "ask");
        own("nvjpegDecode"), ask("nvjpegDecode"), ask("plain"), ask("cuvidCtxLock");
        dlopen("./copy2.so", RTLD_NOW | RTLD_GLOBAL);
        own("nvjpegDecode"), ask("nvjpegDecode"); }"""
    build("program", asker + main, "-DASK=own", *options)
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    untraced = run("./program", env=env).stdout
    assert untraced.startswith("0! 0! 0! 0! 0! 0! 1 1 0! 7 0! 0! 0! 0! 0! 2 2 2 2 1 2")
    report = profile(*VIDEO, "./program", env=env)
    assert report.stdout == untraced
    assert [result for _, result in calls(report)] == [1, 2, 2, 2, 2, 2]


@pytest.mark.full
def test_the_real_nvjpeg():
    prefix = conda_tool("nvjpeg/targets/*")
    library = next(prefix.glob("lib/libnvjpeg.so.*"))
    exported = set(re.findall(r" T (nvjpeg\w+)", run("nm", "-D", library).stdout))
    listed = (ROOT / "src/probe/libraries/video_functions.h").read_text()
    assert exported == set(re.findall(r"X\((nvjpeg\w+)", listed))
    source = """int printf(), nvjpegGetProperty(), nvjpegCreateSimple(); int main() {
        int major; void *handle;
        nvjpegGetProperty(0, &major);
        printf("%d %d\\n", major, nvjpegCreateSimple(&handle)); }"""
    build("linked", source, library, f"-Wl,-rpath,{library.parent}")
    script = f"""if True:
        from ctypes import *
        library, major = CDLL("{library}"), c_int()
        library.nvjpegGetProperty(0, byref(major))
        print(major.value, library.nvjpegCreateSimple(byref(c_void_p())))"""
    major, status = run("./linked").stdout.split()
    for command in (["./linked"], [PYTHON, "-c", script]):
        report = profile(*VIDEO, *command)
        assert report.stdout.split() == [major, status]
        assert calls(report)[:2] == [
            ("nvjpegGetProperty", None),
            ("nvjpegCreateSimple", int(status) or None),
        ]

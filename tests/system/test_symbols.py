"""The names in stacks."""

import signal
import subprocess
from pathlib import Path

import pytest
from support import ROOT, TUTTI, Report, installed, needs_perf, profile, run, wait_until

SOURCE = ROOT / "tests" / "programs" / "busy.c"
LEAVES = "samples JOIN stacks leaf ON leaf.id = stack_id"


def compile_busy(name, *options):
    run("gcc", "-O2", "-g", SOURCE, "-o", name, "-ldl", *options)
    return f"./{name}"


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def names_in(report, module):
    return set(report.column(f"SELECT function FROM stacks WHERE module LIKE '%/{module}'"))


def in_the_loop(stack):
    return stack[-3:] == ("main", "work", "inlined_loop")


@pytest.mark.parametrize("options", [["-gdwarf-4", "-no-pie"], ["-gdwarf-5", "-gz"], ["-flto"]])
def test_inlined_frames_and_lines(sampler, options):
    report = profile(compile_busy("busy", *options), before=sampler)
    assert report.share(in_the_loop) > 0.8
    assert report.rows(
        f"SELECT leaf.file, leaf.line, caller.line FROM {LEAVES} JOIN stacks caller ON "
        "caller.id = leaf.parent_id WHERE leaf.function = 'inlined_loop' "
        "GROUP BY 1, 2, 3 HAVING count(*) > 3"
    ) == [(str(SOURCE), line_of("the hot line"), line_of("the calling line"))]


def test_a_stack_goes_on_through_a_signal_handler(sampler):
    report = profile(compile_busy("busy"), "handler", before=sampler)
    assert report.share(lambda stack: {"main", "on_signal", "work"} <= set(stack)) > 0.8


def test_cpp_names():
    source = """#include <ctime>
        namespace shop { template <class T> struct Till { __attribute__((noipa)) void count(T) {
            while (clock() < CLOCKS_PER_SEC / 5) for (volatile int i = 0; i < 100000; i++);
        } }; }
        int main() { shop::Till<long>().count(1); }"""
    run("g++", "-O2", "-xc++", "-", input=source)
    assert profile("./a.out").share(lambda stack: "shop::Till<long>::count(long)" in stack) > 0.8


@pytest.mark.parametrize(
    "symbol", ["_ZN4shop4till5count17h0123456789abcdefE", "_RNvNtCs1234_4shop4till5count"]
)
def test_rust_names(symbol):
    report = profile(compile_busy("busy", f"-DWORK={symbol}"))
    assert report.share(lambda stack: "shop::till::count" in stack) > 0.8


def test_a_stripped_program_gives_its_module_and_offsets():
    run("strip", "-o", "bare", compile_busy("busy"))
    report = profile("./bare")
    assert names_in(report, "bare") == {None}
    assert report.share(lambda stack: "[truncated]" not in stack) > 0.9
    hottest = report.value(
        f"SELECT address FROM {LEAVES} GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
    )
    assert "inlined_loop" in run("addr2line", "-f", "-e", "busy", hex(hottest)).stdout


def test_code_beside_an_exported_function_does_not_get_its_name():
    hidden = (
        "static void __attribute__((noipa)) b(void) { for (volatile int i = 0; i < 2e8; i++); }"
    )
    source = f"void a(void) {{}}\n{hidden}\nvoid (*start)(void) = b;"
    run(
        "gcc",
        "-s",
        "-O1",
        "-fno-toplevel-reorder",
        "-shared",
        "-fPIC",
        "-olibx.so",
        "-xc",
        "-",
        input=source,
    )
    main = "extern void (*start)(void); int main(void) { start(); }"
    run("gcc", "-xc", "-", "-L.", "-lx", "-Wl,-rpath,$ORIGIN", input=main)
    assert names_in(profile("./a.out"), "libx.so") == {None}


@pytest.mark.parametrize("place", ["beside", "folder", "build id", "no build id"])
def test_separate_debug_files(place):
    compile_busy(
        "busy", "-Wl,--build-id=" + ("none" if place == "no build id" else "0xabcdef0123456789")
    )
    path = Path(
        {"folder": "d/busy.debug", "build id": "d/.build-id/ab/cdef0123456789.debug"}.get(
            place, "b.dbg"
        )
    )
    Path("d/.build-id/ab").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", "busy", path)
    link = ["--add-gnu-debuglink=b.dbg"] if path.name == "b.dbg" else []
    run("objcopy", "--strip-all", *link, "busy")
    assert profile(*([] if link else ["--debug-symbols", "d"]), "./busy").share(in_the_loop) > 0.8

    run("objcopy", "--only-keep-debug", compile_busy("other", "-DWORK=wrong"), path)
    assert names_in(profile("--debug-symbols", "d", "./busy"), "busy") == {None}


def test_libraries_that_take_turns_at_one_address(sampler):
    words = []
    for name in ("first", "later"):
        words += [compile_busy(f"lib{name}.so", "-shared", "-fPIC", f"-DWORK={name}"), name]
    report = profile(compile_busy("busy"), "libraries", *words, before=sampler)
    assert len(set(report.stdout.split())) == 1
    for name in ("first", "later"):
        share = report.share(lambda stack, name=name: name in stack and "main" in stack)
        assert share == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_a_file_that_has_gone_gives_no_wrong_name(sampler, fate, build_id):
    options = ["-shared", "-fPIC", f"-Wl,--build-id={build_id}"]
    compile_busy("libx.so", *options)
    compile_busy("libwrong.so", *options, "-DWORK=wrong")
    run("gcc", "-xc", "/dev/null", "-L.", "-lx", "-Wl,-rpath,$ORIGIN")
    script = "mkfifo in out; ./a.out held <in >out & exec 3>in; read x <out; $0; echo >&3; wait"
    change = "rm libx.so" if fate == "deleted" else "mv libwrong.so libx.so"
    report = profile(
        "--osrt-backtrace-threshold", "none", "sh", "-c", script, change, before=sampler
    )
    assert "wrong" not in names_in(report, "libx.so")
    assert report.value(f"SELECT count(*) FROM {LEAVES} WHERE module LIKE '%/libx.so'") > 10
    assert "work" in names_in(report, "libx.so") or "binary_unreadable" in report.diagnostics()


def test_a_program_that_is_built_anew_within_the_run(sampler):
    compile_busy("one", "-DWORK=first")
    compile_busy("two", "-DWORK=later")
    script = "cp one p; sleep 0.5; ./p; sleep 0.5; cp two p; ./p"  # the recorder catches up
    report = profile("-t", "none", "sh", "-c", script, before=sampler)
    for name in ("first", "later"):
        assert report.share(lambda stack, name=name: name in stack) == pytest.approx(0.5, abs=0.1)


def generated(template, **options):
    Path("template").write_bytes(template)
    report = profile(compile_busy("busy"), "generated", "template", **options)
    Path(report.stdout.strip()).unlink()
    return report


@pytest.mark.parametrize(
    "template",
    [
        b"@ 10 LazyCompile:*f a.js:1\n",
        b"0x@ 0x10 LazyCompile:*f a.js:1\r\n",
        b"\xef\xbb\xbf@\t10\tLazyCompile:*f a.js:1\n",
        b"@ 10 older\n\njunk\n@ ffffffffffffffff huge\n@ 10 LazyCompile:*f a.js:1\n",
    ],
)
def test_a_perf_map_names_generated_code(template):
    assert generated(template).share(lambda stack: stack[-1] == "LazyCompile:*f a.js:1") > 0.8


def test_generated_code_without_a_map(sampler):
    report = generated(b"", before=sampler)
    assert report.stats("cpu_sum")[0]["Module"] == "[jit]"


def test_nodes_own_perf_map():
    script = """function churn(n) { let x = 1; while (n--) x = (x * 31 + n) | 0; return x; }
        for (let i = 0; i < 400; i++) churn(1e6); console.log(process.pid)"""
    report = profile(installed("node"), "--perf-basic-prof", "-e", script)
    Path(f"/tmp/perf-{int(report.stdout)}.map").unlink()
    assert (
        report.share(lambda stack: "churn" in str(stack[-1]) and "node::Start" in str(stack)) > 0.5
    )


def test_a_call_from_a_library_has_its_stack_if_the_process_has_gone():
    needs_perf()
    library = "int usleep(); int nap(void) { return usleep(1000) + 1; }"
    program = """void *dlopen(), *dlsym(); int getpid(), printf(), fflush(), getchar();
        int main(void) { printf("%d\\n", getpid()); fflush(0); getchar();
            return ((int (*)(void))dlsym(dlopen("./nap.so", 2), "nap"))() - 1; }"""
    run("gcc", "-std=gnu17", "-w", "-xc", "-", "-shared", "-fPIC", "-o", "nap.so", input=library)
    run("gcc", "-std=gnu17", "-w", "-xc", "-", "-ldl", input=program)
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    command = [TUTTI, "profile", "-q", "-o", "r", "--osrt-backtrace-threshold=900us", "./a.out"]
    with subprocess.Popen(command, **pipes) as recorder:
        state = Path(f"/proc/{int(recorder.stdout.readline())}/stat")
        recorder.send_signal(signal.SIGSTOP)
        try:
            recorder.stdin.close()
            wait_until(lambda: ") Z " in state.read_text())
        finally:
            recorder.send_signal(signal.SIGCONT)
    assert [stack[-2:] for stack in Report().stacks_of("spans", "usleep")] == [("main", "nap")]


@pytest.mark.parametrize("ending", ["return 0", "dlclose(library); _exit(0)"])
def test_without_perf_a_last_call_from_a_library_has_its_stack(ending):
    library = "int usleep(); int nap(void) { return usleep(100) + 1; }"
    program = f"""void *dlopen(), *dlsym(), _exit(); int usleep(), dlclose();
        int main(void) {{ usleep(100000); void *library = dlopen("./nap.so", 2);
            ((int (*)(void))dlsym(library, "nap"))(); {ending}; }}"""
    run("gcc", "-std=gnu17", "-w", "-xc", "-", "-shared", "-fPIC", "-o", "nap.so", input=library)
    run("gcc", "-std=gnu17", "-w", "-xc", "-", "-ldl", input=program)
    assert profile("-s", "none", "./a.out").stacks_of("spans", "usleep")[-1][-2:] == ("main", "nap")

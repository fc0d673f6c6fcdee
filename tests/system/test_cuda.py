"""CUDA, through a double of CUPTI that replays what real GPUs gave."""

import csv
import io
import os
import shutil
import sqlite3
from pathlib import Path

import pytest
from pythons import PYTHON
from support import (
    BUILD,
    ROOT,
    TUTTI,
    Report,
    built,
    conda_tool,
    installed,
    profile,
    public_trace,
    run,
    tutti,
)

CAPTURES = ROOT / "tests" / "fixtures" / "cupti"
ONLY_CUDA = ["-s", "none", "-t", "nvtx,cuda"]

# Stands for the programs of tests/gpu. A second argument chooses among one case's captures.
REPLAYER = """#!/bin/sh
name=$1${{2:+_$2}}
case $0 in *graphs) name=graph_$name ;; esac
grep -v ^status= '{captures}'/$name.txt
exec '{replay}' '{logs}'/$name.log
"""


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    run(installed("zstd"), "-dq", "--output-dir-flat", folder, *CAPTURES.glob("*.zst"))
    return folder


def replayed(logs, name, *options):
    return profile(*ONLY_CUDA, *options, built("replay_log"), logs / f"{name}.log")


def made(case, *options, **more):
    return profile(*ONLY_CUDA, *options, built("replay_made"), case, **more)


def test_the_checks_for_real_hardware_pass_on_its_captures(logs):
    programs = Path("programs").absolute()
    programs.mkdir()
    (programs / "replayed").touch()
    for name in ("cuda_suite", "cuda_graphs", "cuda_lifetime"):
        script = REPLAYER.format(captures=CAPTURES, replay=built("replay_log"), logs=logs)
        (programs / name).write_text(script)
    samples = f"'{CAPTURES}/pc_sampling_traced.txt' '{logs}/sampled_kernel.cubin'"
    (programs / "cuda_sampled").write_text(
        f"#!/bin/sh\nexec '{built('replay_samples')}' captured {samples}\n"
    )
    for program in programs.iterdir():
        program.chmod(0o755)
    env = {"TUTTI_BUILD": str(BUILD), "TUTTI_CUDA_PROGRAMS": str(programs)}
    command = f"'{ROOT}/scripts/check-gpu' reports cuda >&2"
    verdicts = run("sh", "-c", command, env=env).stderr
    assert verdicts.count("ok: ") == 17 and verdicts.count("skipped: ") == 4


def test_pytorch_has_the_kernels_that_its_own_profiler_saw(logs):
    report = replayed(logs, "torch", "--gpu-memory-usage")
    theirs = {}
    for line in (CAPTURES / "torch_profiler.txt").read_text().splitlines():
        count, _, name = line.removeprefix("count=").partition(" name=")
        if name and not name.startswith("Mem"):
            theirs[name] = int(count)
    ours = report.rows(
        "SELECT k.name, count(*) FROM spans r, links JOIN spans k ON k.id = to_id "
        "WHERE r.name = 'measured' AND links.kind = 'launch' AND k.kind = 'kernel' "
        "AND from_ts BETWEEN r.ts AND r.ts + r.dur GROUP BY 1"
    )
    assert dict(ours) == theirs
    captured = report.column("SELECT DISTINCT value FROM args WHERE key = 'captured_in'")
    assert {"forward", "update"} <= set(captured)
    assert report.diagnostics() == {}


def test_dropped_records_and_untimed_work_are_counted(logs):
    assert replayed(logs, "starved").diagnostics()["device_records_dropped"] > 100
    assert replayed(logs, "exit_busy").diagnostics() == {"device_work_untimed": 2}


def test_the_devices_name_and_cuptis_overhead(logs):
    report = replayed(logs, "kernels")
    assert report.column("SELECT name FROM tracks WHERE kind = 'device'") == [
        "NVIDIA H100 80GB HBM3"
    ]
    assert "CUPTI instrumentation" in report.counts("overhead")
    assert "lazy function loading" in report.counts("other")
    assert report.args("spans", "void churn<48, 64>(float*, int)")["theoretical_occupancy"] == 50


def test_subsets_and_the_blacklist(logs):
    report = replayed(logs, "streams", "--hggc-trace-set=kernel-activity,kernel-api")
    assert report.rows("SELECT name, count(*) FROM spans GROUP BY 1") == [
        ("cudaLaunchKernel", 8),
        ("spin", 8),
    ]
    assert len(report.links("launch")) == 8

    report = replayed(logs, "streams", "--cuda-trace-set", "activity")
    assert report.counts("api") == {} and len(report.links("event_wait")) == 4
    assert report.diagnostics() == {}

    everything = set(replayed(logs, "streams").counts("api"))
    variable = "ASIGHT_HGGC_TRACE_BLACKLIST=cudaEventQuery"
    report = replayed(logs, "streams", "-e", variable, "--cuda-api-blacklist", "cuDeviceTotalMem")
    assert everything - set(report.counts("api")) == {"cudaEventQuery", "cuDeviceTotalMem_v2"}


def test_wrong_options_are_refused():
    for option, complaint in (
        ("--cuda-trace-set=kernel-activty", "did you mean 'kernel-activity'"),
        ("--cuda-graph-trace=nodes", "node"),
        ("--concurrent-kernels=maybe", "off"),
        ("--cuda-flush-interval=soon", "1ms or more"),
    ):
        assert complaint in tutti("profile", option, "true", status=2).stderr


def test_calls_get_their_stacks():
    # It must live until the recorder has read its mappings.
    report = made("killed", "--gpu-backtrace", "all:0", status=137)
    assert report.stacks_of("spans", "cudaLaunchKernel")[0][-2:] == ("launch", "play_call")


def test_child_kernels_link_to_their_parents():
    report = made("children")
    assert report.links("parent") == [("child", "grandchild"), ("parent", "child")]
    assert report.links("launch") == [("cudaLaunchKernel", "parent")]
    assert report.args("spans", "child")["grid_x"] == 3


def test_a_copy_between_devices():
    args = made("peers").args("spans", "memcpy Peer-to-Peer")
    assert (args["bytes"], args["src_device"], args["dst_device"]) == (4096, 2, 5)


def test_ids_that_wrap_around_and_a_fork():
    assert made("wrapping").links("launch") == [("cudaLaunchKernel", "around")] * 6
    assert made("forked").counts("kernel") == {"before": 1, "after": 1}


def test_a_kill_keeps_what_the_timer_flushed_and_counts_the_rest():
    report = made("killed", status=137)
    assert report.counts("kernel") == {"flushed": 1}
    assert report.diagnostics() == {"device_work_unfinished": 2}
    report = made("killed", "--cuda-flush-interval", "0", status=137)
    assert report.diagnostics() == {"device_work_unfinished": 3}


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("taken", "torch.profiler"),
        ("future", "version 150000"),
        ("cuda_11", "version 17"),
        ("no_driver", "NOT_INITIALIZED"),
    ],
)
def test_a_cupti_that_cannot_be_used_gets_one_message(fault, cause):
    report = made("one", env={"CUPTI_DOUBLE": fault})
    assert report.diagnostics() == {"cuda_untraced": 1} and cause in report.stderr


def test_a_tool_that_comes_second_gets_cuptis_answer_and_one_message():
    report = made("rival_subscribes")
    assert report.counts("kernel") == {"before": 1, "after": 1}
    assert report.diagnostics() == {"cupti_refused_tool": 1}
    assert report.stderr.count("torch.profiler") == 1 and "out of -t" in report.stderr

    report = made("rival_takes_records")
    assert report.counts("kernel") == {"before": 1}
    assert report.stdout.count("used=") == report.stdout.count("used=216") == 1
    assert report.diagnostics() == {"device_work_unfinished": 3}
    assert "another tool in the program took" in report.stderr


@pytest.mark.parametrize("sources, result", [("cuda", 39), ("nvtx", 0)])
def test_a_tool_in_an_extension_of_python_reaches_its_own_cupti(sources, result):
    extension = """
    void double_inject(void);
    int cuptiSubscribe(void **subscriber, void *listener, void *data);
    static void *subscriber;
    int subscribe(void) { double_inject(); return cuptiSubscribe(&subscriber, subscribe, 0); }
    """
    double = built("replay/libcupti.so.13")
    options = ["-xnone", double, f"-Wl,-rpath,{double.parent}"]
    source = "import ctypes; print(ctypes.CDLL('./tool.so').subscribe())"
    for level in ("-O0", "-O2"):  # the second makes it a call in a tail
        run("gcc", level, "-shared", "-fPIC", "-otool.so", "-xc", "-", *options, input=extension)
        report = profile("-s", "none", "-t", sources, PYTHON, "-c", source)
        assert int(report.stdout) == result
        assert ("cupti_refused_tool" in report.diagnostics()) == bool(result)


def test_the_exit_waits_for_the_timers_flush():
    report = made("exit_in_flush", env={"CUPTI_DOUBLE": "slow_flush"})
    assert report.counts("kernel") == {"only": 1} and report.diagnostics() == {}


@pytest.mark.full
def test_a_long_kernel_keeps_its_links():
    report = profile(*ONLY_CUDA, built("replay_made"), "held_back", "25", "0")
    assert report.links("sync") == [("long", "cudaStreamSynchronize")]


def test_records_that_come_too_late_for_their_links_are_counted():
    report = profile(*ONLY_CUDA, built("replay_made"), "held_back", "0", "600000")
    assert report.diagnostics() == {"waits_unlinked": 2}


def test_work_of_an_exit_handler_is_counted_with_its_cause():
    report = made("after_the_last_flush")
    assert report.diagnostics() == {"device_work_unfinished": 2}
    assert "process ended" in report.stderr


def test_a_cupti_that_must_time_events_gets_a_note(logs, monkeypatch):
    monkeypatch.setenv("CUPTI_DOUBLE", "cuda_12_8")
    assert replayed(logs, "streams").diagnostics() == {"events_timed": 1}
    assert replayed(logs, "kernels").diagnostics() == {}
    assert replayed(logs, "streams", "--cuda-trace-set=api,kernel-activity").diagnostics() == {}


def test_a_tool_that_came_first_keeps_its_records_without_a_subscription():
    report = made("rival_first")
    assert "used=216" in report.stdout and "another came first" in report.stderr
    assert report.diagnostics() == {"cuda_untraced": 1}


def test_a_fatal_error_is_passed_on():
    report = made("fatal")
    assert report.diagnostics() == {"cupti_stopped": 1} and "fell off the bus" in report.stderr


def test_where_cupti_is_looked_for():
    source = """
import ctypes, os, sys
for path in sys.argv[1:]: ctypes.CDLL(path)
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcupti" in line})
"""
    for folder in ("nvidia/cuda_cupti/lib", "nvidia/cuda_runtime/lib", "chosen"):
        Path(folder).mkdir(parents=True)
    in_wheel, chosen = (
        Path(shutil.copy(built("replay/libcupti.so.13"), path)).absolute()
        for path in ("nvidia/cuda_cupti/lib/libcupti.so.12", "chosen/libcupti.so.13")
    )
    runtime = Path("nvidia/cuda_runtime/lib/libcudart.so.12").absolute()
    shutil.copy(built("libOpenCL_layerless.so"), runtime)

    def found(*loaded, **env):
        return profile(*ONLY_CUDA, PYTHON, "-c", source, *loaded, env=env)

    assert found(runtime).stdout.split() == [str(in_wheel)]
    assert found(runtime, TUTTI_CUPTI=str(chosen)).stdout.split() == [str(chosen)]
    assert found(in_wheel, TUTTI_CUPTI=str(chosen)).stdout.split() == [str(in_wheel)]
    assert "/absent cannot be loaded" in found(TUTTI_CUPTI="/absent").stderr


def test_pythons_own_cupti_is_taken_before_any_package_loads_it():
    source = """
import ctypes, os
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcupti" in line})
"""
    run(PYTHON, "-m", "venv", "--without-pip", "venv")
    folder = next(Path("venv/lib").glob("python3*")).absolute() / "site-packages/nvidia/cu13/lib"
    folder.mkdir(parents=True)
    own = shutil.copy(built("replay/libcupti.so.13"), folder)
    env = {"LD_LIBRARY_PATH": str(built("replay"))}
    assert profile(*ONLY_CUDA, "venv/bin/python", "-c", source, env=env).stdout.split() == [own]


def test_a_block_of_python_is_recorded_twice():
    source = f"""
import ctypes, os, struct, tutti
cupti = ctypes.CDLL("{built("replay/libcupti.so.13")}")
cupti.double_now.restype = ctypes.c_uint64
ctypes.CDLL("./libcuda.so.1")
name = ctypes.create_string_buffer(b"cudaGetDevice")
def call(site): cupti.double_call(2, 17, struct.pack("IP64x", site, ctypes.addressof(name)))
for size in (100, 200):
    with tutti.profile(f"r{{size}}", sample="none"):
        now = cupti.double_now()
        cupti.double_add_record(struct.pack("IIQQQ56x", 2, 0, size, now, now + 10))
        call(0), call(1)
        call(0)  # as of a thread that waits for the device while the block ends
        child = os.fork()
    if not child: os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    call(1)
    cupti.double_add_record(struct.pack("IIQQQ56x", 2, 0, 999, now, now + 10))
"""
    run("gcc", "-shared", "-xc", os.devnull, "-o", "libcuda.so.1", "-Wl,-soname,libcuda.so.1")
    run(PYTHON, "-c", source, env={"PYTHONPATH": str(ROOT / "python"), "TUTTI_BINARY": str(TUTTI)})
    for size in (100, 200):
        report = Report(f"r{size}.tutti")
        assert report.column("SELECT value FROM args WHERE key = 'bytes'") == [size]
        assert report.column("SELECT name FROM tracks WHERE kind = 'device'") == ["An earlier GPU"]
        assert report.column("SELECT name FROM spans WHERE kind = 'api' AND NOT unfinished") == [
            "cudaGetDevice"
        ]


def test_a_machine_without_a_gpu_gets_no_word_of_it():
    assert "cuda" not in profile("true").stderr.lower()


def test_status_names_the_device_or_the_cure():
    driver = """
    #include <string.h>
    void double_inject(void);
    int cuInit(int flags) { double_inject(); return FAILURE; }
    int cuDeviceGetCount(int *count) { *count = 1; return 0; }
    int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "A GPU"); return 0; }
    """
    double = built("replay/libcupti.so.13")

    def state(failure, **env):
        options = [f"-DFAILURE={failure}", "-xnone", double, f"-Wl,-rpath,{double.parent}"]
        run("gcc", "-shared", "-fPIC", "-o", "libcuda.so.1", "-xc", "-", *options, input=driver)
        printed = tutti("status", env={"LD_LIBRARY_PATH": os.getcwd(), **env}).stdout
        return " ".join(printed[printed.index("\ncuda ") :].split())

    assert state(0).startswith("cuda ready A GPU")
    assert state(100).startswith("cuda unavailable the driver finds no device")
    assert "another came first" in state(0, CUPTI_DOUBLE="taken")


def table(text, left_out=()):
    return [
        {column: value for column, value in row.items() if column not in left_out}
        for row in csv.DictReader(io.StringIO(text))
    ]


@pytest.mark.parametrize(
    "name",
    [
        "nvfuser/report1",
        "pipit/perlmutter-cloverleaf-cuda",
        "nsys-ai/mfu_2gpu_before",
        "nsys-ai/mfu_2gpu_after",
    ],
)
def test_an_export_of_nsight_systems_gives_its_tables_again(name):
    export, answers = public_trace(f"{name}.sqlite"), public_trace(f"{name}.nsys-stats")
    report = profile(*ONLY_CUDA, built("replay_export"), export)

    def both(kind):
        ours = tutti("stats", "-r", kind, "-f", "csv", report.path).stdout
        return table(ours), table(next(answers.glob(f"*{kind}.csv")).read_text())

    for kind in ("cuda_gpu_kern_sum", "cuda_gpu_mem_time_sum", "cuda_gpu_mem_size_sum"):
        ours, theirs = both(kind)
        assert ours == theirs != []
    ours, theirs = ({}, {})
    for counts, rows in zip((ours, theirs), both("cuda_api_sum"), strict=True):
        for row in rows:
            call = row["Name"].split("_v")[0]
            counts[call] = counts.get(call, 0) + int(row["Num Calls"])
    assert ours == theirs

    with sqlite3.connect(f"file:{export}?immutable=1", uri=True) as database:
        launched = database.execute(
            "SELECT k.correlationId, k.end - k.start FROM CUPTI_ACTIVITY_KIND_KERNEL k "
            "WHERE (k.correlationId, globalPid >> 24) IN "
            "(SELECT correlationId, globalTid >> 24 FROM CUPTI_ACTIVITY_KIND_RUNTIME) ORDER BY 1, 2"
        ).fetchall()
    assert launched == report.rows(
        "SELECT value, dur FROM links JOIN spans ON id = to_id JOIN args ON event_id = from_id "
        "WHERE links.kind = 'launch' AND spans.kind = 'kernel' AND key = 'correlation' "
        "ORDER BY 1, 2"
    )


def test_the_real_cublas_and_cudnn_tell_of_their_calls():
    folder = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
    if not (folder / "libcudnn.so").exists():
        pytest.skip("needs a CUDA toolkit with cuDNN")
    source = f"""
from ctypes import *
blas, dnn = CDLL("{folder}/libcublas.so"), CDLL("{folder}/libcudnn.so")
blas.cublasSgemm_v2(*[None] * 14)
dnn.cudnnCreate(byref(c_void_p()))
"""
    for sources, expected in (("blas,dnn", ["blas", "dnn"]), ("cublas", ["blas"]), ("nvtx", [])):
        report = profile("-s", "none", "-t", sources, PYTHON, "-c", source)
        assert report.column("SELECT DISTINCT source FROM spans ORDER BY 1") == expected
        assert report.counts("range") == {}


@pytest.mark.full
def test_our_declarations_also_match_the_headers_of_cuda_12():
    headers = conda_tool("cupti12/targets/*/include")
    source = ROOT / "tests" / "programs" / "cupti_abi.c"
    run("gcc", "-o", "abi", "-I", ROOT / "src", "-isystem", headers, source)
    run("./abi")


def test_the_profiler_api_captures_and_work_is_untimed_in_between():
    made("profiler_api", "--capture-range=cudaProfilerApi", "--capture-range-end", "repeat")
    for report in map(Report, ("r.1.tutti", "r.2.tutti")):
        assert report.links("launch") == [("cudaLaunchKernel", "wanted")]
        assert not {"between", "after"} & set(report.counts("kernel"))
        assert report.diagnostics() == {}

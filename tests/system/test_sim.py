"""`tutti sim`: its folder, its choices, and what it says of bad input."""

import gzip
import json
import re
import shutil
import struct
from pathlib import Path

import pytest
from simulating import PROGRAMS, Simulation, compiled, nvcc, rows_of
from support import Report, public_trace, run, tutti

SOURCE = PROGRAMS / "cases.cu"


def cases():
    return compiled(SOURCE)


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def instructions_in(path):
    return [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == "X"]


def test_the_folder_has_its_layout():
    done = Simulation("--kernel-name", "strided", cases(), "strides", 2, 1)
    assert re.fullmatch(r"OPPROF_\d{14}_[A-Z]{16}", done.top.name)
    assert any((done.top / "dump").iterdir())
    cores = ["core0.veccore0", "core1.veccore0"]
    assert sorted(path.name for path in done.folder.iterdir()) == [
        *cores,
        "trace.json",
        "visualize_data.bin",
    ]
    core = done.folder / cores[1]
    lines, instructions = (
        rows_of(core / f"{core.name}_{kind}_exe.csv") for kind in ("code", "instr")
    )
    assert ",".join(lines[0]) == "code,call_count,cycles,running_time(us)"
    assert ",".join(instructions[0]) == "instr,addr,pipe,call_count,cycles,running_time(us),detail"
    assert lines[0]["code"] == f"{SOURCE}:{line_of('fetch')}"
    assert float(lines[0]["running_time(us)"]) == pytest.approx(
        int(lines[0]["cycles"]) / 1410, abs=1e-6
    )
    for column in ("call_count", "cycles"):
        assert sum(int(row[column]) for row in lines) == sum(
            int(row[column]) for row in instructions
        )
    own, whole = instructions_in(core / "trace.json"), instructions_in(done.folder / "trace.json")
    assert (
        len(whole)
        == 2 * len(own)
        == 2 * len(instructions)
        == done.value("SELECT count(*) FROM spans WHERE kind = 'instruction'")
    )
    assert {event["pid"] for event in whole} == set(cores)
    load = next(event for event in whole if event["name"].startswith("ld.global"))
    assert load["args"]["code"].split("\n") == [
        f"{SOURCE}:{line_of(name)}" for name in ("fetch", "strided")
    ]
    assert Report(done.top).stats("sim_line_sum") == done.stats("sim_line_sum")


def test_tensor_work_has_cube_cores():
    done = Simulation("-k", "tensor_*", "-c", 1, compiled(PROGRAMS / "teamwork.cu"))
    (row,) = rows_of(done.folder / "core0.cubecore0" / "core0.cubecore0_instr_exe.csv")
    assert row["instr"].startswith("wmma.mma") and row["pipe"] == "TENSOR"


@pytest.mark.parametrize("stride", [1, 2, 32])
def test_strides_cost_sectors_and_turns(stride):
    done = Simulation("-k", "strided", cases(), "strides", 5, stride)
    lines = {row["Line"]: row for row in done.stats("sim_line_sum")}
    assert lines[line_of("fetch")]["Excess Sectors"] == 5 * (min(4 * stride, 32) - 4)
    assert lines[line_of("strided")]["Bank Conflicts"] == 5 * (stride - 1)
    assert f"cases.cu:{line_of('fetch')}  return in[at];" in done.stderr
    assert ("uncoalesced" in done.stderr) == (stride > 1)


def test_launches_and_cores_are_chosen():
    done = Simulation(
        "-k",
        "regex:^str",
        "-s",
        1,
        "-c",
        2,
        "--core-id",
        "3,5",
        cases(),
        "strides",
        8,
        32,
        1,
        2,
        32,
    )
    assert [row["Launches"] for row in done.stats("sim_kernel_sum")] == [2]
    assert sum(row["Excess Sectors"] for row in done.stats("sim_line_sum")) == 8 * 4
    suffixes = [row["suffix"] for row in rows_of(done.top / "dump" / "launches.csv")]
    assert len(set(suffixes)) == 2 and all(re.fullmatch(r"\d{17}", suffix) for suffix in suffixes)
    assert {path.name for path in done.folder.glob("*/*code_exe*")} == {
        f"core{core}.veccore0_code_exe_{suffix}.csv" for core in (3, 5) for suffix in suffixes
    }
    assert (
        "chose none of the 2 launches"
        in Simulation("-k", "absent", cases(), "strides", 1, 1).stderr
    )


def test_a_large_grid_is_sampled_and_times_repeat():
    one, two = (
        (done.stats("sim_instr_sum"), done.times(), "timed on a sample" in done.stderr)
        for done in (Simulation("-j", threads, cases(), "strides", 9000, 2) for threads in (1, 3))
    )
    assert one == two and one[2]
    assert one[0][0]["Executed"] == 9000


def test_a_source_file_is_compiled_and_a_region_limits_the_chart():
    flags = ["--nvcc-flags", "-DTUTTI_TRACE_ON -O0"]
    done = Simulation(
        *flags, "-k", "strided", SOURCE, "strides", 1, 1, env={"CUDA_HOME": str(nvcc().parents[1])}
    )
    charted = [event["name"].split(".")[0] for event in instructions_in(done.folder / "trace.json")]
    assert "sin" in charted and "st" not in charted and "bar" not in charted
    assert any(row["Instruction"].startswith("st.global") for row in done.stats("sim_instr_sum"))


def test_streams_events_and_graphs_land_on_the_timeline():
    done = Simulation(cases(), "streams")
    verdict, elapsed, _ = done.stdout.splitlines()
    kernels = done.rows("SELECT ts, dur FROM spans WHERE kind = 'kernel' ORDER BY ts")
    assert verdict == "streams ok" and len(kernels) == 4
    assert kernels[0][1] <= int(elapsed) <= kernels[0][1] + 2000
    assert dict(done.rows("SELECT kind, count(*) FROM links GROUP BY kind")) == {
        "launch": 8,
        "event_wait": 1,
        "sync": 1,
    }
    assert "Simulated A100" in done.stats("gpu_trace")[0]["Device"]
    assert tutti("analyze", done.top).stdout


def test_device_printf():
    assert (
        Simulation(cases(), "printf").stdout
        == "lane 0 0.00 ff00000000 x%\nlane 1 0.25 ff00000000 x%\ncudaSuccess\n"
    )


@pytest.mark.parametrize(
    ("fault", "words", "error"),
    [
        ("global", "block (1,0,0), thread (5,0,0)|out-of-bounds write", "IllegalAddress"),
        ("shared", "block (1,0,0), thread (5,0,0)|out-of-bounds write", "IllegalAddress"),
        ("misaligned", "block (1,0,0), thread (5,0,0)|misaligned", "MisalignedAddress"),
        ("assertion", "block (1,0,0), thread (5,0,0)|!odd", "Assert"),
        ("barrier", "thread (0,0,0)|barrier", "LaunchFailure"),
        ("unsupported", "tex.1d", "IllegalInstruction"),
    ],
)
def test_a_fault_is_placed(fault, words, error):
    done = Simulation(cases(), fault, status=1)
    (message,) = [line for line in done.stderr.splitlines() if "error: in kernel faulty" in line]
    for word in [f"cases.cu:{line_of(fault)}:", *words.split("|")]:
        assert word in message
    assert done.stdout == f"cudaError{error}\n"


def test_an_unsupported_call_is_placed():
    said = Simulation(cases(), "call", status=1).stderr
    assert (
        f"does not support cudaMallocArray, which the program called at {SOURCE}:{line_of('call')}"
        in said
    )


def test_an_endless_kernel_stops_and_keeps_its_profile():
    done = Simulation("--timeout", "0.2", cases(), "endless", status=1)
    assert "--timeout" in done.stderr
    assert done.stats("sim_line_sum")[0]["Line"] - line_of("endless") in (0, 1)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("-cudart static", "rebuild it with nvcc -cudart shared -lineinfo"),
        ("-cudart shared -gencode arch=compute_80,code=sm_80", "PTX"),
        ("-cudart shared -Xlinker --no-as-needed -L. -lcudnn", "needs cuDNN"),
        ("-cudart shared -Xlinker --no-as-needed -L. -lcublas", "needs cuBLAS"),
    ],
)
def test_a_program_that_cannot_run_is_told_why(flags, advice):
    Path("app.cu").write_text("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
    for library in ("libcudnn.so", "libcublas.so"):
        run("cc", "-shared", "-o", library, "-xc", "/dev/null")
    run(nvcc(), *flags.split(), "-o", "app", "app.cu")
    assert advice in tutti("sim", "./app", status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_chip_of_ones_own(encoding):
    text = (
        tutti("sim", "--chip", "h100", "--print-chip").stdout + "name = Slow\ndram_latency = 5000\n"
    )
    Path("slow.chip").write_text(text, encoding=encoding, newline="\r\n")
    usual, slow = (
        Simulation("--chip", chip, cases(), "strides", 1, 1).times()
        for chip in ("h100", "slow.chip")
    )
    assert slow["strided"] - usual["strided"] == pytest.approx((5000 - 698) / 1.98, rel=0.05)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "needs a CUDA program"),
        ("--chip a1000 true", "did you mean 'a100'"),
        ("--chip bad.chip true", "line 2"),
        ("--core-id 108 true", "from 0 to 107"),
        ("--timeout soon true", "takes a time"),
        ("-k regex:( true", "--kernel-name"),
    ],
)
def test_a_wrong_call(words, cause):
    Path("bad.chip").write_text("base = a100\nwarps = many\n")
    assert cause in tutti("sim", *words.split(), status=2).stderr


def block(kind, content, path=b""):
    padding = -len(content) % 4
    return (
        struct.pack("<QBBBB", len(content) + padding, kind, padding, 0, 0x5A)
        + path
        + content
        + bytes(padding)
    )


def test_ascends_folder_and_binary_open():
    done = Simulation(cases(), "strides", 2, 1)
    trace = (done.folder / "trace.json").read_bytes()
    source = block(1, b"int main;", b"/a.cpp".ljust(4096, b"\0"))
    Path(done.path).write_bytes(source + block(2, trace) + block(5, b"{}"))
    Path("packed.gz").write_bytes(gzip.compress(Path(done.path).read_bytes()))
    count = len(instructions_in(done.folder / "trace.json"))
    for path in (done.path, "packed.gz", done.top):
        assert Report(path).value("SELECT count(*) FROM spans") == count
    Path("cut.bin").write_bytes(Path(done.path).read_bytes()[: len(source) + len(trace) // 2])
    assert 0 < Report("cut.bin").value("SELECT count(*) FROM spans") < count
    shutil.copyfile(public_trace("ascend/test_bin_mix/visualize_data.bin"), "board.bin")
    assert "holds no trace" in tutti("stats", "board.bin", status=1).stderr

"""The simulator computes what a CPU does, counts what paper does, and predicts what GPUs do."""

import itertools
import statistics
from pathlib import Path

import pytest
from simulating import KERNELS, PROGRAMS, Simulation, compiled, rows_of, stub_folder


def driver():
    stubs = stub_folder()
    libraries = ["-L", stubs, "-lcuda", "-lnvrtc", f"-Xlinker=-rpath={stubs.parent}"]
    return compiled(PROGRAMS / "driver.cu", *libraries)


def assert_all_ok(program, count, *options):
    lines = Simulation("-q", "--timeout", 60, *options, program).stdout.splitlines()
    assert [line for line in lines if not line.endswith(" ok")] == []
    assert len(lines) == count


@pytest.mark.parametrize(("name", "count"), [("arithmetic", 32), ("teamwork", 18)])
def test_results_equal_the_cpus(name, count):
    assert_all_ok(compiled(PROGRAMS / f"{name}.cu"), count)


@pytest.mark.full
@pytest.mark.parametrize(("name", "count"), [("arithmetic", 32), ("teamwork", 18)])
@pytest.mark.parametrize("flag", ["-G", "-arch=sm_90"])
def test_so_do_those_of_other_builds(name, count, flag):
    program = compiled(PROGRAMS / f"{name}.cu", flag, "-compress-mode=speed", name=name + flag)
    assert_all_ok(program, count, "--chip", "h100")


@pytest.mark.full
@pytest.mark.parametrize(("chip", "flag"), [("a100", "-arch=sm_75"), ("h100", "-arch=sm_90")])
def test_thrust_and_cub_sort_scan_and_reduce(chip, flag):
    assert_all_ok(compiled(PROGRAMS / "algorithms.cu", flag, name=chip), 7, "--chip", chip)


def test_counts_are_those_on_paper():
    done = Simulation(driver(), PROGRAMS / "counted.ptx", 3, 64)
    assert done.stdout == "1 2 4 7\n"
    warps, rows = 3 * 2, done.stats("sim_instr_sum")
    assert [row["Executed"] for row in rows] == [warps] * 4 + [4 * warps] * 4 + [warps] * 4
    assert [row["Lanes"] for row in rows] == [32] * 4 + [(32 + 24 + 16 + 8) / 4] * 4 + [32] * 4
    assert done.stats("sim_kernel_sum")[0]["Instructions"] == warps * 24
    tables = done.folder.glob("*/*_instr_exe.csv")
    assert sum(int(row["call_count"]) for path in tables for row in rows_of(path)) == warps * 24


def test_a_module_from_nvrtc_runs_and_has_its_lines():
    text = """extern "C" __global__ void kernel(int *out) {
        out[threadIdx.x] = threadIdx.x * 7;
    }"""
    Path("made.cu").write_text(text)
    done = Simulation(driver(), "made.cu", 1, 32)
    assert done.stdout == "0 7 14 21\n"
    assert "out[threadIdx.x] = threadIdx.x * 7;" in [
        row["Source"] for row in done.stats("sim_line_sum")
    ]


def test_damaged_ptx_is_named():
    text = (PROGRAMS / "counted.ptx").read_text()
    Path("odd.ptx").write_text(text.replace("and.b32", "frob.b32"))
    assert "frob.b32" in Simulation(driver(), "odd.ptx", 1, 32, status=1).stderr
    Path("cut.ptx").write_text(text[:-30])
    assert "line " in Simulation(driver(), "cut.ptx", 1, 32, status=1).stderr


def ladder(name, size, chip, architecture, *options, **more):
    program = compiled(
        KERNELS / f"{name}.cu", "-O3", f"-arch={architecture}", name=name + architecture
    )
    return Simulation("--chip", chip, *options, program, size, 0, **more)


@pytest.mark.full
def test_the_sgemm_ladder_has_the_published_steps():
    """GFLOP/s on an RTX A6000, from Simon Boehm's SGEMM_CUDA."""
    published = {
        "naive": 309,
        "coalesced": 1987,
        "shared": 2980,
        "blocked_1d": 8475,
        "blocked_2d": 15972,
        "vectorised": 18237,
    }
    times = ladder("sgemm", 4096, "a6000", "sm_86", "--skip-results", status=1).times()
    for slow, fast in itertools.pairwise(published):
        gain = times[f"sgemm_{slow}"] / times[f"sgemm_{fast}"]
        assert gain > 1
        assert 1 / 1.5 < gain / (published[fast] / published[slow]) < 1.5


@pytest.mark.full
def test_times_are_near_a_real_h100s_and_ladders_go_down():
    errors, times = [], {}
    for name, size in [("sgemm", 256), ("transpose", 1024), ("reduce", 2**21), ("mixed", 2**20)]:
        times |= ladder(name, size, "h100", "sm_90", "--cache-control", "none").times()
        real = [
            row for row in rows_of(KERNELS / "h100" / f"{name}.csv") if int(row["size"]) == size
        ]
        errors += [abs(times[row["kernel"]] / 1000 / float(row["median_us"]) - 1) for row in real]
    assert len(errors) == 31 and statistics.mean(errors) < 0.2 and max(errors) < 0.5
    reductions = [
        "divergent",
        "strided",
        "sequential",
        "add_on_load",
        "last_warp",
        "unrolled",
        "cascaded",
    ]
    for name, steps in [("transpose", ["naive", "shared", "padded"]), ("reduce", reductions)]:
        for slow, fast in itertools.pairwise(steps):
            assert times[f"{name}_{slow}"] > times[f"{name}_{fast}"]

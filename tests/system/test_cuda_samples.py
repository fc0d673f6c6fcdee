"""PC samples, through the double of CUPTI."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from pythons import PYTHON
from support import ROOT, TUTTI, Report, built, installed, profile, run, tutti

CAPTURES = ROOT / "tests" / "fixtures" / "cupti"
ONLY_CUDA = ["-s", "none", "-t", "cuda"]
KERNEL = "chase_then_multiply"
NO_LINES = "pc_samples_without_lines"


def sampled(*case, options=("--gpu-pc-sampling",), **more):
    return profile(*ONLY_CUDA, *options, built("replay_samples"), *case, **more)


def captured(name="pc_sampling_traced", **more):
    run(installed("zstd"), "-dqf", CAPTURES / "sampled_kernel.cubin.zst", "-o", "cubin")
    return sampled("captured", CAPTURES / f"{name}.txt", "cubin", **more)


def stacks(report):
    frames, sums = report.frames(), Counter()
    for stack, weight in report.rows("SELECT stack_id, weight FROM samples WHERE source = 'gpu'"):
        sums[frames[stack]] += weight
    return sums


def kernels(report):
    sums = Counter()
    for stack, weight in stacks(report).items():
        sums[stack[0]] += weight
    return sums


def printed(name):
    """The capture's samples by stack, which add up to the totals that CUPTI gave."""
    reasons, sums, total, is_preview = {}, Counter(), 0, True
    for line in (CAPTURES / f"{name}.txt").read_text().splitlines():
        fields = dict(word.split("=") for word in line.split())
        if "reason" in fields:
            reasons[fields["reason"]] = fields["name"].partition("_stalled_")[2]
        elif "buffer" in fields and not (is_preview := fields["buffer"] == "configured"):
            total += int(fields["samples"])
            sums["[driver's kernels]",] += int(fields["not_user"])
        elif "pc" in fields and not is_preview:
            place = f"{fields['file']}:{fields['line']}"
            for index, count in (stall.split(":") for stall in fields["stalls"].split(",")):
                if not reasons[index].endswith("_not_issued"):
                    sums[fields["function"], place, reasons[index]] += int(count)
    assert sums.total() == total
    return +sums


@pytest.mark.parametrize("name", ["pc_sampling", "pc_sampling_traced", "pc_sampling_serialized"])
def test_every_sample_of_a_real_gpu_has_its_kernel_line_and_stall(name):
    report = captured(name)
    assert stacks(report) == printed(name)
    assert report.rows("SELECT DISTINCT ts, source, unit FROM samples") == [
        (None, "gpu", "samples")
    ]
    assert report.counts("kernel") == {KERNEL: 1} and report.diagnostics() == {}


def test_the_real_cupti_finds_the_same_lines_in_our_copy_of_the_cubin():
    real = next(Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")).rglob("libcupti.so.13"), None)
    if not real:
        pytest.skip("needs a CUDA 13 toolkit")
    assert stacks(captured(env={"CUPTI_FOR_LINES": str(real)})) == printed("pc_sampling_traced")


def test_the_shorter_records_of_cuda_12_1():
    assert stacks(captured(env={"CUPTI_DOUBLE": "cuda_12_1"})) == printed("pc_sampling_traced")


def test_the_report_has_each_line_with_its_top_stall():
    report, lines = captured(), defaultdict(Counter)
    for (kernel, *rest), count in printed("pc_sampling_traced").items():
        line = int(rest[0].split(":")[1]) if rest else None
        lines[kernel, line][rest[1] if rest else None] += count
    rows = report.stats("gpu_pc_sum")
    assert [row["Samples"] for row in rows] == sorted(s.total() for s in lines.values())[::-1]
    for row in rows:
        stalls = lines[row["Kernel"], row["Line"]]
        assert stalls[row["Top Stall"]] == max(stalls.values())
        if row["Line"]:
            share = 100 * max(stalls.values()) / stalls.total()
            assert row["Top Stall (%)"] == pytest.approx(share, abs=0.06)
            assert row["File"] == "sampled_kernel.cu"
    by_default = json.loads(tutti("stats", "-f", "json", report.path).stdout)
    assert "gpu_pc_sum" in by_default and "cpu_sum" not in by_default


def test_the_interval_is_the_one_chosen_or_else_the_devices():
    assert captured().meta("gpu_pc_sampling_interval") == 2048
    report = captured(options=["--gpu-pc-sampling-interval", "32"])
    assert report.meta("gpu_pc_sampling_interval") == 32 and stacks(report)
    for options in ([], ["--gpu-pc-sampling=false", "--gpu-pc-sampling-interval=32"]):
        report = captured(options=options)
        assert not stacks(report) and report.diagnostics() == {}


def test_wrong_options_are_refused():
    for options, complaint in (
        (["--gpu-pc-sampling-interval=1000"], "such as 512 or 1024"),
        (["--gpu-pc-sampling-interval=16"], "32"),
        (["--gpu-pc-sampling", "-t", "nvtx"], "needs cuda"),
    ):
        assert complaint in tutti("profile", *options, "/bin/true", status=2).stderr


def test_each_context_is_sampled_from_its_creation_to_its_end():
    report = sampled("two_devices")
    assert kernels(report) == {"first(float*)": 10, "second": 21, "again": 5}
    by_device = "SELECT device, sum(weight) FROM samples JOIN tracks ON id = track_id GROUP BY 1"
    assert report.rows(by_device) == [(0, 10), (3, 26)]


def test_a_block_of_python_samples_a_context_that_is_there_already():
    source = f"""
import struct, tutti
from ctypes import CDLL, addressof, c_void_p, create_string_buffer
cupti = CDLL("{built("replay/libcupti.so.13")}")
CDLL("./libcuda.so.1")
cupti.double_context.restype = c_void_p
cupti.double_add_reason(1, b"wait")
context = cupti.double_context(0)
call, kernel = create_string_buffer(b"cuLaunchKernel"), create_string_buffer(b"kernel")
for count in (100, 200):
    with tutti.profile(f"r{{count}}", sample="none", gpu_pc_sampling=True):
        for site in (0, 1):
            cupti.double_call(1, 307, struct.pack("IP24xP24x", site, addressof(call), context))
        pc = struct.pack("16xPNII504x", addressof(kernel), 1, 1, count)
        cupti.double_add_pc(c_void_p(context), pc, True)
"""
    run("gcc", "-shared", "-xc", os.devnull, "-o", "libcuda.so.1", "-Wl,-soname,libcuda.so.1")
    run(PYTHON, "-c", source, env={"PYTHONPATH": str(ROOT / "python"), "TUTTI_BINARY": str(TUTTI)})
    for count in (100, 200):
        assert kernels(Report(f"r{count}.tutti")) == {"kernel": count}


def test_lines_outlast_their_module_and_a_module_without_any_is_named():
    report = sampled("modules")
    assert stacks(report) == {
        ("unloaded", "made.cu:7", "wait"): 7,
        ("straggler", "[no line]", "wait"): 1,
        ("loaded_twice", "made.cu:8", "wait"): 8,
        ("bare", "[no line]", "wait"): 9,
    }
    places = "SELECT file, line, address FROM stacks WHERE function = 'wait' AND line ORDER BY 2"
    assert report.rows(places) == [("/src/made.cu", 7, 112), ("/src/made.cu", 8, 128)]
    assert report.diagnostics() == {NO_LINES: 10} and "-lineinfo" in report.stderr


def test_modules_that_cupti_confuses_get_no_lines_rather_than_wrong_ones():
    report = sampled("similar_modules")
    assert stacks(report) == {("either", "[no line]", "wait"): 7}
    assert report.diagnostics() == {"cuda_limited": 1, NO_LINES: 7}


def test_more_instructions_than_a_buffer_holds():
    report = sampled("many", 30000, 0, options=["--gpu-pc-sampling", "--cuda-flush-interval=0"])
    assert report.diagnostics() == {NO_LINES: 90000} and kernels(report) == {"long": 90000}
    report = sampled("many", 0, 10000)
    assert kernels(report)["long"] / 3 + report.diagnostics()["pcs_discarded"] == 10000


@pytest.mark.parametrize(
    "case, status, kept, losses",
    [
        ("dropping", 0, "kept", {"pc_samples_dropped": 1234}),
        ("overflowing", 0, "afterwards", {"pc_buffer_full": 1}),
        ("dead_at_exit", 0, "kept", {"pc_samples_unfinished": 1}),
        ("killed", 137, "kept", {"pc_samples_unfinished": 1}),
        ("forked", 0, "once", {}),
    ],
)
def test_losses_are_counted_and_the_rest_is_kept(case, status, kept, losses):
    report = sampled(case, status=status)
    assert kernels(report) == {kept: 10} and report.diagnostics() == {NO_LINES: 10, **losses}


def only_warning(report):
    """With all but the samples recorded."""
    assert sum(report.counts("kernel").values()) == 1 and not stacks(report)
    assert list(report.diagnostics().values()) == [1]
    return " ".join(report.stderr.split())


@pytest.mark.parametrize(
    "fault, cure",
    [
        ("denied", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("busy", "dcgmi profile --pause"),
        ("unsupported", "a GPU that allows profiling"),
        ("fixed_period", "leave out --gpu-pc-sampling-interval"),
    ],
)
def test_counters_that_cannot_be_had_get_one_message(fault, cure):
    options = ["--gpu-pc-sampling-interval=64"]
    assert cure in only_warning(
        sampled("two_devices", options=options, env={"CUPTI_DOUBLE": fault})
    )


@pytest.mark.parametrize("fault", ["busy", "unsupported"])
def test_our_own_metrics_are_named_as_a_holder_of_the_counters(fault):
    options = ["--gpu-pc-sampling", "--gpu-metrics-set=none", "--gpu-metrics-list=busy"]
    report = sampled("two_devices", options=options, env={"CUPTI_DOUBLE": fault})
    assert "separate runs" in only_warning(report)


def test_a_cupti_without_sampling_gets_one_message():
    env = {"LD_LIBRARY_PATH": str(built("replay/without_sampling"))}
    report = profile(*ONLY_CUDA, "--gpu-pc-sampling", built("replay_made"), "one", env=env)
    assert "TUTTI_CUPTI" in only_warning(report)


def test_kernels_that_give_no_samples_get_one_message():
    assert "shorter --gpu-pc-sampling-interval" in only_warning(sampled("many", 0, 0))


def test_cupti_is_not_asked_for_counters_that_the_driver_would_deny():
    setting = """mount -t tmpfs none /proc/driver && mkdir /proc/driver/nvidia &&
        echo "RmProfilingAdminOnly: $0" >/proc/driver/nvidia/params && exec "$@" """
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", setting]
    if subprocess.run([*private, "0", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    powerless = ["setpriv", "--bounding-set=-all"]
    assert "CAP_SYS_ADMIN" in only_warning(sampled("dropping", before=[*private, "1", *powerless]))
    for before in ([*private, "0", *powerless], [*private, "1"]):
        assert kernels(sampled("dropping", before=before)) == {"kept": 10}

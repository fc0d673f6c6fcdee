"""OpenCL, on PoCL: a real driver that needs no GPU."""

import os
from pathlib import Path

import pytest
from support import BUILD, built, conda_tool, installed, lacking, profile, run

HOUR = 3600 * 10**9
SKEW = {"OPENCL_LAYERS": str(BUILD / "tests" / "libskewed_clock_layer.so")}
LATE_QUEUED = {**SKEW, "SKEW_LATE_QUEUED": "1"}
LAUNCHES = "links l JOIN spans work ON work.id = to_id JOIN spans call ON call.id = from_id"


@pytest.fixture(params=["system", pytest.param("conda", marks=pytest.mark.full)], autouse=True)
def driver(request, monkeypatch):
    """Selects a PoCL, and gives the name of its CPU device."""
    if request.param == "conda":
        vendor = conda_tool("pocl7/etc/OpenCL/vendors/pocl.icd")
    elif not (vendor := Path("/etc/OpenCL/vendors/pocl.icd")).exists():
        lacking("pocl-opencl-icd")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(vendor))
    modern = request.param == "conda" or "libpocl.so.2.10" not in vendor.read_text()
    return "cpu" if modern else "pthread"


def record(case, program="opencl", **options):
    return profile(built(program), case, **options)


def assert_sound(report):
    """All work has one launch, with the same correlation, and no effect precedes its cause."""
    on_devices = "spans s JOIN tracks t ON t.id = track_id WHERE device IS NOT NULL"
    work = report.value(f"SELECT count(*) FROM {on_devices}")
    assert work == report.value(
        f"SELECT count(DISTINCT to_id) FROM {LAUNCHES} JOIN args a ON a.event_id = from_id "
        "JOIN args b ON b.event_id = to_id WHERE l.kind = 'launch' AND call.kind = 'api' AND "
        "a.key = 'correlation' AND b.key = a.key AND a.value = b.value AND work.ts >= call.ts"
    )
    assert work > 0
    assert report.value("SELECT count(*) FROM links WHERE from_ts > to_ts + 2000") == 0
    assert report.diagnostics() == {}


def test_clpeak():
    report = profile(installed("clpeak"), "--kernel-latency")
    assert sum(report.counts("kernel").values()) == 20_002
    assert report.counts("api")["clEnqueueNDRangeKernel"] == 20_002
    assert_sound(report)


def test_ffmpeg_gives_the_same_frames():
    command = [
        installed("ffmpeg"),
        "-v",
        "error",
        "-init_hw_device",
        "opencl=cl",
        "-filter_hw_device",
        "cl",
    ]
    command += ["-f", "lavfi", "-i", "testsrc=size=160x120:rate=10:duration=1"]
    command += [
        "-vf",
        "format=rgba,hwupload,avgblur_opencl=3,hwdownload,format=rgba",
        "-f",
        "framemd5",
        "-",
    ]
    untraced = run(*command).stdout
    report = profile(*command)
    assert report.stdout == untraced and untraced.count("\n0,") == 10
    assert report.counts("kernel") == {"avgblur_horiz": 10, "avgblur_vert": 10}
    assert_sound(report)


def test_pyopencl_gives_the_same_result():
    script = (
        "import numpy, pyopencl, pyopencl.array as array\n"
        "queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))\n"
        "a = array.to_device(queue, numpy.arange(100000, dtype=numpy.int64))\n"
        "print(array.sum(a * a + a).get())"
    )
    untraced = run("/usr/bin/python3", "-c", script).stdout
    report = profile("/usr/bin/python3", "-c", script)
    assert report.stdout == untraced == f"{sum(i * i + i for i in range(100000))}\n"
    assert {"multiply", "axpbyz"} <= set(report.counts("kernel"))
    assert_sound(report)


def start_errors(report, skew):
    """How far each kernel lies from where the driver, whose clock is known, says that it ran."""
    origin = report.meta("origin_monotonic_raw") + skew
    kernels = report.rows("SELECT ts, dur FROM spans WHERE kind = 'kernel' ORDER BY ts")
    errors = []
    for (ts, dur), line in zip(kernels, report.stdout.splitlines(), strict=True):
        start, end = map(int, line.split())
        assert dur == end - start
        errors.append(abs(ts + origin - start))
    return errors


@pytest.mark.parametrize("skew", [0, HOUR])
def test_device_times_are_the_drivers_on_the_hosts_clock(skew, driver):
    report = record("timed", env=SKEW if skew else {})
    assert sorted(start_errors(report, skew))[25] < (50_000 if skew else 1000)
    assert report.meta("device_clock") == ("launch calls" if driver == "pthread" else "timer")
    assert_sound(report)


def test_late_stamps_behind_a_user_event_do_not_move_the_clock():
    report = profile(built("opencl"), "gated", 5, env=LATE_QUEUED)
    assert max(start_errors(report, HOUR)[-3:]) < 10**7  # the stamps are four times as late
    assert_sound(report)


def test_work_never_starts_before_its_signal_even_with_no_other_bound():
    report = profile(built("opencl"), "gated", 0, env=LATE_QUEUED)
    signal = report.value("SELECT ts FROM spans WHERE name = 'clSetUserEventStatus'")
    assert report.value("SELECT min(ts) FROM spans WHERE kind = 'kernel'") >= signal
    assert_sound(report)


def test_a_driver_without_times_is_a_counted_loss():
    report = record("timed", env={**SKEW, "SKEW_TO_ZERO": "1"})
    assert report.diagnostics() == {"device_work_untimed": 50}


def test_kernel_sizes_survive_an_immediate_exit():
    report = record("sizes")
    sizes = report.args("spans", "a")
    assert [
        [sizes[f"{what}_{axis}"] for axis in "xyz"] for what in ("global", "block", "grid")
    ] == [
        [64, 6, 1],
        [16, 2, 1],
        [4, 3, 1],
    ]
    assert report.counts("kernel") == {"a": 1, "b": 1}


def test_copies_fills_and_maps():
    report = record("memory")
    assert report.rows(
        "SELECT s.kind, s.name, t.name, value FROM spans s JOIN tracks t ON t.id = track_id "
        "JOIN args ON event_id = s.id WHERE key = 'bytes' AND source = 'opencl' ORDER BY ts"
    ) == [
        ("memcpy", "memcpy Host-to-Device", "Host-to-Device (pageable)", 100),
        ("memcpy", "memcpy Device-to-Host", "Device-to-Host (pageable)", 200),
        ("memcpy", "memcpy Device-to-Device", "Device-to-Device", 300),
        ("memset", "memset", "Memset", 400),
        ("memcpy", "map", "Maps (pinned)", 5000),
        ("memcpy", "memcpy Host-to-Device", "Host-to-Device (pinned)", 600),
        ("memcpy", "memcpy Device-to-Host", "Device-to-Host (pinned)", 700),
        ("memcpy", "unmap", "Maps (pinned)", 5000),
        ("memcpy", "memcpy Device-to-Host", "Device-to-Host (pageable)", 800),
        ("memcpy", "memcpy Host-to-Device", "Host-to-Device (pageable)", 1024),
        ("memset", "memset", "Memset", 2048),
        ("memcpy", "memcpy Device-to-Device", "Device-to-Device", 4096),
        ("memcpy", "memcpy Host-to-Device", "Host-to-Device (pageable)", 900),
    ]
    assert report.args("spans", "map")["access"] == "write"
    operations = {row["Operation"]: row["Count"] for row in report.stats("gpu_mem_time_sum")}
    assert operations["[OpenCL memcpy Host-to-Device]"] == 4
    assert ("memcpy Host-to-Device", "clEnqueueWriteBuffer") in report.links("sync")
    assert_sound(report)


def test_waits_between_queues_threads_and_the_host():
    report = record("dependencies")
    assert report.links("event_wait") == [("a", "b"), ("b", "c"), ("clSetUserEventStatus", "a")]
    assert report.links("sync") == [("b", "clWaitForEvents"), ("c", "clFinish")]
    assert_sound(report)

    # Another thread launched "b", so the range covers only its own two.
    start, end = report.rows("SELECT min(ts), max(ts + dur) FROM spans WHERE name IN ('a', 'c')")[0]
    assert report.rows(
        "SELECT r.name, stream, p.ts, p.ts + p.dur FROM projections p "
        "JOIN spans r ON r.id = range_id JOIN tracks t ON t.id = p.track_id"
    ) == [("step", 1, start, end)]
    assert report.counts() == {"step": 1}


def test_an_out_of_order_queue():
    report = record("out_of_order")
    assert report.column("SELECT name FROM spans WHERE kind = 'kernel' ORDER BY ts") == [
        "b",
        "a",
        "c",
    ]
    assert {("a", "barrier"), ("b", "barrier"), ("barrier", "c")} <= set(report.links("event_wait"))
    assert_sound(report)


def test_several_devices_contexts_and_queues(driver):
    report = record("devices", env={"POCL_DEVICES": f"{driver} {driver}"})
    assert report.rows(
        "SELECT device, context, stream FROM spans s JOIN tracks t ON t.id = track_id "
        "WHERE s.kind = 'kernel' ORDER BY ts"
    ) == [(0, 1, 1), (0, 1, 2), (1, 1, 3), (1, 2, 4)]
    tree = report.stats("gpu_tree")
    rows = {row["Row"]: row for row in tree if row["Row"].startswith("  ") and row["Row"][2] != " "}
    assert set(rows) == {"  All streams", "  Stream 1", "  Stream 2", "  Context 1", "  Context 2"}
    assert rows["  Stream 1"]["Time (%)"] + rows["  Stream 2"]["Time (%)"] == pytest.approx(
        100, abs=0.11
    )
    assert rows["  All streams"]["Count"] == 2
    assert_sound(report)


def test_nvtx_names_reach_the_device_rows(driver):
    report = record("devices", "nvtx_opencl", env={"POCL_DEVICES": f"{driver} {driver}"})
    named = {("device", "the second"), ("context", "other context"), ("stream", "uploads")}
    assert named <= set(report.rows("SELECT kind, name FROM tracks"))
    assert report.args("spans", "memcpy Host-to-Device")["dst_name"] == "weights"


def test_a_command_buffer_is_a_graph_that_covers_its_kernels():
    report = record("command_buffer")
    assert report.counts("graph") == {"Graph 1": 3}
    arguments = report.args("spans", "Graph 1")
    assert (arguments["nodes"], arguments["kernels"]) == (2, "a, b")
    shortest = dict(report.rows("SELECT kind, min(dur) FROM spans GROUP BY kind"))
    assert shortest["graph"] > shortest["kernel"] / 10  # its own event is a thousand times less
    rows = [row["Row"] for row in report.stats("gpu_tree")]
    assert {"  Graphs", "    Graph 1", "      Graph exec 1"} <= set(rows)
    assert_sound(report)


def test_the_program_cannot_tell_and_its_errors_are_recorded():
    report = record("observations")
    assert report.stdout == run(built("opencl"), "observations").stdout
    assert report.counts("kernel") == {"a": 6}
    results = "SELECT name, value FROM spans JOIN args ON id = event_id WHERE key = 'result'"
    assert {("clCreateBuffer", -61), ("clCreateKernel", -46), ("clEnqueueReadBuffer", -30)} <= set(
        report.rows(results)
    )


def test_a_killed_program_shows_where_it_was():
    report = record("killed", status=128 + 14)
    assert report.counts("kernel") == {"a": 5000}
    assert report.column("SELECT name FROM spans WHERE unfinished AND kind = 'api'") == ["clFinish"]
    assert report.diagnostics() == {"unfinished": 1, "device_work_unfinished": 1}


def test_the_users_layer_stays_in_force_in_grandchildren():
    script = (
        f"import os, pyopencl; pyopencl.get_platforms()\nos.system('\"{built('opencl')}\" timed')"
    )
    report = profile("/usr/bin/python3", "-c", script, env=SKEW)
    assert int(report.stdout.split()[0]) > report.meta("origin_monotonic_raw") + HOUR
    assert report.counts("kernel") == {"a": 50}


def test_a_program_that_clears_its_environment_is_still_traced():
    script = "import os; os.environ.clear(); import pyopencl; pyopencl.get_platforms()"
    assert "clGetPlatformIDs" in profile("/usr/bin/python3", "-c", script).counts("api")


def test_the_example_and_its_cure_compute_the_same():
    slow = profile(built("pipeline"))
    assert slow.counts("kernel") == {"sharpen": 31 * 360}
    assert slow.value("SELECT count(*) FROM projections WHERE name = 'frame'") == 30
    assert_sound(slow)
    assert profile(built("pipeline"), "--batched").stdout == slow.stdout


def test_a_loader_without_layers_is_named_with_the_cure():
    loader = built("libOpenCL_layerless.so")
    load = f"from ctypes import *; loader = CDLL('{loader}')"
    use = f"{load}; loader.clGetPlatformIDs(0, None, byref(c_uint()))"
    report = profile("/usr/bin/python3", "-Sc", use)
    assert report.diagnostics() == {"layerless_loader": 1}
    assert str(loader) in report.stderr and "ocl-icd 2.3" in report.stderr
    assert profile("/usr/bin/python3", "-Sc", load).diagnostics() == {}
    assert profile("-t", "nvtx", "/usr/bin/python3", "-Sc", use).diagnostics() == {}


def test_status_names_the_device_or_the_cure():
    assert "opencl    ready" in run(BUILD / "bin" / "tutti", "status").stdout
    without = run(BUILD / "bin" / "tutti", "status", env={"OCL_ICD_VENDORS": os.getcwd()}).stdout
    assert "opencl    unavailable" in without and "pocl-opencl-icd" in without

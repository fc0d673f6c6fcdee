"""The CUPTI captures, against what their programs in tests/gpu do and print."""

import functools
import runpy
from collections import Counter
from types import SimpleNamespace

import pytest
from support import ROOT, installed

FIXTURES = ROOT / "tests" / "fixtures" / "cupti"
READER = runpy.run_path(ROOT / "tests" / "gpu" / "cupti_log.py")
MIB = 1 << 20
ALLOCATION = 1


@functools.cache
def log(name):
    installed("zstd")
    return READER["Log"](FIXTURES / f"{name}.log.zst")


def printed(name, key):
    lines = (FIXTURES / f"{name}.txt").read_text().splitlines()
    wanted = (line.split() for line in lines if line.startswith(f"{key}="))
    return [SimpleNamespace(**READER["named_values"](words)) for words in wanted]


def in_order(name, kind="kernel", **wanted):
    return sorted(log(name).records(kind, **wanted), key=lambda record: record.correlation)


def grids(name, kind="kernel"):
    return [kernel.grid[0] for kernel in in_order(name, kind)]


def test_every_log_parses_and_all_work_follows_its_call():
    names = [path.name.removesuffix(".log.zst") for path in FIXTURES.glob("*.log.zst")]
    assert {"kernels", "torch"} <= set(names)
    for name in names:
        capture = log(name)
        assert printed(name, "status")[0].status == (137 if name.startswith("killed") else 0)
        assert all(len(buffer.contents) == buffer.records for buffer in capture.frames("buffer"))
        assert any(frame.count for frame in capture.frames("dropped")) == (name == "starved")
        assert [device.uuid for device in capture.records("device")] == [(0, 0)]
        calls = capture.frames("runtime") + capture.frames("driver")
        began = {call.correlation: call.time for call in calls if call.site == "enter"}
        for work in capture.all_records:
            if work.kind in ("kernel", "copy", "memset") and work.start and calls:
                assert began[work.correlation] < work.start <= work.end, name


def test_kernel_shapes_and_times():
    kernels = [kernel for kernel in in_order("kernels") if kernel.name != "spin"]
    assert len(kernels) == 8
    for kernel, told in zip(kernels, printed("kernels", "grid"), strict=True):
        assert [",".join(map(str, shape)) for shape in (kernel.grid, kernel.block)] == [
            told.grid,
            told.block,
        ]
        assert (kernel.static, kernel.dynamic) == (told.static, told.dynamic)
        assert kernel.registers == max(told.registers, 16)
        assert 0 < told.event_ns - (kernel.end - kernel.start) < 3000


@pytest.mark.parametrize("name", ["launches", "launches_per_thread"])
def test_each_way_of_launching(name):
    assert grids(name) == list(range(1, 9))
    assert in_order(name)[3].cluster == (2, 1, 1)


@pytest.mark.parametrize("name", ["copies", "copies_no_api_records"])
def test_copies_and_memsets(name):
    assert [copy.bytes for copy in in_order(name, "copy")] == [
        *range(1000, 7000, 1000),
        *range(MIB, 5 * MIB, MIB),
        *(7000, 8000, 9000, 1100, 1200, 1300, 1400),
    ]
    memsets = [(memset.value, memset.bytes) for memset in in_order(name, "memset")]
    assert memsets == [(value, 10000 * value) for value in (1, 2, 3, 4)]


def test_streams_wait_and_overlap():
    kernel = dict(enumerate(in_order("streams"), 1))
    assert all(kernel[a].end <= kernel[b].start for a, b in [(1, 2), (2, 3), (5, 6), (7, 8)])
    assert kernel[4].end < kernel[1].end
    first, second, _ = in_order("streams", "event")
    assert first.event == second.event and first.sync != second.sync
    waits = in_order("streams", "wait", type=2)
    assert [wait.sync for wait in waits] == [first.sync, second.sync]
    assert grids("streams_serial", "serial_kernel") == list(range(1, 9))


def test_launches_name_their_threads():
    tids = {call.correlation: call.tid for call in log("threads").records("runtime")}
    found = Counter((k.grid[0], tids[k.correlation]) for k in in_order("threads")[2:])
    assert found == {(told.grid, told.tid): 4 for told in printed("threads", "grid")}


def test_allocations_pools_and_migrations():
    sizes = [record.bytes for record in in_order("memory", "memory", operation=ALLOCATION)]
    assert sizes == [1000000, 200000, 65536, 3000, 4 * MIB]
    large = in_order("pools", "memory", operation=ALLOCATION)[-1]
    told = printed("pools", "moment")[0]
    assert (large.bytes, large.pool_size, large.pool_used) == (80 * MIB, told.reserved, told.used)
    for direction in (1, 2):
        moves = log("unified").records("unified", counter=direction)
        assert sum(move.value for move in moves) == 2 * 2 * MIB


def test_graphs_by_node_and_whole():
    assert grids("graph_built") == [1, 2, 1, 2, 1, 3, 1, 4, 1, 3, 5, 1, 2]
    launches = {kernel.correlation: kernel.graph for kernel in in_order("graph_built")}
    assert [run.graph for run in in_order("graph_built_whole", "graph")] == [*launches.values()]
    assert grids("graph_captured") == [1, 2, 3] * 3
    assert grids("graph_captured_whole") == []


def test_what_survives_an_ending():
    assert grids("reset") == grids("forked") == [1, 2]
    assert [kernel.end > 0 for kernel in in_order("exit_busy")] == [True, False, False]
    for name, periods in ("killed_idle", 1), ("killed_busy", 2):
        kernels = in_order(name)
        assert grids(name) == list(range(1, len(kernels) + 1))
        assert 0 < printed(name, "killed_at")[0].killed_at - kernels[-1].end < periods * 10**8
    assert any(kernel.end == 0 for kernel in in_order("killed_busy_forced"))


def test_sampled_counters_match_the_load():
    samples = printed("pm_sampling", "sample")[1:]
    values = [[float(value) for value in sample.values.split(",")] for sample in samples]
    assert sum(row[4] for row in values) == pytest.approx(8192 * MIB, rel=0.01)
    spin = log("pm_sampling").records("kernel", name="spin")[-1]
    during = [
        row[1]
        for sample, row in zip(samples, values, strict=True)
        if spin.start < sample.start and sample.end < spin.end
    ]
    assert len(during) == 19 and min(during) > 99


def test_pytorchs_kernels_are_those_that_its_profiler_counts():
    counts = (FIXTURES / "torch_profiler.txt").read_text().splitlines()
    told = [
        line.split()[0] for line in counts if line.startswith("count=") and "Memset" not in line
    ]
    (measured,) = log("torch").records("marker", name="measured")
    found = Counter(kernel.name for kernel in in_order("torch") if kernel.start > measured.time)
    assert sorted(f"count={count}" for count in found.values()) == sorted(told)

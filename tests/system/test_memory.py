"""Memory of the host and of devices, and the stacks of device calls."""

import pytest
from support import built, profile

MB = 1_000_000


def values(report, row):
    sql = (
        f"SELECT value FROM counters JOIN tracks ON id = track_id WHERE name = '{row}' ORDER BY ts"
    )
    return report.column(sql)


def test_resident_size_and_watermark(sampler):
    words = ["sh", "-c", '"$0" swell 100; true', built("awkward")]
    report = profile("--host-memory-sampling", "true", *words, before=sampler)
    rows = "counters JOIN tracks row ON row.id = track_id JOIN tracks p ON p.id = row.parent_id"
    sql = f"SELECT row.name, value FROM {rows} WHERE p.name = 'awkward' ORDER BY ts"
    last = dict(report.rows(sql))
    assert 100 * MB < last["Watermark"] < 110 * MB and last["Resident size"] < 10 * MB
    assert 100 * MB < max(values(report, "Resident size")) < 110 * MB
    assert values(profile(*words), "Resident size") == []


@pytest.mark.parametrize("option", ["--gpu-memory-usage", "--cuda-memory-usage=true"])
def test_device_and_pinned_memory(option):
    report = profile(option, built("opencl"), "usage")
    first = 1 << 16
    steps = [0, 1, 9, 1, 4, 4, 6, 4, 3]
    assert values(report, "Device memory") == [*(first + n * MB for n in steps), 3 * MB]
    assert values(report, "Pinned memory") == [500_000, 0]

    columns = ["At Peak (MB)", "Allocations", "Never Freed (MB)", "Failed"]
    table = {(r["Pool"], r["Name"]): [r[c] for c in columns] for r in report.stats("memory_sum")}
    assert table == {
        ("Device memory", "clCreateBuffer"): [9.066, 4, 3, 1],
        ("Device memory", "clSVMAlloc"): [0, 1, 0, 0],
        ("Pinned memory", "clCreateBuffer"): [0.5, 1, 0, 0],
    }


def test_each_change_has_its_call_and_stack():
    report = profile("--gpu-memory-usage", built("opencl"), "usage")
    changes = report.rows(
        "SELECT i.name, call.name, i.stack_id FROM instants i "
        "LEFT JOIN links l ON l.to_id = i.id AND l.kind = 'parent' "
        "LEFT JOIN spans call ON call.id = l.from_id WHERE i.kind = 'memory' ORDER BY i.ts"
    )
    frames = report.frames()
    assert len(changes) == 12
    assert all(name == call and "case_usage" in frames[stack] for name, call, stack in changes)
    assert sum("leak" in frames[stack] for _, _, stack in changes) == 1


def test_stacks_of_device_calls():
    def stacks(*options):
        return profile(*options, built("opencl"), "usage").stacks_of("spans", "clBuildProgram")

    assert stacks() == stacks("--gpu-backtrace", "all:1h") == [()]
    (whole,) = stacks("--gpu-backtrace", "all:1000")
    assert whole[0] == "_start" and {"main", "case_usage", "set_up"} <= set(whole)
    aliases = ["--hggcbacktrace", "all:1000", "--hggc-backtrace-depth", "2"]
    assert stacks(*aliases) == [("[truncated]", *whole[-2:])]

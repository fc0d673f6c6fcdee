"""Public JSON traces from real hardware, against answers that were computed independently."""

import csv
import gzip
import json
from collections import Counter

import pytest
from support import Report, public_trace, tutti

WORK = "kind IN ('kernel', 'memcpy', 'memset')"


def imported(name):
    tutti("import", "-f", "-o", "r", public_trace(name))
    return Report()


def truth():
    return json.loads(public_trace("truth.json").read_text())["files"]


def union(intervals):
    total, reached = 0, None
    for start, end in sorted(intervals):
        reached = start if reached is None else max(reached, start)
        total += max(end - reached, 0)
        reached = max(reached, end)
    return total


def measure(report):
    """The facts that truth.json states, under its names."""
    kinds = dict(report.rows("SELECT kind, count(*) FROM spans GROUP BY 1"))
    kernels = report.rows(
        "SELECT name, count(*), sum(dur) FROM spans WHERE kind = 'kernel' "
        "GROUP BY 1 ORDER BY 3 DESC"
    )
    work = report.rows(f"SELECT ts, ts + dur FROM spans WHERE {WORK}")
    facts = {
        "kernel_count": kinds.get("kernel", 0),
        "kernel_total_ns": sum(total for _, _, total in kernels),
        "kernel_names": len(kernels),
        "top_kernel": dict(zip(("name", "count", "total_ns"), kernels[0], strict=True))
        if kernels
        else None,
        "memcpy_count": kinds.get("memcpy", 0),
        "memset_count": kinds.get("memset", 0),
        "api_call_count": kinds.get("api", 0),
        "x_total_ns": report.value("SELECT coalesce(sum(dur), 0) FROM spans"),
        "gpu_ops_without_launch_call": report.value(
            f"SELECT count(*) FROM spans WHERE {WORK} AND NOT EXISTS "
            "(SELECT 1 FROM links WHERE to_id = id AND links.kind = 'launch')"
        ),
        "rank": report.value("SELECT max(rank) FROM tracks"),
        "device": report.value("SELECT max(name) FROM tracks WHERE kind = 'device'"),
    }
    if work:
        facts["gpu_busy_union_ns"] = union(work)
        facts["gpu_span_ns"] = max(end for _, end in work) - min(start for start, _ in work)
    return facts


def test_every_json_trace_gives_its_counts_and_totals():
    wrong, checked = {}, 0
    for name, expected in truth().items():
        if not expected["format"].endswith("json"):
            continue
        facts = measure(imported(name))
        if set(expected.get("phases", ())) & set("BbS"):
            del facts["x_total_ns"]  # pairs of events make spans too
        if not expected.get("device") or not facts["device"]:
            del facts["device"]
        checked += 1
        if differ := {k: (v, expected[k]) for k, v in facts.items() if expected.get(k, v) != v}:
            wrong[name] = differ
    assert wrong == {} and checked > 35


def test_times_keep_all_nineteen_digits():
    name = "ascend/text/level1/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json"
    report = imported(name)
    events = json.loads(public_trace(name).read_text())
    starts = sorted(int(e["ts"].replace(".", "")) for e in events if e["ph"] == "X")
    origin = report.meta("origin")
    assert [ts + origin for ts in report.column("SELECT ts FROM spans ORDER BY ts")] == starts
    assert report.value("SELECT min(ts) FROM counters") == 0


def test_ascends_own_summary_of_its_tasks():
    folder = "ascend/text/level1/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT"
    report = imported(f"{folder}/trace_view.json")
    with public_trace(f"{folder}/op_statistic.csv").open() as summary:
        rows = list(csv.DictReader(summary))
    count, total = report.rows("SELECT count(*), sum(dur) FROM spans WHERE kind = 'kernel'")[0]
    assert count == sum(int(row["Count"]) for row in rows)
    assert total / 1000 == pytest.approx(sum(float(row["Total Time(us)"]) for row in rows), abs=0.5)
    assert len(report.links("launch")) >= count
    assert ("HBM 0/Read", "Read(MB/s)") in report.rows("SELECT name, unit FROM tracks")


def test_pytorchs_records_of_waits_become_links():
    report = imported("hta/critical_path/cuda_event_sync_multi_stream/event_sync_trace.json.gz")
    streams = (
        "JOIN spans s ON s.id = {} JOIN tracks t ON t.id = s.track_id WHERE l.kind = 'event_wait'"
    )
    assert report.column(f"SELECT stream FROM links l {streams.format('from_id')}") == [20]
    assert report.column(f"SELECT stream FROM links l {streams.format('to_id')}") == [24]

    report = imported("hta/critical_path/cuda_event_sync/event_sync_trace.json.gz")
    spin = "at::cuda::(anonymous namespace)::spin_kernel(long)"
    waits = {("memcpy Device-to-Host", "cudaStreamSynchronize"), (spin, "cudaEventSynchronize")}
    assert waits <= set(report.links("sync"))


def test_an_imported_trace_has_device_rows_and_projections():
    report = imported(
        "kineto/samples/resnet50_num_workers_4/worker0.1623212756351.pt.trace.json.gz"
    )
    rows = {row["Row"].strip() for row in report.stats("gpu_tree")}
    assert {"Kernels", "Memory", "Host-to-Device (pageable)", "Memset", "Ranges"} <= rows
    assert report.value("SELECT count(*) FROM projections WHERE name = 'aten::conv2d'") == 6 * 53
    assert report.value("SELECT count(*) FROM args WHERE key = 'grid_x'") == 8868


def test_v8_and_hermes_samples():
    path = public_trace("speedscope/Chrome/69/simple.json")
    chunks = [
        e["args"]["data"] for e in json.loads(path.read_text()) if e["name"] == "ProfileChunk"
    ]
    profiles = [chunk.get("cpuProfile", {}) for chunk in chunks]
    names = {n["id"]: n["callFrame"]["functionName"] for p in profiles for n in p.get("nodes", [])}
    expected = Counter(names[i] or "(anonymous)" for p in profiles for i in p.get("samples", []))
    leaves = "SELECT function FROM samples JOIN stacks ON id = stack_id ORDER BY ts"
    assert Counter(imported(path).column(leaves)) == expected

    path = public_trace("speedscope/trace-event/simple-with-samples.json")
    trace = json.loads(path.read_text())
    expected = [trace["stackFrames"][str(sample["sf"])]["name"] for sample in trace["samples"]]
    assert imported(path).column(leaves) == expected


@pytest.mark.parametrize(
    ("name", "spans", "repairs"),
    [
        ("out-of-order", [("A", 0, 10, 0), ("B", 1, 8, 1), ("C", 2, 6, 2)], {}),
        ("mismatched-name", [("alpha", 0, 10, 0)], {"mismatched_end": 1}),
        ("invalid-x-nesting", [("alpha", 0, 10, 0), ("beta", 5, 10, 1)], {}),
        (
            "zero-duration-events",
            [("A", 0, 10, 0), ("B", 1, 0, 1), ("C", 2, 0, 1), ("D", 3, 0, 1)],
            {},
        ),
    ],
)
def test_unsorted_unbalanced_and_overlapping_events(name, spans, repairs):
    report = imported(f"speedscope/trace-event/{name}.json")
    found = report.rows("SELECT name, ts / 1000, dur / 1000, depth FROM spans ORDER BY ts")
    assert (found, report.diagnostics()) == (spans, repairs)


@pytest.mark.parametrize(
    "name",
    [
        "tracelens/b200/eager_trace.json.gz",
        "hta/amd_trace/mi250_minitoy_train_ROCm6_2_kineto.json.gz",
        "speedscope/Chrome/69/simple.json",
        "nvfuser/report1.sqlite",
    ],
)
def test_export_and_import_again_loses_no_span(name):
    spans = "SELECT ts, dur, kind, source, name, unfinished FROM spans ORDER BY 1, 2, 3, 4, 5"
    others = (
        "SELECT (SELECT count(*) FROM instants), (SELECT count(*) FROM samples), "
        "kind, count(*) FROM links GROUP BY kind"
    )
    before = imported(name)
    tutti("export", "-o", "again.json", before.path)
    after = Report("again.json")
    assert after.rows(spans) == before.rows(spans)
    assert after.rows(others) == before.rows(others)
    assert after.meta("origin") == before.meta("origin")
    for table in ("nvtx_gpu_proj_sum", "nvtx_kern_sum", "api_sum"):
        assert after.stats(table) == before.stats(table)


def test_a_trace_cut_anywhere_keeps_the_events_before_the_cut(tmp_path):
    text = gzip.decompress(public_trace("hta/triton_example/triton_example.json.gz").read_bytes())
    for size in range(text.index(b'"traceEvents"') + 20, len(text) - 200, 397):
        (tmp_path / "cut").write_bytes(text[:size])
        report = Report("cut")
        begun = text[:size].count(b'"ph": "X"')
        assert report.value("SELECT count(*) FROM spans") in (begun - 1, begun)
        assert report.diagnostics()["input_cut_short"] == 1

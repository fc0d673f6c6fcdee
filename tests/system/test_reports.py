"""The reports of `tutti stats`: against Nsight Systems' tables, and against SQL."""

import contextlib
import csv
import gzip
import io
import json
import os
import re
import resource
import shutil
import signal
import sqlite3
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support import built, conda_tool, profile, public_trace, puppet, run, tutti
from terminal import on_terminal

NVFUSER = "nvfuser/report1.sqlite"
TWO_GPUS = "nsys-ai/mfu_2gpu_before.sqlite"
EXPORTS = [
    NVFUSER,
    TWO_GPUS,
    "nsys-ai/mfu_2gpu_after.sqlite",
    "pipit/perlmutter-cloverleaf-cuda.sqlite",
]
LAUNCHES = (
    "links l JOIN spans c ON c.id = from_id JOIN spans w ON w.id = to_id WHERE l.kind = 'launch'"
)


def rows_of(name, path, *options):
    return json.loads(tutti("stats", "-r", name, "-f", "json", *options, path).stdout)


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def cells(text):
    return [row for row in csv.reader(io.StringIO(text)) if row]


def report_names():
    return re.findall(r"^  (?:\[cuda_\])?(\w+)", tutti("stats", "--help-reports").stdout, re.M)


def typed_ranges(*lines):
    with puppet() as program:
        program.tell(*lines)
        return program.finish()


@pytest.mark.parametrize("export", EXPORTS)
def test_nsight_systems_tables_are_reproduced(export):
    path = public_trace(export)
    tables = sorted(path.with_suffix(".nsys-stats").iterdir())
    assert len(tables) >= 7
    for table in tables:
        name = table.name.split(".")[0]
        with (gzip.open if table.suffix == ".gz" else open)(table, "rt") as theirs:
            expected = cells(theirs.read())
        assert cells(tutti("stats", "-r", name, "-f", "csv", path).stdout) == expected, name


def test_cuda_names_see_only_cuda(pipeline):
    path = public_trace(NVFUSER)
    for name in ("api_trace", "gpu_sum", "gpu_trace", "kern_exec_sum"):
        alone = rows_of(name, path)
        assert alone == rows_of(f"cuda_{name}", path, pipeline.path)
        assert len(rows_of(name, path, pipeline.path)) > len(alone)
    done = tutti("stats", "-r", "cuda_gpu_kern_sum", "-f", "json", pipeline.path)
    assert done.stdout == "[]\n" and "gpu_kern_sum is not limited to CUDA" in done.stderr


def test_traces_list_every_call_and_all_work(pipeline):
    join = "spans s JOIN args ON event_id = s.id JOIN tracks t ON t.id = track_id"
    sql = f"SELECT ts, dur, value, {{}} FROM {join} WHERE key = 'correlation' AND {{}} ORDER BY ts"
    calls = pick(
        pipeline.stats("api_trace"), "Start (ns)", "Duration (ns)", "CorrID", "Name", "Tid"
    )
    assert len(calls) == sum(pipeline.counts("api").values())
    with_ids = [call for call in calls if call[2] is not None]
    assert with_ids == pipeline.rows(sql.format("s.name, tid", "s.kind = 'api'"))
    work = pick(pipeline.stats("gpu_trace"), "Start (ns)", "Duration (ns)", "CorrId", "Strm")
    assert work == pipeline.rows(sql.format("stream", "s.kind IN ('kernel', 'memcpy')"))


def test_sizes_grids_and_categories(pipeline):
    sizes = pipeline.rows(
        "SELECT sum(value) / 1e6, count(*), '[OpenCL ' || name || ']' FROM spans "
        "JOIN args ON event_id = id WHERE key = 'bytes' AND kind = 'memcpy' GROUP BY name"
    )
    ours = pick(pipeline.stats("gpu_mem_size_sum"), "Total (MB)", "Count", "Operation")
    assert sorted(ours) == sorted((round(mb, 3), *rest) for mb, *rest in sizes)
    (kernel,) = pipeline.stats("gpu_kern_gb_sum")
    assert (kernel["Name"], kernel["Instances"]) == ("sharpen", 31 * 360)
    categories = Counter(row["Category"] for row in pipeline.stats("gpu_sum"))
    assert categories == {"OPENCL_KERNEL": 1, "MEMORY_OPER": 2}


def test_launch_phases_agree_with_sql(pipeline):
    launches = pipeline.rows(
        "SELECT max(c.ts + c.dur, w.ts + w.dur) - c.ts, c.dur, w.ts - c.ts - c.dur, w.dur "
        f"FROM {LAUNCHES} AND w.kind = 'kernel'"
    )
    (row,) = pipeline.stats("kern_exec_sum")
    assert (row["Count"], row["API Name"]) == (31 * 360, "clEnqueueNDRangeKernel")
    assert row["QCount"] == sum(queued >= 0 for _, _, queued, _ in launches)
    for phase, column in zip("TAQK", zip(*launches, strict=True), strict=True):
        values = [value for value in column if value >= 0]
        ours = [row[f"{phase}{name} (ns)"] for name in ("Med", "Min", "Max")]
        assert ours == [statistics.median(values), min(values), max(values)]


def test_ranges_and_their_work_agree_with_sql(pipeline):
    launches = pipeline.rows(f"SELECT c.ts, c.ts + c.dur, w.ts, w.dur, w.kind FROM {LAUNCHES}")
    projections, kernels = defaultdict(list), defaultdict(list)
    for name, ts, dur in pipeline.rows("SELECT name, ts, dur FROM spans WHERE kind = 'range'"):
        work = [rest for start, end, *rest in launches if ts <= start and end <= ts + dur]
        if work:
            length = max(at + took for at, took, _ in work) - min(at for at, _, _ in work)
            projections[f":{name}"].append((length, dur, 1, len(work)))
        if runs := [took for _, took, kind in work if kind == "kernel"]:
            kernels[f":{name}"].append((1, len(runs), sum(runs)))

    def totals(groups):
        return [(name, *map(sum, zip(*groups[name], strict=True))) for name in sorted(groups)]

    columns = ("Total Proj Time (ns)", "Total Range Time (ns)", "Range Instances", "Total GPU Ops")
    assert sorted(pick(pipeline.stats("nvtx_gpu_proj_sum"), "Range", *columns)) == totals(
        projections
    )
    columns = ("NVTX Range", "NVTX Inst", "Kern Inst", "Total Time (ns)")
    assert pick(pipeline.stats("nvtx_kern_sum"), *columns) == totals(kernels)


def test_children_are_counted_however_late_they_come():
    report = typed_ranges(
        "push a", "start loose", "push b", "ranges 40000", "pop", "ranges 2", "pop"
    )
    rows = report.stats("nvtx_pushpop_trace")
    assert len(rows) == 40004
    assert pick(rows[:3] + rows[-1:], "NameTree", "NumChild", "ParentId", "RangeStack") == [
        (":a", 3, None, ":1"),
        ("--:b", 40000, 1, ":1:2"),
        ("----:range", 0, 2, ":1:2:3"),
        ("--:range", 0, 1, ":1:40004"),
    ]
    assert rows[1]["DurChild (ns)"] == report.value("SELECT sum(dur) FROM spans WHERE depth = 2")


def test_no_name_becomes_a_formula():
    def csv_names(report, *options):
        text = tutti("stats", "-r", "nvtx_pushpop_trace", "-f", "csv", *options, report.path).stdout
        return pick(csv.DictReader(io.StringIO(text)), "Name", "NameTree")

    report = typed_ranges("push =1+1", "push -2,3", "pop", "pop")
    assert csv_names(report) == [(":=1+1", ":=1+1"), (":-2,3", "--:-2,3")]
    assert csv_names(report, "--names", "short") == [("'=1+1", "'=1+1"), ("'-2,3", "'---2,3")]


def test_a_window_takes_the_spans_that_touch_it(pipeline):
    def calls(*options):
        return dict(pick(rows_of("api_sum", pipeline.path, *options), "Name", "Num Calls"))

    def touching(start, end):
        where = f"kind = 'api' AND ts + dur >= {start} AND ts <= {end}"
        return dict(pipeline.rows(f"SELECT name, count(*) FROM spans WHERE {where} GROUP BY 1"))

    frames = pipeline.rows("SELECT ts, ts + dur FROM spans WHERE name = 'frame' ORDER BY ts")
    start, end = frames[2]
    assert calls("--window", f"{start}/{end / 1000}us") == touching(start, end)
    assert calls("--window", f"-1s/{end}") == calls(f"--window=/{end}") == touching(0, end)
    assert calls("--filter-time", f"{start // 1000}us{start % 1000}ns/") == touching(start, 2**62)
    assert calls("--window-range", "frame/2") == touching(start, end)
    assert calls("--filter-nvtx", "frame") == touching(*frames[0])
    (row,) = rows_of("kern_exec_sum", pipeline.path, "--window-range", "frame/2")
    assert row["Count"] == 360


def test_a_windows_range_may_name_its_domain():
    report = profile(built("nvtx"), "domains")
    ((start, end),) = report.rows("SELECT ts, ts + dur FROM spans WHERE name = 'read'")
    expected = rows_of("nvtx_sum", report.path, "--window", f"{start}/{end}")
    for spelling in ("read@io", "read@io/0", "io:read", "read"):
        assert rows_of("nvtx_sum", report.path, "--window-range", spelling) == expected
    done = tutti("stats", "--window-range", "read@net", report.path, status=1)
    assert "did you mean 'io:read'?" in done.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--window 5ms", 2, "START/END"),
        ("--window 1parsec/", 2, "START/END"),
        ("--window 1/2/3", 2, "START/END"),
        ("--window 2s/1s", 2, "ends before it starts"),
        ("--window-range frme", 1, "did you mean 'frame'?"),
        ("--window-range zzzzzzzz", 1, "the longest are '"),
        ("--window-range frame/30", 1, "from 0 to 29"),
        ("--names brief", 2, "choose full or short"),
        ("-r cuda_api_summ", 2, "did you mean 'cuda_api_sum'?"),
        ("-o @cat", 2, "runs no commands"),
        ("-o absent/base", 1, "cannot write absent/base_nvtx_sum.csv"),
    ],
)
def test_wrong_requests_are_refused(pipeline, words, status, message):
    done = tutti("stats", *words.split(), pipeline.path, status=status)
    assert message in done.stderr and done.stdout == "" and os.listdir() == []


def test_files_are_named_as_nsight_systems_names_them(pipeline):
    shutil.copy(pipeline.path, "run.1.tutti")
    done = tutti(
        "stats",
        "-r",
        "api_sum,cuda_gpu_sum",
        "-q",
        "--force-export",
        "true",
        "-o",
        ".",
        "run.1.tutti",
    )
    assert (done.stdout, done.stderr) == ("", "")
    for form in ("json", "column"):
        tutti("stats", "-r", "api_sum", "--format", form, "-o", "base", "run.1.tutti")
    assert sorted(os.listdir()) == [
        "base_api_sum.json",
        "base_api_sum.txt",
        "run.1.tutti",
        "run.1_api_sum.csv",
        "run.1_cuda_gpu_sum.csv",
    ]
    printed = tutti("stats", "-r", "api_sum", "-f", "csv", "-o", "-", "run.1.tutti").stdout
    assert Path("run.1_api_sum.csv").read_text() == printed
    assert json.loads(Path("base_api_sum.json").read_text()) == pipeline.stats("api_sum")


def test_files_are_never_partial_nor_replaced_unasked(pipeline):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    kept = Path("out_api_trace.csv")
    kept.write_text("old")
    words = ("stats", "-o", "out", pipeline.path, "-r")
    assert "already exists" in tutti(*words, "api_sum,api_trace", status=1).stderr
    words += ("api_trace", "--force-overwrite")
    assert "too large" in tutti(*words, status=1, preexec_fn=limit_file_size).stderr
    assert os.listdir() == [kept.name] and kept.read_text() == "old"
    tutti(*words)
    assert kept.read_text().startswith("Start (ns)")


def test_short_names_group_ranges_and_keep_kernels_apart():
    path = public_trace(TWO_GPUS)
    full, short = (rows_of("nvtx_sum", path, "--names", names) for names in ("full", "short"))
    assert (len(full), len(short)) == (18499, 93)
    expected = Counter()
    for row in full:
        expected[re.sub(r"^:|, (op_id|seq) = \d+", "", row["Range"])] += row["Total Time (ns)"]
    assert dict(pick(short, "Range", "Total Time (ns)")) == expected

    full, short = (rows_of("gpu_kern_sum", path, "--names", names) for names in ("full", "short"))
    assert pick(full, "Total Time (ns)") == pick(short, "Total Time (ns)")
    names = {row["Name"] for row in short}
    assert len(names) == len(full) and max(map(len, names)) < 100 and "flash_fwd_kernel" in names
    assert {row["Name"] for row in rows_of("gpu_trace", path, "--names", "short")} > names
    assert "void " not in tutti("stats", "-r", ",".join(report_names()), path).stdout
    assert full[0]["Name"] in tutti("stats", "--names", "full", path).stdout


def test_the_closing_summary_has_short_names():
    report = typed_ranges("push add, op_id = 1", "pop", "push add, op_id = 2", "pop")
    assert "2 x  add\n" in report.stderr


@pytest.mark.parametrize("width", [80, 132])
def test_every_report_fits_the_terminal(pipeline, width):
    words = ("stats", "-r", ",".join(report_names()), pipeline.path, public_trace(NVFUSER))
    shown = on_terminal(width, *words)
    assert max(map(len, shown.splitlines())) <= width
    assert "0.630846976 s   " in shown and re.search(r"\d kB ", shown)


def test_help_explains_every_column_and_the_manual_every_report(pipeline):
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text()
    assert len(report_names()) == 48
    for name in report_names():
        text = tutti("stats", "--help-reports", name).stdout
        explained = dict(re.findall(r"^  (\S.*?)  +(\w.*)$", text, re.M))
        table = tutti("stats", "-r", name, "-f", "csv", "--window", "/0", pipeline.path).stdout
        assert list(explained) == cells(table)[0] and f"`{name}`" in manual


@pytest.mark.full
def test_rules_that_only_an_edited_export_shows():
    """Domains, both styles, overlaps, recursion, and a range that changes thread."""
    shutil.copyfile(public_trace(NVFUSER), "edited.sqlite")
    with contextlib.closing(sqlite3.connect("edited.sqlite", isolation_level=None)) as export:
        (thread,) = export.execute("SELECT globalTid FROM NVTX_EVENTS").fetchone()
        export.execute("DELETE FROM NVTX_EVENTS")
        export.executemany(
            "INSERT INTO NVTX_EVENTS "
            "(start, end, eventType, text, domainId, endGlobalTid, globalTid) "
            f"VALUES (? * 1000000, ? * 1000000, ?, ?, ?, ?, {thread})",
            [
                (1, None, 75, "io", 1, None),
                (600, 1300, 59, "outer", 0, None),
                (615, 1295, 60, "loose", 0, None),
                (620, 1280, 59, "read", 1, None),
                (630, 1200, 59, "again", 0, None),
                (640, 1190, 59, "again", 0, None),
                (650, 1285, 60, "handed over", 0, thread + 1),
                (1201, 1299, 59, "overlapping", 0, None),
            ],
        )
        export.execute("UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET bytes = 123456500, srcKind = 5")
    nsys = conda_tool("nsys/nsight-compute-*/host/target-linux-x64/nsys")
    names = [
        "nvtx_sum",
        "nvtx_gpu_proj_sum",
        "nvtx_kern_sum",
        "cuda_gpu_trace",
        "cuda_gpu_mem_size_sum",
    ]
    tutti("stats", "-r", ",".join(names), "-o", "ours", "edited.sqlite")
    run(nsys, "stats", "-r", ",".join(names), "-o", "theirs", "edited.sqlite")
    for name in names:
        ours, theirs = (
            cells(Path(f"{base}_{name}.csv").read_text()) for base in ("ours", "theirs")
        )
        assert ours == theirs, name


def test_a_terminal_shows_grids_and_blocks_whole():
    path = public_trace(NVFUSER)
    shown = on_terminal(80, "stats", "-r", "gpu_kern_gb_sum", path)
    expected = [
        "×".join(row[key].split())
        for row in rows_of("gpu_kern_gb_sum", path)
        for key in ("GridXYZ", "BlockXYZ")
    ]
    assert re.findall(r"\d+×\d+×\d+", shown) == expected
    assert max(map(len, shown.splitlines())) <= 80

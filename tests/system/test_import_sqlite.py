import contextlib
import csv
import gzip
import json
import os
import random
import re
import shlex
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from support import TUTTI, Report, built, conda_tool, configured, public_trace, run, tutti

CLOVERLEAF = "pipit/perlmutter-cloverleaf-cuda.sqlite"
NVFUSER = "nvfuser/report1.sqlite"
NVPROF = "nvprof-lm/net.sql"
PROCESS = 1 << 48 | 500 << 24
MAIN, WORKER = PROCESS | 500, PROCESS | 501
NONE = 2**32 - 1
KIND = "CUPTI_ACTIVITY_KIND_"
REPORT_MAGIC = b"NVIDIA Tegra Profiler Report 2024@6"


def imported(path, **options):
    return Report(done=tutti("import", "--force-overwrite", "-o", "r", path, **options))


def refusal(path, **options):
    (line,) = tutti("query", path, "SELECT 1", status=1, **options).stderr.splitlines()
    return line


def read(path, sql):
    with contextlib.closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as source:
        return source.execute(sql).fetchall()


def database(script="", copy_of=None, **tables):
    """A table is its columns, and then its rows."""
    if copy_of:
        shutil.copyfile(public_trace(copy_of), "in.sqlite")
    with contextlib.closing(sqlite3.connect("in.sqlite")) as db:
        db.executescript(script)
        for name, (columns, *rows) in tables.items():
            table = name.replace("CUPTI_", KIND)
            db.execute(f"CREATE TABLE {table} ({columns})")
            for row in rows:
                db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
        db.commit()
    return Path("in.sqlite")


def strings(*texts):
    return ["id INTEGER PRIMARY KEY, value", *enumerate(texts)]


def nvtx(*rows):
    return ["start, end, eventType, text, globalTid, domainId", *rows]


def messages(report, name):
    found = report.column(f"SELECT message FROM diagnostics WHERE name = '{name}'")
    return sorted(message.split(": ")[-1] for message in found)


def check_against_truth(report, truth):
    def count(table, kind):
        return report.value(f"SELECT count(*) FROM {table} WHERE kind = '{kind}'")

    kernels = report.rows(
        "SELECT coalesce(value, name), count(*), sum(dur) FROM spans "
        "LEFT JOIN args ON event_id = id AND key = 'mangled_name' "
        "WHERE kind = 'kernel' GROUP BY 1 ORDER BY 3 DESC"
    )
    top = dict(zip(("name", "count", "total_ns"), kernels[0], strict=True)) if kernels else None
    ours = {
        "format": report.meta("format"),
        "kernel_count": count("spans", "kernel"),
        "kernel_total_ns": sum(total for _, _, total in kernels),
        "kernel_names": len(kernels),
        "top_kernel": top,
        "memcpy_count": count("spans", "memcpy"),
        "memset_count": count("spans", "memset"),
        "api_call_count": count("spans", "api"),
        "nvtx_rows": count("spans", "range") + count("instants", "mark"),
        "marker_rows": 2 * count("spans", "range") + count("instants", "mark"),
        "osrt_calls": count("spans", "os") + count("instants", "os"),
        "cpu_samples": report.value("SELECT count(*) FROM samples"),
        "sched_events": 2 * count("spans", "cpu"),
    }
    expected = {k: v for k, v in truth.items() if k not in ("export", "top_kernel_by_short_name")}
    assert {key: ours[key] for key in expected} == expected
    assert report.column("SELECT message FROM diagnostics WHERE severity != 'note'") == []


def truths():
    files = json.loads(public_trace("truth.json").read_text())["files"]
    return {n: t for n, t in files.items() if t["format"] in ("nsys-sqlite", "nvprof-sqlite")}


def test_public_databases_give_their_counts_and_totals():
    assert len(truths()) >= 6
    for name, truth in truths().items():
        check_against_truth(imported(public_trace(name)), truth)


def test_nvprof_kernels_are_those_that_pyprof_lists():
    report = imported(public_trace(NVPROF))

    def sizes(key):
        each = [
            f"(SELECT value FROM args WHERE event_id = s.id AND key = '{key}_{a}')" for a in "xyz"
        ]
        return " || ',' || ".join(each)

    ours = report.rows(
        f"SELECT s.name, dur, device, stream, {sizes('block')} AS b, {sizes('grid')} AS g "
        "FROM spans s JOIN tracks t ON t.id = track_id WHERE s.kind = 'kernel' ORDER BY ts"
    )
    theirs = list(csv.DictReader(public_trace("nvprof-lm/lm.csv").read_text().splitlines()))
    assert len(theirs) == 284
    for (name, *facts), row in zip(ours, theirs, strict=True):
        assert list(map(str, facts)) == [
            row[k] for k in ("Sil(ns)", "Device", "Stream", "Block", "Grid")
        ]
        assert row["Kernel"] in name
        assert not name.startswith("_Z")
    assert {call for call, _ in report.links("launch")} == {
        "cudaLaunchKernel",
        "cudaMemcpyAsync",
        "cudaMemsetAsync",
    }
    assert report.column("SELECT name FROM tracks WHERE kind = 'device'") == [
        "Tesla V100-SXM2-16GB"
    ]


def test_callback_ids_have_the_names_in_cuptis_headers():
    folder = Path(configured("CUPTI_INCLUDE_DIR"))
    tables, expected = {}, []
    for api, last in (("RUNTIME", 440), ("DRIVER", 680)):  # which CUDA 12.0 has
        header = (folder / f"cupti_{api.lower()}_cbid.h").read_text()
        names = re.findall(r"_CBID_(cu\w+?)(?:_v\d{4,})?\s*=\s*(\d+)", header)[:last]
        rows = [(len(expected) + i + 1, 9999, int(n), 1, 1, 0) for i, (_, n) in enumerate(names)]
        tables[f"CUPTI_{api}"] = ["start, end, cbid, processId, threadId, correlationId", *rows]
        expected += [name for name, _ in names]
    assert imported(database(**tables)).column("SELECT name FROM spans ORDER BY ts") == expected


def test_nvprof_markers_are_paired_by_id():
    def thread(tid):
        return (7).to_bytes(4, "little") + tid.to_bytes(8, "little")

    path = database(
        StringTable=["_id_, value", (0, "-- null --"), (1, "a"), (2, "io"), (3, "loader")],
        CUPTI_MARKER=[
            "flags, timestamp, id, objectKind, objectId, name, domain",
            (4, 30, 1, 2, thread(9), 0, 0),
            (2, 10, 1, 2, thread(8), 1, 2),
            (2, 20, 2, 2, thread(8), 1, 0),
            (1, 25, 3, 2, thread(8), 1, 0),
            (4, 50, 4, 2, thread(8), 0, 0),
        ],
        CUPTI_MARKER_DATA=[
            "flags, id, payloadKind, payload, color, category",
            (2, 3, 4, (-6).to_bytes(8, "little", signed=True), 0xFF00FF00, 5),
        ],
        CUPTI_NAME=["objectKind, objectId, name", (2, thread(8), 3)],
    )
    report = imported(path)
    assert report.rows(
        "SELECT ts, dur, unfinished, t.name FROM spans JOIN tracks t ON t.id = track_id ORDER BY ts"
    ) == [(10, 20, 0, "NVTX: io (start/end)"), (20, 30, 1, "NVTX")]
    assert report.args("instants", "a") == {"category": 5, "payload": -6, "color": "#00ff00"}
    assert report.value("SELECT name FROM tracks WHERE kind = 'thread' AND tid = 8") == "loader"
    assert report.diagnostics() == {"missing_table": 5, "unbalanced_end": 1, "unfinished": 1}


def test_call_chains_scheduling_and_names_of_a_public_export():
    path = public_trace(CLOVERLEAF)
    report = imported(path)
    for table, events, ours in (
        ("SAMPLING", "(SELECT start, id AS callchainId FROM COMPOSITE_EVENTS)", "samples"),
        ("OSRT", "OSRT_API", "spans"),
    ):
        expected = read(
            path,
            "SELECT start, stackDepth, replace(value, '[Broken backtraces]', '[truncated]') "
            f"FROM {events} JOIN {table}_CALLCHAINS c ON c.id = callchainId "
            "JOIN StringIds s ON s.id = symbol ORDER BY 1, 2, 3",
        )
        assert len(expected) > 7000
        assert expected == report.rows(
            f"WITH RECURSIVE up(ts, level, id) AS (SELECT ts, 0, stack_id FROM {ours} UNION ALL "
            "SELECT ts, level + 1, parent_id FROM up JOIN stacks USING (id)) "
            "SELECT ts, level, function FROM up JOIN stacks USING (id) ORDER BY 1, 2, 3"
        )
    assert report.rows(
        "SELECT t.name, sum(dur) FROM spans s JOIN tracks t ON t.id = track_id "
        "WHERE s.kind = 'cpu' GROUP BY 1"
    ) == read(
        path,
        "SELECT 'CPU ' || cpu, sum(iif(isSchedIn, -start, start)) FROM SCHED_EVENTS GROUP BY 1",
    )
    assert report.meta("origin") == 1696392839587175550
    assert report.meta("priority.1701896.1701896") == 20
    assert report.value("SELECT name FROM tracks WHERE kind = 'device'") == "NVIDIA A100-SXM4-80GB"
    assert report.value("SELECT name FROM tracks WHERE kind = 'process'") == "cuda-cloverleaf"
    assert {call for _, call in report.links("sync")} == {"cudaDeviceSynchronize_v3020"}


def test_thread_states():
    changes = [
        (40, 1, 1, 0),
        (10, 0, 1, 0),
        (20, 0, 0, 2),
        (50, 1, 0, 0),
        (60, 1, 0, 0),
        (70, 0, 1, 0),
    ]
    report = imported(
        database(
            StringIds=strings(),
            SCHED_EVENTS=[
                "start, cpu, isSchedIn, threadState, globalTid",
                *[(*change, MAIN) for change in changes],
                (90, 1, 0, 0, WORKER),
            ],
        )
    )
    states = "SELECT ts, dur, name, clipped FROM spans WHERE kind = 'thread_state' ORDER BY ts"
    assert report.rows(states) == [
        (10, 10, "Running", 0),
        (20, 20, "Interruptible", 0),
        (40, 10, "Running", 0),
        (60, 10, "Not running", 0),
        (70, 20, "Running", 1),
    ]
    assert report.diagnostics() == {"unpaired_switch": 1}


def test_annotations_take_names_from_later_rows_and_end_at_the_latest():
    report = imported(
        database(
            NVTX_EVENTS=nvtx(
                (10, None, 59, "open", MAIN, 1),
                (20, 30, 60, "handle", MAIN, 2),
                (70, None, 34, "mark", WORKER, 0),
                (1, None, 75, "io", WORKER, 1),
                (2, None, 75, "of another process", MAIN + (1 << 24), 2),
                (3, None, 39, "boss", MAIN, 0),
            )
        )
    )
    assert report.rows("SELECT name, ts, dur, unfinished FROM spans ORDER BY ts") == [
        ("open", 10, 60, 1),
        ("handle", 20, 10, 0),
    ]
    assert sorted((row["Range"], row["Style"]) for row in report.stats("nvtx_sum")) == [
        (":handle", "StartEnd"),
        ("io:open", "PushPop"),
    ]
    assert report.value("SELECT name FROM tracks WHERE kind = 'thread' AND tid = 500") == "boss"
    assert report.diagnostics() == {"unfinished": 1}


def test_graphs_copies_events_and_waits():
    calls = ["launch", "record", "wait", "copy", "event sync", "stream sync", "device sync"]
    place = "globalPid, deviceId, contextId, streamId, correlationId"
    times = [(10, 11), (12, 13), (14, 15), (16, 17), (18, 55), (56, 75), (76, 99)]
    report = imported(
        database(
            StringIds=strings(*calls, "libcuda.so", "main"),
            CUPTI_RUNTIME=[
                "start, end, globalTid, correlationId, nameId, returnValue, callchainId",
                *[(*t, MAIN, i + 1, i, 600 * (i == 3), i == 0) for i, t in enumerate(times)],
            ],
            CUDA_CALLCHAINS=["id, stackDepth, symbol, module", (1, 0, 0, 7), (1, 1, 8, 7)],
            CUPTI_GRAPH_TRACE=[
                f"{place}, start, end, graphId, graphExecId",
                (PROCESS, 0, 1, 7, 1, 20, 50, 3, 4),
            ],
            CUPTI_MEMCPY=[
                f"{place}, start, end, bytes, copyKind, srcKind, dstKind",
                (PROCESS, 0, 1, 8, 4, 60, 70, 64, 1, 4, 2),
                (PROCESS, 0, 1, 9, None, 80, 90, 4096, 12, 7, 7),
            ],
            CUPTI_CUDA_EVENT=[f"{place}, eventId", (PROCESS, 0, 1, 7, 2, 33)],
            CUPTI_SYNCHRONIZATION=[
                f"{place}, eventId",
                (PROCESS, 0, 1, 8, 3, 33),
                (PROCESS, 0, 1, NONE, 5, 33),
                (PROCESS, 0, 1, 8, 6, NONE),
                (PROCESS, 0, 1, NONE, 7, NONE),
            ],
            TARGET_INFO_GPU=["id, name", (0, "hidden"), (1, "visible")],
            TARGET_INFO_CUDA_DEVICE=["gpuId, cudaId, pid", (1, 0, 500)],
            TARGET_INFO_NVTX_CUDA_STREAM=[
                "name, processId, contextId, streamId",
                ("upload", 500, 1, 8),
            ],
        )
    )
    copy = "memcpy Host-to-Device"
    assert report.links("launch") == [("copy", copy), ("launch", "Graph 3")]
    assert report.links("event_wait") == [("Graph 3", copy)]
    assert report.links("sync") == [
        ("Graph 3", "device sync"),
        ("Graph 3", "event sync"),
        (copy, "stream sync"),
    ]
    assert report.args("spans", "copy") == {"correlation": 4, "result": 600}
    assert report.args("spans", copy) == {
        "bytes": 64,
        "correlation": 4,
        "direction": "Host-to-Device",
        "src_memory": "host",
        "src_kind": "managed",
        "dst_memory": "device",
    }
    assert report.counts("memcpy") == {copy: 1, "memcpy Unified Device-to-Host": 1}
    assert report.column(
        "SELECT name FROM tracks WHERE kind IN ('device', 'stream') ORDER BY 1"
    ) == ["Stream 7", "Stream 9", "upload", "visible"]
    assert report.rows(
        "SELECT name, a.function AS leaf, b.function FROM spans "
        "JOIN stacks a ON a.id = stack_id JOIN stacks b ON b.id = a.parent_id"
    ) == [("launch", "launch", "main")]
    assert report.diagnostics() == {}


@pytest.mark.parametrize(
    ("tables", "name", "unit"),
    [
        (
            {
                "TARGET_INFO_GPU_METRICS": [
                    "typeId, metricId, metricName",
                    (257, 3, "SMs [Load %]"),
                ],
                "GPU_METRICS": [
                    "timestamp, typeId, metricId, value",
                    (5, 257, 3, 40),
                    (9, 257, 3, 0),
                ],
            },
            "SMs [Load %]",
            "%",
        ),
        (
            {
                "GENERIC_EVENT_SOURCES": ["sourceId, data", (1, '{"Name":"GpuMetrics"}')],
                "GENERIC_EVENT_TYPES": ["typeId, sourceId", (257, 1)],
                "GENERIC_EVENTS": [
                    "rawTimestamp, typeId, data",
                    (5, 257, '{"SMs":"40"}'),
                    (9, 257, '{"SMs":0}'),
                ],
            },
            "SMs",
            None,
        ),
    ],
)
def test_gpu_metrics_are_counters(tables, name, unit):
    report = imported(database(StringIds=strings(), **tables))
    assert report.rows(
        "SELECT p.name AS gpu, t.name, t.unit, ts, value FROM counters "
        "JOIN tracks t ON t.id = track_id JOIN tracks p ON p.id = t.parent_id ORDER BY ts"
    ) == [("GPU 1 metrics", name, unit, 5, 40), ("GPU 1 metrics", name, unit, 9, 0)]


def test_missing_tables_and_columns_are_named():
    report = imported(
        database(
            f"DROP TABLE StringIds; ALTER TABLE {KIND}KERNEL DROP COLUMN gridX;"
            f"ALTER TABLE {KIND}KERNEL DROP COLUMN globalPid;"
            f"ALTER TABLE {KIND}MEMSET DROP COLUMN end",
            copy_of=NVFUSER,
            SYSCALL=["start, end", (1, 2)],
        )
    )
    assert report.counts("kernel") == {"[unknown]": 19}
    assert len(report.links("launch")) == 20
    assert messages(report, "missing_table") == ["StringIds"]
    assert messages(report, "unread_table") == ["SYSCALL"]
    assert messages(report, "missing_column") == [
        KIND + column for column in ("KERNEL.globalPid", "KERNEL.gridX", "MEMSET.end")
    ]
    assert report.diagnostics()["unusable_event"] == 1


def test_values_of_the_wrong_type():
    times = [(None, 5), (b"x", 5), (1, 2**63 - 1), (-(2**63), 5), (9, 3), ("10", 12.0)]
    report = imported(database(NVTX_EVENTS=nvtx(*[(*t, 59, 77, None, None) for t in times])))
    assert report.rows("SELECT ts, dur, name FROM spans ORDER BY ts") == [
        (9, 0, "77"),
        (10, 2, "77"),
    ]
    assert report.diagnostics() == {
        "unusable_event": 4,
        "negative_duration": 1,
        "number_as_string": 1,
    }


@pytest.mark.parametrize(
    ("setting", "layout"),
    [
        ("page_size = 512", "(start, end, text)"),
        ("page_size = 65536", "(start INTEGER PRIMARY KEY, end, text)"),
        ("auto_vacuum = FULL", "(twice AS (2 * start), start, kept AS (1) STORED, end, text)"),
        ("journal_mode = WAL", "(text, end, start PRIMARY KEY) WITHOUT ROWID"),
        ("encoding = 'UTF-16be'", "(start, end, text)"),
    ],
)
def test_rows_are_read_however_sqlite_lays_them_out(setting, layout):
    rng = random.Random(3)
    starts = sorted(
        {rng.getrandbits(rng.randrange(1, 60)) * rng.choice((1, -1)) for _ in range(900)}
    )
    rows = [
        (ts, rng.randrange(3), rng.randbytes(rng.choice((0, 9, rng.randrange(3000)))).hex())
        for ts in starts
    ]
    rows[5] = (*rows[5][:2], "é" * 99_999)
    values = ",".join(f"({ts}, {ts + dur}, '{text}')" for ts, dur, text in rows)
    report = imported(
        database(
            f"PRAGMA {setting}; CREATE TABLE NVTX_EVENTS {layout};"
            f"INSERT INTO NVTX_EVENTS (start, end, text) VALUES {values};"
            "ALTER TABLE NVTX_EVENTS ADD COLUMN eventType"
        )
    )
    assert report.rows("SELECT ts, dur, name FROM spans ORDER BY ts") == rows


def test_nothing_that_the_file_defines_is_run():
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i AS start FROM n"
    report = imported(
        database(
            f"CREATE VIEW OSRT_API AS {endless};"
            "CREATE TABLE NVTX_EVENTS (start, end, text AS ('computed'));"
            "INSERT INTO NVTX_EVENTS VALUES (1, 2)"
        )
    )
    assert report.column("SELECT name FROM spans") == [""]
    assert "NVTX_EVENTS.text" in messages(report, "missing_column")


def many_ranges():
    return database(NVTX_EVENTS=nvtx(*[(i, i + 1, 59, f"range {i}", MAIN, 0) for i in range(5000)]))


def test_a_cut_loses_only_what_follows():
    path = many_ranges()
    kept = path.read_bytes()[: 20 * 4096]
    path.write_bytes(kept + b"\r")
    report = imported(path)
    assert set(report.counts()) == {f"range {i}" for i in range(len(report.counts()))}
    assert len(report.counts()) == kept[2 * 4096 :].count(b"range ")
    assert set(report.diagnostics()) == {"input_cut_short", "damaged_table"}


def test_a_damaged_page_loses_only_its_rows():
    path = many_ranges()
    content = bytearray(path.read_bytes())
    page = slice(9 * 4096, 10 * 4096)
    lost = content[page].count(b"range ")
    content[page] = bytes(4096)
    path.write_bytes(content)
    report = imported(path)
    assert len(report.counts()) == 5000 - lost < 5000
    assert report.diagnostics() == {"damaged_table": 1}


@pytest.mark.parametrize("name", [CLOVERLEAF, NVPROF])
def test_random_damage_loads_or_is_refused_in_a_line(name):
    original = public_trace(name).read_bytes()
    loaded = 0
    for seed in range(12):
        rng = random.Random(seed)
        content = bytearray(original[: rng.randrange(len(original))] if seed % 3 == 0 else original)
        for _ in range(rng.choice((20, 2000))):
            content[rng.randrange(100, len(content))] = rng.randrange(256)
        Path("in").write_bytes(content)
        done = subprocess.run([TUTTI, "query", "in", "SELECT 1"], capture_output=True, timeout=60)
        assert done.returncode == 0 or re.fullmatch(b"tutti: cannot read .*\n", done.stderr), seed
        loaded += done.returncode == 0
    assert loaded >= 6


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"rocpd_api": ["id"]}, "a rocpd database"),
        ({"spans": ["id"], "tracks": ["id"]}, "Tutti's own SQL export"),
        ({"recipes": ["id"]}, "its first table is recipes"),
    ],
)
def test_other_databases_are_refused_by_name(tables, cause):
    assert cause in refusal(database(**tables))


def test_inputs_are_unchanged_whatever_their_names():
    path = Path("a b?mode=rwc#%41.db")
    database("PRAGMA journal_mode = WAL", copy_of=NVFUSER).rename(path)
    before = path.read_bytes(), path.stat().st_mtime_ns
    assert sum(Report(path).counts("kernel").values()) == 19
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert list(Path().iterdir()) == [path]
    Path("packed").write_bytes(gzip.compress(before[0], 1))
    assert sum(Report("packed").counts("kernel").values()) == 19


def test_a_closed_report_is_refused_with_the_command_to_run():
    path = Path("it's $(a) run.nsys-rep").resolve()
    path.write_bytes(REPORT_MAGIC)
    command = refusal(path, env={"PATH": "/nowhere"}).split("result: ")[1]
    output = str(path.with_suffix(".sqlite"))
    assert shlex.split(command) == [
        "nsys",
        "export",
        "--type",
        "sqlite",
        "--output",
        output,
        str(path),
    ]


def test_a_failed_conversion_gives_its_reason_and_leaves_nothing():
    Path("temporary").mkdir()
    Path("old.qdrep").write_bytes(REPORT_MAGIC)
    Path("nsys").write_text('#!/bin/sh\necho spoilt >"$6"\necho "too new" >&2\nexit 1\n')
    Path("nsys").chmod(0o755)
    line = refusal("old.qdrep", env={"PATH": os.getcwd(), "TMPDIR": os.path.abspath("temporary")})
    assert line.endswith("nsys export could not convert it: too new")
    assert Path("old.qdrep").read_bytes() == REPORT_MAGIC
    assert list(Path("temporary").iterdir()) == []


def with_nsys():
    folder = conda_tool("nsys/nsight-compute-*/host/target-linux-*/nsys").parent
    return {"PATH": f"{folder}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"}


@pytest.mark.full
def test_a_closed_report_is_converted():
    original = public_trace("nvfuser/report1.nsys-rep")
    shutil.copyfile(original, "it's; here")
    check_against_truth(imported("it's; here", env=with_nsys()), truths()[NVFUSER])
    assert Path("it's; here").read_bytes() == original.read_bytes()


@pytest.mark.full
@pytest.mark.parametrize("case", ["domains", "attributes"])
def test_annotations_recorded_by_nsight_systems_equal_our_own(case):
    def annotations(report):
        return report.rows(
            "SELECT name, key, value FROM (SELECT id, name, kind FROM spans UNION ALL "
            "SELECT id, name, kind FROM instants) LEFT JOIN args ON id = event_id "
            "WHERE kind IN ('range', 'mark') ORDER BY 1, 2, 3"
        )

    program = [built("nvtx"), case]
    run("nsys", "profile", "-t", "nvtx", "-s", "none", "-o", "n", *program, env=with_nsys())
    tutti("profile", "-o", "own", *program)
    ours = annotations(Report("own.tutti"))
    assert len(ours) > 3
    assert annotations(imported("n.nsys-rep", env=with_nsys())) == ours

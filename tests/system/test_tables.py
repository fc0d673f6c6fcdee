"""stats, query and export."""

import csv
import io
import json
import os
import random
import sqlite3
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support import APIS_ONLY, Report, built, profile, run, tutti
from terminal import on_terminal

CONTRACT = {
    "tracks": "id parent_id kind name host rank process_id pid tid device context stream unit",
    "spans": "id track_id ts dur depth kind source name stack_id unfinished clipped",
    "instants": "id track_id ts kind source name stack_id",
    "counters": "track_id ts value",
    "samples": "track_id ts source stack_id weight unit",
    "links": "from_id to_id kind from_ts to_ts",
    "args": "event_id key value",
    "stacks": "id parent_id function module address file line language",
    "diagnostics": "severity source name count message track_id ts dur",
    "meta": "key value",
}


@pytest.fixture
def shapes():
    run(built("all_shapes"), "r.tutti")
    return Report()


@pytest.mark.parametrize(
    ("name", "kind", "key", "count"),
    [
        ("nvtx_sum", "range", "Range", "Instances"),
        ("api_sum", "api", "Name", "Num Calls"),
        ("gpu_kern_sum", "kernel", "Name", "Instances"),
        ("gpu_mem_time_sum", "memcpy", "Operation", "Count"),
    ],
)
def test_sums_agree_with_pythons_statistics(pipeline, name, kind, key, count):
    form = {"Range": ":{}", "Name": "{}", "Operation": "[OpenCL {}]"}[key]
    durations = defaultdict(list)
    for span, dur in pipeline.rows(f"SELECT name, dur FROM spans WHERE kind = '{kind}'"):
        durations[form.format(span)].append(dur)
    total = sum(map(sum, durations.values()))

    rows = pipeline.stats(name)
    assert [row[key] for row in rows] == sorted(durations, key=lambda k: (-sum(durations[k]), k))
    for row in rows:
        values = durations[row[key]]
        exact = (len(values), sum(values), statistics.median(values), min(values), max(values))
        assert (
            row[count],
            *(row[f"{c} (ns)"] for c in ("Total Time", "Med", "Min", "Max")),
        ) == exact
        rounded = (
            100 * sum(values) / total,
            statistics.mean(values),
            statistics.stdev(values) if values[1:] else 0,
        )
        assert (row["Time (%)"], row["Avg (ns)"], row["StdDev (ns)"]) == pytest.approx(
            rounded, abs=0.051
        )


def test_formats_and_several_reports_or_files(pipeline):
    text = tutti("stats", "-r", "api_sum", "-f", "csv", pipeline.path).stdout
    as_text = [{k: str(v) for k, v in row.items()} for row in pipeline.stats("api_sum")]
    assert list(csv.DictReader(io.StringIO(text))) == as_text
    default = json.loads(tutti("stats", "-f", "json", pipeline.path, pipeline.path).stdout)
    assert list(default) == ["nvtx_sum", "api_sum", "gpu_kern_sum", "gpu_mem_time_sum"]
    assert default["gpu_kern_sum"][0]["Instances"] == 2 * 31 * 360
    assert profile("true").stats("nvtx_sum") == []


def test_a_table_fits_the_terminal():
    shown = on_terminal(70, "stats", profile(built("annotations"), "names").path)
    assert max(map(len, shown.splitlines())) <= 70
    assert "Med" in shown and "xx…" in shown


def test_the_contracts_tables_and_columns(pipeline):
    for table, columns in CONTRACT.items():
        names = [row[1] for row in pipeline.rows(f"PRAGMA table_info({table})")]
        assert names[: len(columns.split())] == columns.split()
    assert pipeline.value("SELECT max(id) FROM spans") < 2**53


def test_all_five_shapes_and_stacks(shapes):
    assert shapes.rows("SELECT * FROM stacks") == [
        (1, None, "main", "app", 0x1000, "app.c", 7, "c"),
        (2, 1, "work", None, None, None, None, None),
    ]
    assert shapes.rows("SELECT ts, dur, kind, source, stack_id FROM spans") == [
        (1500, 2000, "os", "osrt", 2)
    ]
    assert shapes.rows("SELECT ts, source, stack_id, weight, unit FROM samples") == [
        (4000, "cpu", 2, 1000000, "ns"),
        (None, "cpu", 1, 0.5, "ns"),
    ]
    assert shapes.rows("SELECT ts, value, unit FROM counters JOIN tracks ON id = track_id") == [
        (-1001, 2.5, "B")
    ]
    assert shapes.rows(
        "SELECT l.kind, from_ts, to_ts FROM links l JOIN spans s ON s.id = from_id "
        "JOIN instants i ON i.id = to_id"
    ) == [("wakeup", 3500, 4000)]


def test_pushed_down_conditions_agree_with_plain_sqlite(pipeline):
    plain = sqlite3.connect(":memory:")
    columns = {
        "spans": ["id", "track_id", "ts", "dur", "kind", "end_ts"],
        "links": ["from_id", "to_id", "from_ts", "to_ts", "kind"],
        "args": ["event_id", "key"],
    }
    rows = {t: pipeline.rows(f"SELECT {', '.join(c)} FROM {t}") for t, c in columns.items()}
    for table, names in columns.items():
        types = ", ".join(f"{n} {'TEXT' if n in ('kind', 'key') else 'INTEGER'}" for n in names)
        plain.execute(f"CREATE TABLE {table}({types})")
        plain.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", rows[table]
        )

    chance = random.Random(1)

    def condition(table, row):
        name, value = chance.choice(list(zip(columns[table], row, strict=True)))
        forms = [f"'{value}'", "NULL", "'x'"] + [repr(value)] * 6
        if isinstance(value, int):
            forms += [f"{value}.5", f"{value}.0", str(value + 1), "1e30", "-1"]
        operator = chance.choice(["=", "=", "=", "<", "<=", ">", ">=", "!=", "IN"])
        operand = chance.choice(forms)
        return f"{name} {operator} ({operand}{', 3' if operator == 'IN' else ''})"

    for _ in range(6):
        counts = []
        for table in chance.choices(list(columns), k=50):
            row = chance.choice(rows[table])
            joiner = chance.choice([" AND ", " AND ", " OR "])
            where = joiner.join(condition(table, row) for _ in range(chance.randint(1, 3)))
            counts.append(f"SELECT count(*), {len(counts)} FROM {table} WHERE {where}")
        sql = " UNION ALL ".join(counts)
        assert pipeline.rows(sql) == plain.execute(sql).fetchall()


def test_joins_and_windows_do_not_scan_whole_tables(pipeline):
    def plan(sql):
        return [row[3] for row in pipeline.rows(f"EXPLAIN QUERY PLAN {sql}")]

    unnarrowed = "INDEX 0:"
    assert plan("SELECT * FROM spans")[0].endswith(unnarrowed)
    for sql in ("ts BETWEEN 1 AND 2", "track_id = 3", "id = 5"):
        assert not plan(f"SELECT * FROM spans WHERE {sql}")[0].endswith(unnarrowed)
    joined = plan("SELECT * FROM spans a, links, spans b WHERE a.id = from_id AND b.id = to_id")
    assert sum(step.endswith(unnarrowed) for step in joined) == 1


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("DELETE FROM spans", "read-only"),
        ("UPDATE tracks SET name = 1", "read-only"),
        ("ATTACH 'other.db' AS other", "read-only"),
        ("VACUUM INTO 'other.db'", "read-only"),
        ("PRAGMA writable_schema = 1", "read-only"),
        ("SELECT 1; SELECT 2", "more than one statement"),
        ("SELECT nope FROM spans", "no such column: nope"),
        ("SELECT abs(-9223372036854775808)", "overflow"),
        ("-- nothing\n", "no statement"),
    ],
)
def test_bad_sql_is_refused(shapes, sql, message):
    done = tutti("query", shapes.path, sql, status=1)
    assert message in done.stderr and done.stdout == "" and os.listdir() == ["r.tutti"]


def test_json_stays_valid_for_any_result(shapes):
    sql = "SELECT 1 a, x'00ff' a, 1e999 b, CAST(x'ff' AS TEXT) c, value FROM json_each('[2]');"
    assert json.loads(tutti("query", "-f", "json", shapes.path, sql).stdout) == [
        {"a": 1, "a:1": "00ff", "b": float("inf"), "c": r"\xff", "value": 2}
    ]


def assert_slices_nest(events):
    open_ends = defaultdict(list)
    for event in (e for e in events if e["ph"] == "X"):
        start, stack = round(event["ts"] * 1000), open_ends[event["pid"], event["tid"]]
        while stack and stack[-1] <= start:
            stack.pop()
        stack.append(start + round(event["dur"] * 1000))
        assert len(stack) == 1 or stack[-1] <= stack[-2]


def test_export_holds_every_span_and_link(pipeline):
    events = pipeline.export()["traceEvents"]
    slices = [
        (e["name"], round(e["ts"] * 1000), round(e["dur"] * 1000)) for e in events if e["ph"] == "X"
    ]
    assert sorted(slices) == sorted(pipeline.rows("SELECT name, ts, dur FROM spans"))
    starts, ends = (Counter(e["id"] for e in events if e["ph"] == phase) for phase in "sf")
    assert starts == ends and len(starts) == pipeline.value("SELECT count(*) FROM links")
    assert_slices_nest(events)


def test_export_moves_overlaps_to_lines_of_their_own():
    events = profile(*APIS_ONLY, built("nvtx"), "domains").export()["traceEvents"]
    assert sum(e["ph"] == "X" for e in events) == 3
    assert_slices_nest(events)


def test_export_of_counters_and_samples(shapes):
    trace = shapes.export()
    by_phase = {event["ph"]: event for event in reversed(trace["traceEvents"])}
    assert (by_phase["C"]["ts"], by_phase["C"]["args"]) == (0, {"B": 2.5})
    assert (trace["otherData"]["origin"], by_phase["X"]["ts"]) == ("-1001", 2.501)
    assert trace["stackFrames"][str(by_phase["P"]["sf"])] == {
        "name": "work",
        "category": "",
        "parent": "1",
    }


def test_export_never_overwrites_unasked(shapes):
    tutti("export", shapes.path)
    assert "already exists" in tutti("export", "-o", "r.json", shapes.path, status=1).stderr
    tutti("export", "--force-overwrite", "-o", "r.json", shapes.path)
    assert "is the input" in tutti("export", "-f", "-o", shapes.path, shapes.path, status=1).stderr
    assert "No space left" in tutti("export", "-o", "/dev/full", shapes.path, status=1).stderr
    assert json.loads(Path("r.json").read_text()) == shapes.export()
    assert sorted(os.listdir()) == ["r.json", "r.tutti"]

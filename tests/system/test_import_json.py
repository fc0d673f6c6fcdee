"""Chrome's format in all its phases and forms, and as real files have it."""

import contextlib
import gzip
import hashlib
import itertools
import json
import math
import os
import pty
import random
import re
import subprocess
import time
from decimal import ROUND_HALF_EVEN, Decimal
from pathlib import Path

import pytest
from support import TUTTI, Report, built, installed, profile, run, tutti

SPANS = "SELECT name, ts, dur FROM spans ORDER BY ts, name"
TWO = (
    '[{"ph":"X","name":"a","pid":1,"tid":2,"ts":1,"dur":2},\n'
    '{"ph":"X","name":"é","pid":1,"tid":2,"ts":5,"dur":1}]\n'
)
TWO_SPANS = [("a", 1000, 2000), ("é", 5000, 1000)]


def load(content):
    if isinstance(content, list | dict):
        content = json.dumps(content)
    Path("trace").write_bytes(content.encode() if isinstance(content, str) else content)
    return Report("trace")


def event(phase, ts, name="e", **fields):
    return {"ph": phase, "ts": ts, "name": name, "pid": 1, "tid": 1, **fields}


def zstd(data):
    return subprocess.run(
        [installed("zstd"), "-c"], input=data, capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("content", "repairs"),
    [
        (f'{{"other": [1, {{"a": "]"}}], "traceEvents": {TWO}, "more": null}}', {}),
        (TWO.replace("\n", "\r\n"), {}),
        (TWO.strip("[]\n").replace(",\n", "\n"), {}),
        (TWO.replace("]", ", {}]"), {}),
        (TWO.replace("]", ""), {"unterminated_array": 1}),
        (TWO.replace("]", ","), {"unterminated_array": 1, "trailing_comma": 1}),
        (TWO.replace("}", ",}").replace("]", ",]"), {"trailing_comma": 3}),
        (TWO.replace(",\n", "\n"), {"missing_comma": 1}),
        (TWO.replace("]", ',{"ph":"X","na'), {"input_cut_short": 1}),
        (TWO.replace("]\n", ",") + "\0" * 5000, {"unterminated_array": 1, "trailing_comma": 1}),
        (TWO.replace(",\n", ',\n{"ph": oops %%\n'), {"malformed_json": 1}),
        (TWO.replace(",\n", ',{"ph":"X","ts":NaN},'), {"not_a_number": 1, "unusable_event": 1}),
        (TWO + "Segmentation fault\n", {"trailing_text": 1}),
        (
            TWO.replace(":5", ':"5"').replace('"tid":2,"ts":1', '"tid":"2","ts":1e0'),
            {"number_as_string": 1},
        ),
        (TWO.encode("utf-8-sig"), {"byte_order_mark": 1}),
        (TWO.encode("utf-16"), {"utf16": 1}),
        (TWO.encode("utf-16-be"), {"utf16": 1}),
        (gzip.compress(TWO.encode("utf-16")), {"utf16": 1}),
        (gzip.compress(TWO[:30].encode()) + gzip.compress(TWO[30:].encode()), {}),
        (gzip.compress(TWO.encode())[:-6], {"input_cut_short": 1}),
    ],
    ids=itertools.count(),
)
def test_a_file_as_people_have_it_reads_like_a_clean_one(content, repairs):
    report = load(content)
    assert (report.rows(SPANS), report.diagnostics()) == (TWO_SPANS, repairs)
    assert report.value("SELECT count(DISTINCT track_id) FROM spans") == 1
    told = tutti("stats", "trace").stderr
    assert all(f"[{name}" in told for name in repairs)


@pytest.mark.parametrize(
    ("written", "name", "repair"),
    [
        (rb"C:\new\Users", r"C:\new\Users", "unescaped_backslash"),
        (b"C:\\dir\\", "C:\\dir\\", "unescaped_backslash"),
        (b"two\nlines\x01", "two\nlines\x01", "control_character"),
        (b'say "hi" twice', 'say "hi" twice', "unescaped_quote"),
        (b"caf\xe9", r"caf\xe9", "invalid_utf8"),
        (rb"\ud83d\ude00 \ud83d \u0000 \"\\\/\n", '😀 \ufffd \\x00 "\\/\n', None),
    ],
)
def test_strings_are_kept_as_well_as_they_can_be(written, name, repair):
    report = load(TWO.encode().replace(b'"a"', b'"' + written + b'"'))
    assert report.column("SELECT name FROM spans ORDER BY ts") == [name, "é"]
    assert report.diagnostics() == ({repair: 1} if repair else {})


def test_standard_input_and_packed_reports():
    for data in (TWO.encode(), zstd(TWO.encode()), gzip.compress(TWO.encode())):
        done = subprocess.run([TUTTI, "import", "-f", "-o", "r", "-"], input=data, check=False)
        assert (done.returncode, Report().rows(SPANS)) == (0, TWO_SPANS)
    assert load(zstd(Path("r.tutti").read_bytes())).rows(SPANS) == TWO_SPANS
    assert ":a" in tutti("stats", "-f", "csv", "-", input=TWO).stdout


def test_random_values_read_as_python_reads_them():
    chance = random.Random(1)

    def text():
        return "".join(chance.choices('ab "\\/\n\t{}[],:é日😀\x1f', k=chance.randrange(40)))

    def value():
        return chance.choice(
            [
                text(),
                chance.randrange(-(2**63), 2**63),
                round(chance.uniform(0, 1e4), chance.randrange(9)),
                math.ldexp(chance.random(), chance.randrange(-300, 300)),
                None,
            ]
        )

    events = [
        event("X", i, text(), dur=1, args={text() + str(k): value() for k in range(4)})
        for i in range(4000)
    ]
    for style in (
        {"ensure_ascii": True, "indent": 1},
        {"ensure_ascii": False, "separators": (",", ":")},
    ):
        report = load(json.dumps(events, **style))
        assert report.column("SELECT name FROM spans ORDER BY ts") == [e["name"] for e in events]
        found = report.rows("SELECT ts / 1000, key, value FROM args JOIN spans ON id = event_id")
        assert set(found) == {(e["ts"], *pair) for e in events for pair in e["args"].items()}
        assert report.diagnostics() == {}


def test_random_times_round_as_decimal_does():
    chance = random.Random(2)
    texts = ["0.0005", "0.0015", "0.00250001", "1736408883688177.930", "15e-4", "1.5E+3", "0"]
    for _ in range(2000):
        fraction = "".join(chance.choices("0055599", k=chance.randrange(1, 8)))
        texts.append(f"{chance.randrange(10 ** chance.randrange(1, 16))}.{fraction}")
    events = ",".join(f'{{"ph":"X","ts":{i},"dur":{text}}}' for i, text in enumerate(texts))
    expected = [int((Decimal(text) * 1000).to_integral_value(ROUND_HALF_EVEN)) for text in texts]
    assert load(f"[{events}]").column("SELECT dur FROM spans ORDER BY ts") == expected


def test_shuffled_begins_and_ends_pair_up():
    chance = random.Random(3)
    events, spans = [], []
    for tid in (1, "main"):
        stack = []
        for ts in range(10_000):
            if stack and chance.random() < 0.5:
                spans.append(
                    (f"n{stack[-1] % 3}", stack[-1] * 1000, (ts - stack.pop()) * 1000, len(stack))
                )
                events.append({"ph": "E", "ts": ts, "pid": 1, "tid": tid})
            else:
                stack.append(ts)
                events.append(event("B", ts, f"n{ts % 3}", tid=tid))
        spans += [
            (f"n{ts % 3}", ts * 1000, (10_000 - ts) * 1000, depth) for depth, ts in enumerate(stack)
        ]
    events.append(event("i", 10_000))
    chance.shuffle(events)
    assert sorted(load(events).rows("SELECT name, ts, dur, depth FROM spans")) == sorted(spans)


def test_every_phase():
    report = load(
        [
            event("M", 0, "process_name", args={"name": "app"}),
            event("B", 0, "paired", args={"a": 1, "b": 1}),
            event("E", 9, "paired", args={"b": [2]}),
            event("E", 10, "stray"),
            event("X", 1, "sender", dur=2, bind_id="0x7", flow_out=True),
            event("X", 4, "receiver", dur=2, tid="worker", bind_id="0x7", flow_in=True),
            event("X", 8, "next", dur=1, tid="worker"),
            event("X", 7, "never ended", tid=3),
            event("s", 2, cat="c", id=1),
            event("t", 7.5, cat="c", id=1),
            event("f", 7.6, cat="c", id="0x1", tid="worker"),
            event("b", 1, "async", cat="c", id=5),
            event("n", 2, "step", cat="c", id=5),
            event("e", 6, "async", cat="c", id=5, tid=9),
            event("S", 2, "old async", id2={"global": "x"}),
            event("F", 3, "old async", id2={"global": "x"}, pid=2),
            event("C", 1, "heap", args={"used": 1.5, "free": 2}),
            event("P", 3, stack=["main", "work"]),
            *(event(phase, 3, phase) for phase in "iIRNODvVc()"),
            event("M", 0, "thread_name", args={"name": "boss"}),
        ]
    )
    assert report.rows(
        "SELECT name, ts / 1000, dur / 1000, unfinished FROM spans ORDER BY 2, 1"
    ) == [
        ("paired", 0, 9, 0),
        ("async", 1, 5, 0),
        ("sender", 1, 2, 0),
        ("old async", 2, 1, 0),
        ("receiver", 4, 2, 0),
        ("never ended", 7, 3, 1),
        ("next", 8, 1, 0),
    ]
    assert report.args("spans", "paired") == {"a": 1, "b": "[2]"}
    assert report.links("message") == [
        ("paired", "next"),
        ("sender", "paired"),
        ("sender", "receiver"),
    ]
    assert report.rows("SELECT name, value FROM counters JOIN tracks ON id = track_id") == [
        ("heap used", 1.5),
        ("heap free", 2),
    ]
    assert report.column("SELECT function FROM stacks") == ["main", "work"]
    assert report.value("SELECT count(*) FROM instants") == 12
    assert {"app", "boss", "worker"} <= set(report.column("SELECT name FROM tracks"))
    assert report.diagnostics() == {"unbalanced_end": 1, "unfinished": 1}


def test_the_ascend_simulators_instructions():
    core = {"pid": "core0.veccore0"}
    report = load(
        {
            "profilingType": "op",
            "traceEvents": [
                event(
                    "X",
                    1.001,
                    "MOV_OUT_TO_UB",
                    dur=0.25,
                    tid="MTE2",
                    args={"pc_addr": "0x10"},
                    **core,
                ),
                event("X", 1.3, "VADD", dur=0.004, tid="VECTOR", **core),
                event("s", 1.1, cat="MTE2ToVECTOR", id=1, tid="MTE2", **core),
                event("t", 1.3, cat="MTE2ToVECTOR", id=1, tid="VECTOR", **core),
            ],
        }
    )
    assert report.counts("instruction") == {"MOV_OUT_TO_UB": 1, "VADD": 1}
    assert report.column("SELECT name FROM tracks WHERE kind = 'thread'") == ["MTE2", "VECTOR"]
    assert (report.links("message"), report.diagnostics()) == ([("MOV_OUT_TO_UB", "VADD")], {})


def test_rocprofs_calls_copies_and_markers():
    def record(kind, operation, correlation, start, end, **more):
        times = {"start_timestamp": start, "end_timestamp": end, "thread_id": 8}
        return {
            "kind": kind,
            "operation": operation,
            "correlation_id": {"internal": correlation},
            **times,
            **more,
        }

    agents = {"src_agent_id": {"handle": 1}, "dst_agent_id": {"handle": 2}}
    results = {
        "metadata": {"pid": 7},
        "agents": [
            {"id": {"handle": 1}, "type": 1},
            {"id": {"handle": 2}, "type": 2, "gpu_index": 0, "product_name": "MI"},
        ],
        "strings": {
            "buffer_records": [
                {"operations": ["a", "hipMemcpy"]},
                {"operations": ["roctxMarkA", "roctxRangePushA"]},
            ],
            "marker_api": [{"key": 1, "value": "upload"}],
        },
        "buffer_records": {
            "hip_api": [record(0, 1, 2, 20, 50)],
            "marker_api": [record(1, 1, 1, 10, 60)],
            "memory_copy": [record(9, 0, 2, 30, 40, bytes=64, **agents)],
            "scratch_memory": [{}],
        },
    }
    report = load({"rocprofiler-sdk-tool": [results]})
    assert report.links("launch") == [("hipMemcpy", "memcpy Host-to-Device")]
    assert report.rows("SELECT name, ts, dur FROM projections") == [("upload", 30, 10)]
    assert report.rows("SELECT name, pid FROM tracks WHERE kind = 'device'") == [("MI", 7)]
    assert report.diagnostics() == {"records_not_imported": 1}


@pytest.mark.parametrize(
    "words",
    [
        ("opencl", "memory"),
        ("opencl", "dependencies"),
        ("nvtx", "attributes"),
        ("annotations", "basics"),
    ],
)
def test_a_recording_survives_export_and_import(words):
    before = profile(built(words[0]), words[1])
    after = load(before.export())
    for sql in (
        (
            "SELECT s.name, ts, dur, s.kind, source, iif(s.kind = 'cpu', 0, pid), device, stream "
            "FROM spans s JOIN tracks t ON t.id = track_id"
        ),
        "SELECT name, ts, key, value FROM args JOIN spans ON id = event_id",
        "SELECT name, ts, key, value FROM args JOIN instants ON id = event_id",
        "SELECT kind, from_ts, to_ts FROM links WHERE kind != 'sync'",
        "SELECT name, ts, value FROM counters JOIN tracks ON id = track_id",
        "SELECT name, ts, dur FROM projections",
    ):
        assert sorted(after.rows(sql), key=str) == sorted(before.rows(sql), key=str)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            '{"name": "x", "version": 1}',
            "no Chrome trace or rocprofv3 result; its keys are name, version",
        ),
        ('[{"a": 1}]', "it is JSON, but no Chrome trace"),
        ("[" * 100_000, "nests deeper than 256"),
        ('{"a":' * 100_000, "nests deeper than 256"),
        ('[{"ph":"X","args":[' + "0," * 5_000_000, "more values than 4000000"),
        (b"PERFILE2" + bytes(100), "run `perf script"),
        (b"PK\3\4" + bytes(100), "a zip archive"),
        ("<html>", "HTML or XML"),
        ("Dear diary,\n", "text in no format that Tutti reads"),
        (bytes(range(256)), "binary data in no format"),
        (b"\x1f\x8b\x08junk", "packing is damaged"),
    ],
    ids=itertools.count(),
)
def test_what_cannot_be_read_is_refused_by_name(content, cause):
    load(content)
    done = tutti("import", "trace", status=1)
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert os.listdir() == ["trace"]


def test_a_packed_bomb_and_an_endless_string_are_refused():
    load(zstd(b"[") + zstd(b" " * (1 << 20)) * 100_000)
    assert "unpacks to over 400 times" in tutti("stats", "trace", status=1).stderr
    endless = """(printf '[{"name":"'; yes xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx) | "$0" stats -"""
    assert "longer than 256 MiB" in run("sh", "-c", endless, TUTTI, status=1).stderr


def test_import_names_its_output_and_never_changes_its_input():
    source = Path("run.1.json.gz")
    source.write_bytes(gzip.compress(TWO.encode()))
    digest = hashlib.sha256(source.read_bytes()).digest()
    tutti("import", source)
    assert "already exists" in tutti("import", source, status=1).stderr
    assert "is the input" in tutti("import", "-f", "run.1.tutti", status=1).stderr
    assert Report("run.1.tutti").rows(SPANS) == TWO_SPANS
    assert hashlib.sha256(source.read_bytes()).digest() == digest


def test_importing_a_damaged_report_makes_its_recovery_last():
    whole = profile(built("annotations"), "basics")
    Path("cut").write_bytes(whole.path.read_bytes()[:-1])
    for source, repairs in (("cut", {"truncated": 1, "corrupt_bytes": 23}), (whole.path, {})):
        tutti("import", "-f", "-o", "copy", source)
        assert Report("copy.tutti").rows(SPANS) == whole.rows(SPANS)
        assert Report("copy.tutti").diagnostics() == repairs


@pytest.mark.parametrize("on_terminal", [True, False])
def test_slow_work_shows_progress_on_a_terminal_only(on_terminal):
    reading, writing = pty.openpty() if on_terminal else os.pipe()
    command = [TUTTI, "import", "-o", "r", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=writing) as importing:
        os.close(writing)
        importing.stdin.write(TWO[:-2].encode() + b" " * 300_000)
        importing.stdin.flush()
        time.sleep(1.2)
        importing.communicate(b"]")
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(reading, 4096):
            shown += chunk
    os.close(reading)
    assert (b"\rImporting" in shown, b"wrote r.tutti" in shown) == (on_terminal, True)


def test_a_nameless_end_at_another_begin_follows_the_files_order():
    def pair(name, start, end):
        return [event("B", start, name), event("E", end, "")]

    touching = load(pair("second", 20, 30) + pair("first", 10, 20))
    assert touching.rows(SPANS) == [("first", 10_000, 10_000), ("second", 20_000, 10_000)]
    begin, end = pair("outer", 10, 30)
    empty = load([begin, *pair("inner", 20, 20), end])
    assert empty.rows(SPANS) == [("outer", 10_000, 20_000), ("inner", 20_000, 0)]


def test_times_too_large_for_nanoseconds_keep_their_differences():
    start = 1712345678901234567
    report = load([event("X", start, "a", dur=2), event("X", f"{start + 3}.25", "b", dur=1)])
    assert report.rows(SPANS) == [("a", 0, 2000), ("b", 3250, 1000)]
    assert report.meta("origin_us") == start
    assert report.diagnostics()["time_rebased"] == 2


def test_overlapping_spans_return_from_an_export_to_their_thread_and_links():
    events = [event("X", 0, "a", dur=10), event("X", 2, "b", dur=10), event("X", 20, "c", dur=1)]
    flow = [event("s", 11, id=1), event("f", 20, id=1, bp="e")]
    flow += [event("s", 1, id=2), event("f", 20, id=2, bp="e")]
    tutti("export", "-o", "again.json", load(events + flow).path)
    again = Report("again.json")
    assert again.column("SELECT tid FROM tracks WHERE kind = 'thread'") == [1]
    causes = "SELECT name FROM links JOIN spans ON id = from_id ORDER BY 1"
    assert again.column(causes) == ["a", "b"]


@pytest.mark.parametrize("words", ["export -f -o trace -", "import -f -o trace.tutti -"])
def test_standard_input_is_not_overwritten(words):
    path = Path(words.split()[3])
    path.write_text(TWO)
    with path.open() as source:
        assert "it is the input" in tutti(*words.split(), stdin=source, status=1).stderr
    assert path.read_text() == TWO


def test_an_export_refuses_a_terminal_by_any_name_and_a_name_that_promises_packing():
    load(TWO)
    terminal, screen = pty.openpty()
    done = tutti("export", "-t", "perfetto", "-o", os.ttyname(screen), "trace", status=1)
    os.close(terminal)
    os.close(screen)
    assert "is a terminal" in done.stderr
    assert "not packed" in tutti("export", "-o", "x.json.gz", "trace", status=1).stderr


def test_a_windows_range_may_end_in_a_number():
    load([event("X", 0, "layer/0", dur=1), event("X", 5, "layer/1", dur=1)])
    tutti("stats", "--window-range", "layer/1", "-o", "./", "trace")
    assert re.findall("layer/.", Path("nvtx_sum.csv").read_text()) == ["layer/1"]

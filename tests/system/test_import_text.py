"""The importers of perf script text, folded stacks and rocprofv3's CSV."""

import csv
import io
import json
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import Report, installed, public_trace, run, tutti


def trace_of(text):
    Path("trace").write_bytes(text.encode())
    return Report("trace")


def folded(report):
    lines = tutti("export", "-t", "folded", "-o", "-", report.path).stdout.split("\n")[:-1]
    return {stack: float(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def repairs(report):
    return {name: n for name, n in report.diagnostics().items() if name != "launch_missing"}


@pytest.mark.parametrize("name", ["simple", "simple-crlf", "recursion"])
def test_public_folded_stacks(name):
    path = public_trace(f"speedscope/stackcollapse/{name}.txt")
    expected = Counter()
    for stack, count in map(str.split, path.read_text().splitlines()):
        expected[stack] += int(count)
    assert folded(Report(path)) == expected
    assert Report(path).rows("SELECT DISTINCT ts, source FROM samples") == [(None, "cpu")]


@pytest.mark.parametrize("seed", range(8))
def test_folded_stacks_come_back_the_same(seed):
    rng = random.Random(seed)
    parts = ["main", "a b", "7", "<T, 3>", "(x.py:12)", "_[k]", "é", "核", '"', "\\", "=1", "[a]"]
    names = ["".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(12)]
    lines = [
        (";".join(rng.choices(names, k=rng.randint(1, 2 + seed))), rng.choice([0, 1, 0.25, 10**12]))
        for _ in range(300)
    ]
    expected = Counter()
    for stack, count in lines:
        expected[stack] += count
    text = rng.choice(["\n", "\r\n"]).join(f"{stack} {count}" for stack, count in lines)
    assert folded(trace_of(text)) == dict(expected)


def test_faults_in_folded_stacks_are_counted():
    deep = ";".join(["f"] * 70_000)
    report = trace_of(f"# a remark\na;b 1\nno count\n\na;c 2\n{deep};leaf 4\na;")
    assert repairs(report) == dict.fromkeys(
        ["comment_line", "unusable_line", "stack_truncated", "input_cut_short"], 1
    )
    assert folded(report) == {"a;b": 1, "a;c": 2, "[truncated];" + "f;" * 65_535 + "leaf": 4}


def test_prose_is_not_taken_for_stacks():
    report = trace_of("Chapter 1\nIt was a dark night.\n")
    assert "no format" in tutti("stats", report.path, status=1).stderr


@pytest.mark.parametrize("name", ["forks", "simple-with-header"])
def test_public_perf_scripts(name):
    path = public_trace(f"speedscope/linux-perf/{name}.linux-perf.txt")
    pattern = r" (\d+) (?:\[\d+\] )?(\d+)\.(\d{6}): +(\d+) cpu-clock: \n(?:\t *(\w+) )?"
    expected = [
        (int(tid), int(seconds + micros) * 1000, int(period), int(leaf or "0", 16))
        for tid, seconds, micros, period, leaf in re.findall(pattern, path.read_text())
    ]
    report = Report(path)
    origin = report.meta("origin")
    rows = report.rows(
        "SELECT tid, ts, weight, ifnull(address, 0) FROM samples"
        " JOIN tracks t ON t.id = track_id LEFT JOIN stacks s ON s.id = stack_id"
    )
    found = [(tid, origin + ts, weight, address % 2**64) for tid, ts, weight, address in rows]
    assert len(expected) > 100 and sorted(found) == sorted(expected)
    assert repairs(report) == {}


SCRIPT = """\
# hostname : box
Web Content 2 40/41 [003] 7.000000001:       1000 cycles:u:
\t            116a inner+0x21
  s.c:3 (inlined)
\t            116a ns::f(int, void (*)(int))+0x21 (/opt/my app (deleted))
  s.c:4
\t            1080 [unknown] (/lib/libc.so.6)
  libc.so.6[1080]

             cc1 40/40 [000] 7.000000002: PERF_RECORD_LOST lost 12
             cc1 40/40 [000] 7.000000003: sched:sched_switch: prev_comm=cc1 prev_pid=40
what is this
             cc1 40/40 [000] 7.000000004:     250000 cpu-clock:      561ca56c5163 spin+0x1a (/s)
             cc1 40/40 [000] 7.000000005:     250000 cpu-clock:
\t            116a leaf+0x1 (/s)
\t            11"""


def test_every_kind_of_perf_line():
    report = trace_of(SCRIPT)
    assert report.rows(
        "SELECT p.name, t.pid, t.tid, t.name, ts, weight, s.unit FROM samples s"
        " JOIN tracks t ON t.id = track_id JOIN tracks p ON p.id = t.parent_id ORDER BY ts"
    ) == [
        ("Web Content 2", 40, 41, "cycles:u", 7_000_000_001, 1000, "cycles"),
        ("cc1", 40, 40, "sched:sched_switch", 7_000_000_003, 1, "sched:sched_switch samples"),
        ("cc1", 40, 40, "cpu-clock", 7_000_000_004, 250_000, "ns"),
        ("cc1", 40, 40, "cpu-clock", 7_000_000_005, 250_000, "ns"),
    ]
    assert report.rows("SELECT function, module, file, line FROM stacks WHERE id <= 3") == [
        (None, "/lib/libc.so.6", None, None),
        ("ns::f(int, void (*)(int))", "/opt/my app (deleted)", "s.c", 4),
        ("inner", "/opt/my app (deleted)", "s.c", 3),
    ]
    assert folded(report) == {
        "[cpu: cycles];[libc.so.6];ns::f(int, void (*)(int));inner": 1000,
        "[cpu: sched:sched_switch samples];[unknown]": 1,
        "[cpu: ns];spin": 250_000,
        "[cpu: ns];[truncated];leaf": 250_000,
    }
    once = ["unusable_line", "event_details", "input_cut_short", "stack_truncated"]
    assert repairs(report) == {"perf_lost": 12, **dict.fromkeys(once, 1)}
    assert report.meta("host") == "box"


SPINNER = """
#include <sys/prctl.h>
#include <time.h>
void spin(void) { for (volatile int i = 0; i < 1000000; i++) continue; }
int main(void) { prctl(PR_SET_NAME, "my prog 12"); while (clock() < 50000) spin(); }
"""


@pytest.mark.full
@pytest.mark.parametrize("recording", ["-g", "--call-graph=dwarf", "--sample-cpu"])
def test_real_perf_agrees_with_its_own_report(recording):
    perf = installed("perf")
    run("cc", "-g", "-fno-omit-frame-pointer", "-xc", "-ospinner", "-", input=SPINNER)
    record = [perf, "record", "-N", "-F500", "-ecpu-clock:u", "-operf.data", recording, "./spinner"]
    if subprocess.run(record, capture_output=True).returncode:
        pytest.skip("perf may not record here")
    summary = run(perf, "report", "-iperf.data", "--no-children", "-gnone", "-Fperiod,sym").stdout
    total = int(re.search(r"Event count \(approx.\): (\d+)", summary)[1])
    in_spin = int(re.search(r"(\d+) +\[\.\] spin\b", summary)[1])

    for options in ["--header", "-F+pid,+srcline", "-F-time", "--show-task-events"]:
        report = trace_of(run(perf, "script", "-iperf.data", options).stdout)
        stacks = folded(report)
        assert sum(stacks.values()) == total
        assert sum(n for stack, n in stacks.items() if stack.split(";")[-1] == "spin") == in_spin
        assert report.column("SELECT name FROM tracks WHERE kind = 'thread'") == ["my prog 12"]
        assert set(repairs(report)) <= {"perf_record"}


def test_rocprof_kernels_match_the_truth():
    name = "rocprofv3-docs/kernel_trace.csv"
    truth = json.loads(public_trace("truth.json").read_text())["files"][name]
    names, counts, totals = zip(
        *Report(public_trace(name)).rows(
            "SELECT name, count(*), sum(dur) FROM spans WHERE kind = 'kernel'"
            " GROUP BY 1 ORDER BY 3 DESC"
        ),
        strict=True,
    )
    assert (sum(counts), sum(totals)) == (truth["kernel_count"], truth["kernel_total_ns"])
    assert len(names) == truth["kernel_names"]
    assert {"name": names[0], "count": counts[0], "total_ns": totals[0]} == truth["top_kernel"]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("hip_runtime", {"api": 8}),
        ("hsa_api", {"api": 10}),
        ("memory_copy", {"memcpy": 2}),
        ("marker_api", {"range": 3, "mark": 2}),
    ],
)
def test_rocprof_tables_keep_every_time(name, kinds):
    path = public_trace(f"rocprofv3-docs/{name}_trace.csv")
    rows = csv.DictReader(path.read_text().splitlines())
    report = Report(path)
    origin = report.meta("origin")
    events = report.rows(
        "SELECT ts, dur, kind FROM spans UNION ALL SELECT ts, 0, kind FROM instants"
    )
    assert sorted((origin + ts, origin + ts + dur) for ts, dur, _ in events) == sorted(
        (int(row["Start_Timestamp"]), int(row["End_Timestamp"])) for row in rows
    )
    assert Counter(kind for *_, kind in events) == kinds


def test_rocprof_summaries_are_refused():
    path = public_trace("rocprofv3-docs/hip_api_stats.csv")
    assert "summary, which holds no events" in tutti("stats", path, status=1).stderr


JOINED = """\
"Kind","Agent_Id","Queue_Id","Stream_Id","Kernel_Name","Correlation_Id","Start_Timestamp",\
"End_Timestamp","Lds_Block_Size","VGPR_Count","Workgroup_Size_X","Grid_Size_X"
"KERNEL_DISPATCH","Agent 2",1,5,"scale(float*, int)",7,300,400,512,16,64,1000
"Kind","Direction","Source_Agent_Id","Destination_Agent_Id","Correlation_Id","Start_Timestamp",\
"End_Timestamp"
"MEMORY_COPY","MEMORY_COPY_DEVICE_TO_HOST","Agent 2","Agent 0",8,500,600
"Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"
"HIP_RUNTIME_API","hipLaunchKernel",9,10,7,100,200
"HIP_RUNTIME_API","hipMemcpy",9,10,8,210,700
"""


def test_joined_rocprof_tables_are_linked():
    report = trace_of(JOINED)
    assert report.links("launch") == [
        ("hipLaunchKernel", "scale(float*, int)"),
        ("hipMemcpy", "memcpy Device-to-Host"),
    ]
    assert report.rows(
        "SELECT source, device, stream FROM spans JOIN tracks t ON t.id = track_id"
        " WHERE device ORDER BY ts"
    ) == [("hip", 2, 5), ("hip", 2, 0)]
    assert report.args("spans", "scale(float*, int)") == {
        "global_x": 1000,
        "block_x": 64,
        "grid_x": 16,
        "registers": 16,
        "static_shared_memory": 512,
        "queue": 1,
        "correlation": 7,
    }
    assert report.diagnostics() == {}


HEADER = ["Domain", "Function", "Process_Id", "Thread_Id", "Start_Timestamp", "End_Timestamp"]
START = 8_819_330_200_067_564
CALLS = [('a;b, "c"\nd', START, START + 1234), ("hipFree", START + 2000, START + 9000)]


def sheet(separator=",", spell=str, above="", below="", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **dialect)
    writer.writerow([*HEADER, ""])
    for name, *times in CALLS:
        writer.writerows([["HIP_RUNTIME_API", name, *map(spell, [1234, 1235, *times])], [""] * 7])
    return above + text.getvalue() + below


def grouped(mark, decimals=""):
    return lambda number: f"{number:,}".replace(",", mark) + decimals


@pytest.mark.parametrize(
    ("text", "counted"),
    [
        (sheet(quoting=csv.QUOTE_ALL), {}),
        (sheet("\t", lineterminator="\n"), {}),
        (sheet(";", above="sep=;\r\n"), {"title_row": 1}),
        (sheet(above='Timestamps of "run 1",,\n,,\n\n'), {"title_row": 1}),
        (sheet(spell=grouped(",")), {"number_reformatted": 8}),
        (sheet(";", spell=grouped(".", ",00")), {"number_reformatted": 8}),
        (sheet(";", spell=grouped("\u202f")), {"number_reformatted": 8}),
        (sheet(spell='="{}"'.format), {"number_reformatted": 8}),
        (sheet(below=f"Total,,,,{2 * START},{2 * START + 9}\n"), {"unusable_event": 1}),
        (sheet(below=f"HIP_RUNTIME_API,f,1,1,{START},88193"), {"input_cut_short": 1}),
    ],
    ids=range(10),
)
def test_csv_saved_by_a_spreadsheet(text, counted):
    report = trace_of(text)
    assert report.rows(
        "SELECT s.name, ts, dur, pid, tid FROM spans s JOIN tracks t ON t.id = track_id ORDER BY ts"
    ) == [(name, start - START, end - start, 1234, 1235) for name, start, end in CALLS]
    assert repairs(report) == counted


@pytest.mark.parametrize("point", ".,")
def test_rounded_times_are_a_loss(point):
    report = trace_of(sheet(";", spell=lambda number: f"{number:G}".replace(".", point)))
    assert report.meta("origin") == 8_819_330_000_000_000
    assert report.rows("SELECT severity, name, count FROM diagnostics") == [
        ("loss", "number_rounded", 4)
    ]


def test_folded_stacks_may_begin_like_a_tag():
    report = trace_of("<module> (a.py:1);f (a.py:2) 3\n")
    assert folded(report) == {"<module> (a.py:1);f (a.py:2)": 3}
    assert "f (a.py:2)" in tutti("stats", report.path).stdout


def test_fields_after_a_call_chain_are_no_samples():
    sample = "bash 7  1.00000{}: 2000 cpu-clock: \n\t  180a3 main+0x3 (/bin/bash)\n ilen: 3\n"
    report = trace_of(sample.format(1) + sample.format(2))
    assert report.value("SELECT count(*) FROM samples") == 2
    assert repairs(report) == {"event_details": 2}

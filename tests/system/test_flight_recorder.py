"""A window that is held for ever, and written when something happens."""

import os
import signal
from pathlib import Path

import pytest
from capturing import files, ranges_in, session
from support import RANGES, Report, built, profile, wait_until


def marks(report):
    return report.column("SELECT name FROM instants WHERE kind = 'mark' ORDER BY ts")


def test_a_slow_step_is_caught_with_what_follows():
    options = ["--keep-last", "30s", "--keep-after", "30s", "--trigger", "other>1ms,st*p > 900ms"]
    report = profile(*options, built("steps"), 20000, 1, 12345, 1000)
    sql = f"""SELECT name FROM {RANGES} WHERE name LIKE 'batch%' AND ts >
              (SELECT ts FROM {RANGES} WHERE name = 'step' ORDER BY dur DESC) ORDER BY ts"""
    assert report.column(sql) == [f"batch {n}" for n in range(12345, 20000)]
    assert files() == ["r.tutti"] and report.meta("capture_reason").startswith("step took 1")


def test_a_snapshot_holds_only_the_window_after_much_is_forgotten():
    with session("--keep-last", "500ms", "-s", "none") as running:
        (spool,) = Path().glob("r.*.spool")
        running.tell("push outer", "start request", "count 7", "mark old", "named 300000")
        sizes = []

        def has_shrunk():
            sizes.append(spool.stat().st_size)
            return sizes[-1] < max(sizes) / 20

        wait_until(has_shrunk)
        assert Report(spool).counts() == {"outer": 1, "request": 1}
        running.tell("named 3", "mark new")
        running.order("start")
        running.tell("named 3", "mark new")
        captured, snapshot = running.report_of("stop"), running.report_of("snapshot")
        running.finish()
    assert files() == ["r.2.tutti", "r.tutti"] and "old" not in marks(snapshot)
    assert snapshot.meta("duration") == 500_000_000 and snapshot.diagnostics() == {}
    assert sorted(ranges_in(captured)) == [
        *[(f"name {n}", 1, 0) for n in (1, 2, 3)],
        ("outer", 0, 1),
        ("request", 0, 1),
    ]
    counter = "counters JOIN tracks ON id = track_id WHERE name = 'count'"
    assert snapshot.rows(f"SELECT ts, value FROM {counter}") == [(0, 7)]


def test_a_step_that_hangs_fires_before_it_leaves_the_window():
    with session("--keep-last", "400ms", "--trigger", "step>50ms") as running:
        running.tell("push step")
        running.await_reports(1)
        running.tell("pop")
        report = running.finish()
    assert files() == ["r.tutti"] and "had not ended" in report.meta("capture_reason")
    assert ranges_in(report) == [("step", 0, 1)]


def test_a_crash_writes_the_window():
    with session("--keep-last", "1m", "--trigger", "step>1h") as running:
        running.tell("mark before", "push dying")
        os.kill(running.pid, signal.SIGSEGV)
        report = running.finish(128 + signal.SIGSEGV)
    assert marks(report) == ["before"] and "signal 11" in report.meta("capture_reason")
    assert report.rows(f"SELECT name, unfinished FROM {RANGES}") == [("dying", 1)]


def test_a_failure_is_written_whole_while_children_linger():
    script = 'exec 3<&0; "$0" <&3 & read go <go; echo mark last | "$0" >/dev/null; exit 3'
    os.mkfifo("go")
    options = ["-s", "none", "--keep-last", "1s", "--linger", "1h"]
    with session(*options, program=["sh", "-c", script, built("puppet")]) as running:
        Path("go").write_text("\n")
        running.await_reports(1)
        report = running.finish(3)
    assert marks(report) == ["last"] and files() == ["go", "r.tutti"]


@pytest.mark.parametrize(
    ("options", "status", "written"),
    [([], 0, True), (["--trigger", "step>1s"], 0, False), (["--trigger", "step>1s"], 3, True)],
)
def test_the_end_writes_the_window_if_it_is_bad_or_all_there_is(options, status, written):
    report = profile("--keep-last", "1s", *options, "sh", "-c", f"exit {status}", status=status)
    assert files() == ["r.tutti"] * written
    assert ("no --trigger ever fired" in report.stderr) == bool(options)


def test_a_program_that_is_always_slow_does_not_fill_the_disk():
    options = ["-s", "none", "--keep-last", "1m", "--keep-after", "0", "--trigger", "step>1us"]
    assert "--keep-going" in profile(*options, built("steps"), 12, 100).stderr
    assert len(files()) == 10

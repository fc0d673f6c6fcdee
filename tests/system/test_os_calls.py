"""Calls to the C library, and who ended each wait."""

import errno
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import TUTTI, Report, built, needs_perf, profile, tutti, wait_until

MS = 1_000_000


def record(case, *options, **more):
    return profile(*options, built("waits"), case, **more)


def wakeups(report):
    """Those of the first thread: the wait, what ended it, and in which thread."""
    return report.rows(
        "SELECT wait.name, cause.name, waker.name FROM links l "
        "JOIN spans wait ON wait.id = to_id JOIN tracks own ON own.id = wait.track_id "
        "JOIN instants cause ON cause.id = from_id JOIN tracks row ON row.id = cause.track_id "
        "JOIN tracks waker ON waker.id = row.parent_id "
        f"WHERE l.kind = 'wakeup' AND own.tid = {report.meta('pid')} AND wait.dur > {10 * MS} "
        "AND from_ts BETWEEN wait.ts AND to_ts AND to_ts = wait.ts + wait.dur ORDER BY wait.ts"
    )


@pytest.mark.parametrize(
    ("case", "wait", "cause"),
    [
        ("mutex", "pthread_mutex_lock", "pthread_mutex_unlock"),
        ("rwlock", "pthread_rwlock_rdlock", "pthread_rwlock_unlock"),
        ("condition", "pthread_cond_wait", "pthread_cond_signal"),
        ("semaphore", "sem_wait", "sem_post"),
        ("barrier", "pthread_barrier_wait", "pthread_barrier_wait"),
        ("join", "pthread_join", "pthread_exit"),
        ("child", "wait", "exit"),
        ("pipe", "read", "write"),
        ("polled_pipe", "poll", "write"),
        ("full_pipe", "write", "read"),
    ],
)
def test_a_wait_is_linked_to_what_ended_it(sampler, case, wait, cause):
    assert wakeups(record(case, before=sampler))[0] == (wait, cause, "waker")


def test_a_timeout_has_no_cause():
    report = record("timeout")
    assert [wait for wait, _, _ in wakeups(report)] == ["pthread_join"]
    assert report.args("spans", "pthread_cond_timedwait")["error"] == errno.ETIMEDOUT


def test_lock_sum_names_the_lock_and_the_caller():
    report = record("mutex")
    (row,) = report.stats("lock_sum")
    assert (row["Address"], row["Caller"]) == (report.stdout.strip(), "take_the_mutex")
    assert row["Waits"] == 1 and row["Total Time (ns)"] > 10 * MS


def test_stacks_have_a_threshold_and_a_depth(sampler):
    def stack(*options):
        return record("mutex", *options, before=sampler).stacks_of("spans", "pthread_mutex_lock")[0]

    whole = stack()
    assert whole[0] == "_start" and whole[-3:] == ("main", "case_mutex", "take_the_mutex")
    assert stack("--osrt-backtrace-depth", 2) == ("[truncated]", *whole[-2:])
    assert stack("--osrt-backtrace-threshold", "1m") == ()
    assert stack("--osrt-backtrace-threshold", "none") == ()


def test_a_call_that_never_returned_is_shown_with_its_stack(sampler):
    report = record("deadlock", status=128 + 14, before=sampler)
    ((name, dur),) = report.rows("SELECT name, dur FROM spans WHERE kind = 'os' AND unfinished")
    assert name == "pthread_mutex_lock" and dur > 900 * MS
    assert {"main", "take_the_mutex"} <= set(report.stacks_of("spans", name)[0])


@pytest.mark.parametrize("threshold", ["0", "1000", "1m"])
def test_calls_under_the_threshold_are_counted(threshold):
    report = record("counted", "--osrt-threshold", threshold)
    brief = {row["Name"]: row["Num Calls"] for row in report.stats("osrt_brief_sum")}
    stored = report.counts("os").get("write", 0)
    assert stored + brief.get("write", 0) == brief["pthread_mutex_lock"] == 50_000
    assert stored == {"0": 50_000, "1m": 0}.get(threshold, stored)
    shortest = report.value("SELECT min(dur) FROM spans WHERE kind = 'os'")
    assert threshold != "1000" or shortest is None or shortest >= 1000


def test_files_and_sockets():
    report = record("files", "--osrt-threshold", 0, umask=0o022)
    assert report.args("spans", "pread") == {"fd": int(report.stdout), "bytes": 1000}
    assert report.args("spans", "recv")["bytes"] == 70
    assert report.args("spans", "open") == {"error": errno.ENOENT}
    assert stat.S_IMODE(Path("made").stat().st_mode) == 0o640
    calls = {row["Name"]: row["Num Calls"] for row in report.stats("osrt_sum")}
    assert calls == {"open": 2, "pwrite": 1, "pread": 1, "fsync": 1, "send": 1, "recv": 1}
    assert "fsync" in tutti("stats", report.path).stdout


def test_nothing_is_traced_without_the_source():
    report = record("mutex", "-t", "nvtx", "-s", "none")
    assert report.value("SELECT count(*) FROM spans") == 0


def test_a_call_ends_with_its_process_however_late_the_recorder_looks():
    needs_perf()
    child = "import os, signal; print(os.getpid(), flush=True); signal.pause()"
    command = [TUTTI, "profile", "-q", "-o", "r", sys.executable, "-c", child]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
        pid = int(recorder.stdout.readline())
        wait_until(lambda: ") S " in Path(f"/proc/{pid}/stat").read_text())
        time.sleep(0.1)
        recorder.send_signal(signal.SIGSTOP)
        os.kill(pid, signal.SIGKILL)
        time.sleep(0.3)
        recorder.send_signal(signal.SIGCONT)
    ends = dict(Report().rows("SELECT kind, max(ts + dur) FROM spans GROUP BY 1"))
    assert ends["os"] == ends["thread_state"]


def test_calls_that_fail_in_other_ways_have_their_errors():
    script = """import ctypes; libc = ctypes.CDLL(None)
libc.fopen(b'absent/file', b'r'); libc.clock_nanosleep(999, 0, bytes(16), None)"""
    report = profile("--osrt-threshold", 0, sys.executable, "-c", script)
    assert report.args("spans", "fopen")["error"] == errno.ENOENT
    assert report.args("spans", "clock_nanosleep") == {"error": errno.EINVAL}

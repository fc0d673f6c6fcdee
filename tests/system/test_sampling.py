"""CPU samples and scheduling, by perf and by timers."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support import (
    NOBODY,
    ROOT,
    TUTTI,
    Report,
    built,
    needs_perf,
    needs_root,
    profile,
    run,
    tutti,
    wait_until,
)

MS = 1_000_000
AS_ANY_USER = NOBODY if os.geteuid() == 0 else []
UNDER_THREAD = "tracks row ON row.id = track_id JOIN tracks thread ON thread.id = row.parent_id"


def turns_for(seconds):
    """At least so many seconds, since too few samples would make the shares vary."""
    trials = (run(built("stacks"), 50).stdout for _ in range(4))
    return int(seconds * 1e9 / min(float(text.split()[1].split("=")[1]) for text in trials))


def cpu_time(report):
    figures = dict(word.split("=") for word in report.stdout.split())
    return float(figures["cpu_ns_per_op"]) * int(figures["ops"])


def assert_true_to_the_program(report, descend):
    assert report.share(lambda stack: "main" in stack and "[truncated]" not in stack) >= 0.99
    assert report.share(lambda stack: stack.count(descend) == 31) >= 0.99
    assert report.share(lambda stack: "hot" in stack) == pytest.approx(0.75, abs=0.03)
    assert report.value("SELECT sum(weight) FROM samples") == pytest.approx(
        cpu_time(report), rel=0.1
    )


@pytest.mark.parametrize(("size", "descend"), [(64, "descend"), (1024, "descend_big")])
def test_whole_stacks_without_frame_pointers(size, descend):
    needs_perf()
    report = profile(built("stacks"), turns_for(3), 30, size)
    assert_true_to_the_program(report, descend)
    top = report.stats("cpu_sum")[0]
    assert (top["Function"], top["Module"]) == ("hot", "stacks")
    assert top["Total (%)"] == pytest.approx(75, abs=3)


def test_whole_stacks_without_root(public):
    needs_perf()
    words = ["bin/tutti", "profile", "-o", "r", "bin/stacks", turns_for(3), 30, 1024]
    report = Report(public / "r.tutti", run(*AS_ANY_USER, *words, cwd=public))
    assert_true_to_the_program(report, "descend_big")


def test_whole_stacks_where_perf_is_denied(public):
    words = ["bin/without_perf", "bin/tutti", "profile", "-o", "r", "bin/stacks"]
    done = run(*AS_ANY_USER, *words, turns_for(12), 30, 1024, cwd=public)
    report = Report(public / "r.tutti", done)
    assert_true_to_the_program(report, "descend_big")
    assert "perf is denied" in report.stderr and "[perf_denied" in report.stderr
    rate = report.value("SELECT count(*) FROM samples") / cpu_time(report) * 1e9
    assert report.meta("sample_rate") == pytest.approx(rate, rel=0.1)
    assert f"{report.meta('sample_rate')} samples for each second" in report.stderr


def test_timers_interrupt_no_wait():
    report = profile(built("awkward"), "uninterrupted", before=[built("without_perf")])
    assert report.stdout == "0\n" and report.value("SELECT count(*) FROM samples") > 0


@pytest.mark.parametrize("frequency", [100, 4000])
def test_the_frequency(frequency):
    needs_perf()
    report = profile("--sample-frequency", frequency, "-b", "none", built("stacks"), turns_for(1))
    count = report.value("SELECT count(*) FROM samples")
    assert count == pytest.approx(cpu_time(report) / 1e9 * frequency, rel=0.15)
    assert report.share(lambda stack: stack in (("hot",), ("cold",))) > 0.9


def test_a_period_in_cycles():
    needs_perf()
    reports = (
        profile("--sample-period", n, built("stacks"), turns_for(0.5)) for n in (10**6, 10**7)
    )
    short, long = (r.value("SELECT count(*) FROM samples") / cpu_time(r) for r in reports)
    assert short / long == pytest.approx(10, rel=0.25)
    assert 0.5 < short * 10**6 < 7  # gigahertz


def test_a_cut_stack_keeps_its_leaf_and_is_marked(sampler):
    report = profile("--sample-backtrace-depth", 3, built("stacks"), turns_for(0.3), before=sampler)
    assert report.share(lambda stack: stack == ("[truncated]", "descend", "descend", "hot")) > 0.5
    too_deep = profile(built("stacks"), turns_for(0.3), 100, 1024, before=sampler)
    assert too_deep.share(lambda stack: stack[0] == "[truncated]" and len(stack) > 55) > 0.9


def test_frame_pointers():
    needs_perf()
    source = Path(__file__).parents[2] / "bench/workloads/stacks.c"
    run("gcc", "-O0", "-fno-omit-frame-pointer", source)
    report = profile("-b", "fp", "./a.out", 200, 100, 1024)
    assert report.share(lambda stack: "main" in stack and stack.count("descend_big") == 101) > 0.9


def test_little_lockable_memory_shrinks_the_buffers(public):
    needs_perf()
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))}
    words = ["bin/tutti", "profile", "-o", "r", "bin/stacks", turns_for(0.3)]
    run(*AS_ANY_USER, *words, cwd=public, **limit)
    assert Report(public / "r.tutti").share(lambda stack: "main" in stack) > 0.9


def test_lost_samples_are_counted():
    needs_perf()
    script = f"read go; '{built('stacks')}' {turns_for(1)}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [TUTTI, "profile", "-o", "r", "-t", "none", "sh", "-c", f"echo; {script}"]
    with subprocess.Popen(command, text=True, **pipes) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.write("\n")
        recorder.stdin.flush()
        report = Report()
        report.stdout = recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        assert "[samples_lost" in recorder.communicate(timeout=60)[1]
    lost = report.value("SELECT sum(count) FROM diagnostics WHERE name = 'samples_lost'")
    kept = report.value("SELECT count(*) FROM samples")
    assert kept < 0.9 * cpu_time(report) / MS < kept + lost


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--sample-frequency", "0"], "from 1 to 20000"),
        (["--sample-frequency", "1e3"], "from 1 to 20000"),
        (["--sample-period", "5"], "from 100000 to 2000000000"),
        (["--sample-period", "1000000", "--sample-frequency", "10"], "not both"),
        (["--sample-backtrace-depth", "0"], "from 1 to 16000"),
        (["--osrt-backtrace-depth", "99999999999999999999"], "from 1 to 16000"),
        (["--gpu-backtrace-depth", "-1"], "from 1 to 16000"),
        (["--host-memory-sampling-frequency", "1001"], "from 1 to 1000"),
        (["--osrt-threshold", "soon"], "a time such as 80us"),
        (["--gpu-backtrace", "some:5"], "all, all:TIME or none"),
        (["--debug-symbols", "/no/such"], "'/no/such' is none"),
        (["-s", "everything"], "process-tree"),
        (["--pid", "1"], "not both"),
    ],
)
def test_wrong_options(words, cause):
    assert cause in tutti("profile", *words, "true", status=2).stderr
    assert not list(Path().iterdir())


def test_denied_system_wide_capture_names_the_cure():
    words = [TUTTI, "profile", "-s", "system-wide", "touch", "ran"]
    message = run(built("without_perf"), *words, status=1).stderr
    assert "cannot sample the whole system" in message and "PERFMON" in message
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
        assert "kernel.perf_event_paranoid at 0 or less" in message
    assert not list(Path().iterdir())


def test_states_and_cpu_rows():
    needs_perf()
    report = profile(built("waits"), "states")
    pid, cpu = report.meta("pid"), f"CPU {int(report.stdout)}"
    threads = {row["TID"]: row for row in report.stats("thread_state_sum")}
    assert len(threads) == 2
    for row in threads.values():
        assert 195 * MS < row["Running (ns)"] < 300 * MS and row["Unscheduled (ns)"] > 100 * MS
    assert threads[pid]["In OS Call (ns)"] >= 99 * MS and threads[pid]["Waiting (ns)"] >= 49 * MS

    def spans(kind, where):
        return report.rows(
            f"SELECT ts, ts + dur FROM spans s JOIN {UNDER_THREAD} WHERE s.kind = '{kind}' "
            f"AND {where} ORDER BY ts"
        )

    states = spans("thread_state", f"thread.tid = {pid}")
    assert all(a[1] == b[0] for a, b in zip(states, states[1:], strict=False))
    runs = spans("cpu", f"row.name = '{cpu}'")
    assert all(a[1] <= b[0] for a, b in zip(runs, runs[1:], strict=False))
    assert sum(end - ts for ts, end in runs) > 390 * MS
    assert spans("core", f"thread.tid = {pid} AND s.name = '{cpu}'")
    counters = "SELECT name, max(value) FROM counters JOIN tracks ON id = track_id GROUP BY 1"
    peaks = dict(report.rows(counters))
    assert 0 < peaks["CPU use"] <= 100 and 0 < peaks["Total CPU use"] <= 100


@pytest.mark.parametrize("denied", [False, True])
def test_states_are_estimated_from_os_calls(denied):
    before, words = ([built("without_perf")], []) if denied else ([], ["-s", "none"])
    report = profile(*words, built("waits"), "states", before=before)
    assert set(report.counts("thread_state")) == {"Possibly running", "Possibly waiting"}
    (first,) = (row for row in report.stats("thread_state_sum") if row["TID"] == row["PID"])
    assert first["From"] == "OS calls" and first["Unscheduled (ns)"] is None
    assert first["Running (ns)"] > 250 * MS and first["Waiting (ns)"] >= 100 * MS


def test_page_faults(sampler):
    report = profile(built("awkward"), "swell", 200, before=sampler)
    rates = report.rows(
        "SELECT ts, value FROM counters JOIN tracks ON id = track_id WHERE name = 'Page faults'"
    )
    faults = sum(a[1] * (b[0] - a[0]) / 1e9 for a, b in zip(rates, rates[1:], strict=False))
    assert faults == pytest.approx(200e6 / resource.getpagesize(), rel=0.1)


def test_a_static_program_is_sampled_too():
    needs_perf()
    run("gcc", "-O2", "-static", Path(__file__).parents[2] / "bench/workloads/stacks.c")
    assert profile("./a.out", turns_for(0.3)).share(lambda stack: "main" in stack) > 0.9


@pytest.fixture
def running():
    with subprocess.Popen([built("stacks"), "100000000", "30", "1024"]) as process:
        yield process
        process.kill()


@pytest.mark.parametrize("ending", ["duration", "signal", "exit"])
def test_attaching_and_detaching(running, ending):
    needs_perf()
    command = [TUTTI, "profile", "-o", "r", "--pid", str(running.pid), "--host-memory-sampling"]
    command += ["--duration", "600ms"] if ending == "duration" else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        assert "attached" in recorder.stderr.readline()
        wait_until(lambda: Report().value("SELECT count(*) FROM samples") > 20)
        if ending != "duration":
            (recorder if ending == "signal" else running).terminate()
        assert recorder.wait(60) == 0
    report = Report()
    assert report.share(lambda stack: "main" in stack) > 0.95
    assert report.meta("command").endswith("stacks 100000000 30 1024")
    assert {"Resident size", "State"} <= set(report.column("SELECT name FROM tracks"))
    assert (running.poll() is None) == (ending != "exit")


def test_attaching_to_what_cannot_be_watched(running, public):
    assert "no such process" in tutti("profile", "--pid", 2**31 - 1, status=1).stderr
    words = ["bin/tutti", "profile", "--pid", running.pid]
    assert "perf is denied" in run("bin/without_perf", *words, status=1, cwd=public).stderr
    needs_root()
    needs_perf()
    assert "another user's" in run(*NOBODY, *words, status=1, cwd=public).stderr
    assert not list(public.glob("*.tutti"))


def test_attaching_once_the_first_thread_has_ended():
    needs_perf()
    with subprocess.Popen([built("awkward"), "headless"], stdout=subprocess.PIPE) as program:
        try:
            tid = int(program.stdout.readline())
            wait_until(lambda: ") Z " in Path(f"/proc/{program.pid}/stat").read_text())
            assert "that is a thread" in tutti("profile", "--pid", tid, status=1).stderr
            report = profile("--pid", program.pid, "--duration", "300ms")
        finally:
            program.kill()
    assert report.share(lambda stack: "spin_for_ever" in stack) > 0.9


def test_the_timers_say_how_much_time_escaped_them():
    run("gcc", "-O2", "-static", ROOT / "bench/workloads/stacks.c", "-o", "unhookable")
    script = f"./unhookable 900; '{built('stacks')}' 300"
    report = profile("sh", "-c", script, before=[built("without_perf")])
    assert 10 < int(re.search(r"stand for (\d+)% of it", report.stderr)[1]) < 50

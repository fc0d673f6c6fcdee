"""Where captures begin and end."""

import os
import signal
import time
from pathlib import Path

import pytest
from capturing import files, ranges_in, session
from pythons import PYTHON
from support import APIS_ONLY, RANGES, ROOT, Report, built, profile, tutti

BY_RANGE = ["-s", "none", "--capture-range", "nvtx", "--nvtx-capture"]


def scripted(*options, lines, **more):
    return profile(*options, built("puppet"), input="\n".join(lines) + "\n", **more)


def steps(*options, count=5, **more):
    return profile(*options, built("steps"), count, 100, **more)


def test_a_range_is_captured_with_what_surrounds_it():
    report = steps(*BY_RANGE, "batch 3")
    assert ranges_in(report) == [("training", 0, 1), ("step", 1, 1), ("batch 3", 2, 0)]
    assert report.rows(f"SELECT DISTINCT ts, dur FROM {RANGES} WHERE clipped") == [
        (0, report.meta("duration"))
    ]
    assert report.value("SELECT sum(unfinished) FROM spans") == 0
    assert report.diagnostics() == {} and files() == ["r.tutti"]
    assert report.meta("capture_reason") == "the range 'batch 3'"


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (["--capture-range-end=repeat"], 5),
        (["--capture-range-end", "repeat:2"], 2),
        (["--capture-range-end", "repeat:3:async"], 3),
        (["--keep-going"], 5),
    ],
)
def test_repeated_ranges_give_numbered_reports(options, count):
    steps(*BY_RANGE, "step", *options)
    assert files() == [f"r.{n + 1}.tutti" for n in range(count)]
    for n in range(count):
        counts = {"training": 1, "step": 1, f"batch {n}": 1, "forward": 3, "backward": 3}
        assert Report(f"r.{n + 1}.tutti").counts() == counts


def test_a_capture_may_outlast_its_range():
    report = steps(*BY_RANGE, "batch 3", "--capture-range-end", "none")
    assert [name for name in report.counts() if "batch" in name] == ["batch 3", "batch 4"]


@pytest.mark.parametrize(
    ("case", "name", "whole"),
    [
        ("ranges", "first", ["first"]),
        ("ranges", "wide 日本 𝄞", ["wide 日本 𝄞"]),
        ("domains", "registered@nët", ["registered", "wide registered"]),
        ("domains", "read@*", ["read"]),
        ("attributes", "styled", ["styled"]),
        ("domains", "read@nët", None),
        ("domains", "register", None),
    ],
)
def test_any_kind_of_range_opens_a_capture(case, name, whole):
    report = profile(*BY_RANGE, name, built("nvtx"), case)
    if whole:
        assert report.column(f"SELECT name FROM {RANGES} WHERE NOT clipped ORDER BY ts") == whole
    else:
        assert "never fired" in report.stderr


def test_a_program_asks_for_its_capture():
    lines = ["push outer", "mark early", "begin", "mark wanted", "ranges 3", "end", "mark late"]
    report = scripted("--capture-range", "tutti", lines=[*lines, "begin", "mark again", "end"])
    assert report.column("SELECT name FROM instants WHERE kind = 'mark'") == ["wanted"]
    assert report.counts() == {"outer": 1, "range": 3}
    assert len(scripted(lines=lines).column("SELECT 1 FROM instants WHERE kind = 'mark'")) == 3


def test_a_capture_lasts_while_any_process_holds_it():
    source = """import subprocess, sys
a, b = (subprocess.Popen([sys.argv[1]], stdin=-1, stdout=-1, bufsize=0) for _ in "ab")
for who, line in zip([a, b, a, b, b, b], "begin,begin,end,mark held,end,mark late".split(",")):
    who.stdin.write(line.encode() + b"\\n"); who.stdout.readline()
"""
    report = profile("-c", "tutti", PYTHON, "-Sc", source, built("puppet"))
    assert report.column("SELECT name FROM instants WHERE kind = 'mark'") == ["held"]


def test_submits_are_counted_and_their_work_is_whole():
    options = ["--start-after-submits", "3", "--limit-to-submits", "4", "--gpu-memory-usage"]
    report = profile(*options, built("opencl"), "numbered")
    sql = "SELECT value FROM spans JOIN args ON id = event_id WHERE key = 'global_x' ORDER BY ts"
    assert report.column(sql) == [4, 5, 6, 7]
    assert report.links("launch") == [("clEnqueueNDRangeKernel", "a")] * 4
    assert report.value("SELECT sum(clipped) FROM spans WHERE kind = 'kernel'") == 0
    dangling = "SELECT id FROM spans UNION SELECT id FROM instants"
    sql = (
        f"SELECT count(*) FROM links WHERE from_id NOT IN ({dangling}) OR to_id NOT IN ({dangling})"
    )
    assert report.value(sql) == 0 and report.diagnostics() == {}

    live = "instants JOIN args ON id = event_id WHERE clipped AND key = 'bytes'"
    assert sorted(report.column(f"SELECT value FROM {live}")) == [4, 1 << 16, 3_000_000]
    stacks = report.frames()
    leaked = report.value(f"SELECT stack_id FROM {live} AND value = 3000000")
    assert "leak" in stacks[leaked]
    counter = "counters JOIN tracks ON id = track_id WHERE name = 'Device memory'"
    assert report.rows(f"SELECT ts, value FROM {counter}") == [(0, 4 + (1 << 16) + 3_000_000)]


def test_a_limit_alone_counts_from_the_start_and_may_repeat():
    profile(*APIS_ONLY, "--limit-to-submits", "4", "--keep-going", built("opencl"), "numbered")
    sql = "SELECT value FROM spans JOIN args ON id = event_id WHERE key = 'global_x' ORDER BY ts"
    launched = "AND id IN (SELECT to_id FROM links WHERE kind = 'launch') ORDER"
    found = [Report(name).column(sql.replace("ORDER", launched)) for name in files()]
    assert found == [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10]]


def test_milliseconds_count_from_the_first_submit():
    report = profile(*APIS_ONLY, "--start-after-ms", "400", built("opencl"), "numbered", "pause")
    sql = "SELECT value FROM spans JOIN args ON id = event_id WHERE key = 'global_x' ORDER BY ts"
    assert report.column(sql) == list(range(2, 11))


@pytest.mark.parametrize(
    "options", [["--delay", "0.2", "-d", "0.1"], ["--start-after-ms=200", "--max-duration-ms=100"]]
)
def test_a_delay_and_a_duration_leave_the_program_running(options):
    with session(*options) as running:
        running.await_reports(1)
        running.tell("mark still there")
        report = running.finish()
    assert (report.meta("capture_start"), report.meta("duration")) == (200_000_000, 100_000_000)
    assert report.value("SELECT max(ts + dur) FROM spans") <= 100_000_000


def test_samples_are_of_the_capture_alone(sampler):
    source = """import time, tutti
def spin():
    end = time.thread_time() + 0.25
    while time.thread_time() < end: pass
def before(): spin()
def during(): spin()
before(); tutti.capture_start(); during(); tutti.capture_stop(); before()"""
    report = profile(
        "-c",
        "tutti",
        PYTHON,
        "-Sc",
        source,
        before=sampler,
        env={"PYTHONPATH": str(ROOT / "python")},
    )
    frames, length = report.frames(), report.meta("duration")
    weights = dict(report.rows("SELECT source, sum(weight) FROM samples GROUP BY 1"))
    assert 0.1e9 < weights["cpu"] < 0.3e9 and 0.3 * length < weights["python"] < 1.1 * length
    stacks = report.column("SELECT stack_id FROM samples WHERE source = 'python'")
    assert sum("during" in frames[stack] for stack in stacks) > 0.9 * len(stacks)


@pytest.mark.parametrize(
    ("options", "number"),
    [
        (["--kill", "sigkill"], signal.SIGKILL),
        (["--kill", "USR1"], signal.SIGUSR1),
        (["--capture-range-end", "stop-shutdown"], signal.SIGTERM),
    ],
)
def test_the_program_may_be_ended_after_the_capture(options, number):
    with session("-c", "tutti", *options) as running:
        running.tell("begin", "ranges 2", "end")
        running.recorder.wait(60)
        assert running.finish(128 + number).counts() == {"range": 2}


def test_a_crash_ends_the_capture():
    with session("-c", "tutti") as running:
        running.tell("begin", "push last")
        os.kill(running.pid, signal.SIGKILL)
        report = running.finish(128 + signal.SIGKILL)
    assert report.rows(f"SELECT name, unfinished FROM {RANGES}") == [("last", 1)]


def test_diagnostics_are_of_the_capture_alone_which_outlasts_a_process():
    script = 'echo start a | "$0"; printf "begin\\nstart b\\nstart c\\n" | "$0"'
    script += '; echo mark later | "$0"'
    options = ["-c", "tutti", "--capture-range-end", "none"]
    report = profile(*options, "sh", "-c", script, built("puppet"))
    assert report.diagnostics() == {"unfinished": 2}
    assert report.column("SELECT name FROM instants WHERE kind = 'mark'") == ["later"]


def test_a_recorder_that_follows_late_says_so():
    with session("-c", "tutti") as running:
        running.await_state("waiting")
        running.recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, running.recorder.pid, os.WSTOPPED)
        running.tell("begin")
        time.sleep(0.03)
        running.tell("end")
        running.recorder.send_signal(signal.SIGCONT)
        report = running.finish()
    late = report.value("SELECT dur FROM diagnostics WHERE name = 'capture_late'")
    assert late == report.meta("duration")


def test_a_backlog_of_reports_can_be_given_up():
    with session("-s", "none", "-c", "nvtx", "-p", "range", "--keep-going") as running:
        running.tell("ranges 5000")
        running.recorder.send_signal(signal.SIGTERM)
        assert any("still to be written" in line for line in running.recorder.stderr)
        running.recorder.send_signal(signal.SIGINT)
        assert "reports not written" in running.recorder.stderr.read()
    (spool,) = Path().glob("r.*.spool")
    assert Report(spool).counts() and len(files()) < 5000


def test_a_full_disk_is_not_taken_for_a_silent_trigger():
    with session("--delay", "1h", before=["prlimit", "--fsize=20000"]) as running:
        running.tell(*(f"start {os.urandom(100).hex()}" for _ in range(500)))
        running.await_state("unavailable")
        said = running.finish().stderr
    assert "stopped before a capture began" in said and "never fired" not in said


def test_each_report_is_exported():
    steps(*BY_RANGE, "step", "--keep-going", "--auto-export", "--export", "json", count=2)
    assert {"r.1.json", "r.2.json"} < set(files())
    (table,) = Path().glob("r.2_nvtx_sum.csv")
    assert "batch 1" in table.read_text()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--start-after-submits", "20"], "for 20 submits, and the program ended after 10"),
        (["--delay", "1h"], "for a delay of"),
        (["-c", "nvtx", "-p", "absent"], "for the range 'absent'"),
        (["--start-later", "-q"], "for `tutti start`"),
    ],
)
def test_a_trigger_that_never_fires_is_said_so(options, said):
    told = profile(*options, built("opencl"), "numbered").stderr
    assert "the trigger never fired" in told and said in told and files() == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--start-after-frames 1 --start-after-ms 1", "--start-after-frames and --start-after-ms"),
        ("--delay 1 --start-later", "--delay and --start-later conflict"),
        ("--start-after-hotkey -c tutti", "--start-after-hotkey and --capture-range conflict"),
        ("--limit-to-frames 1 --limit-to-submits 1", "--limit-to-frames and --limit-to-submits"),
        ("--duration 1 --max-duration-ms 1", "--max-duration-ms and --duration conflict"),
        ("--keep-last 1s --delay 1", "--delay and --keep-last conflict"),
        ("--keep-last 1s --duration 1", "--keep-last and --duration conflict"),
        ("-c tutti --capture-range-end stop --keep-going", "--keep-going and --capture-range-end"),
        ("--limit-to-frames 0", "from 1"),
        ("--start-after-frames -1", "from 0"),
        ("--delay soon", "takes a time"),
        ("--keep-last 0", "takes a time"),
        ("-c nvtx", "needs a range"),
        ("-c cudaProfilerAPI", "did you mean 'cudaProfilerApi'"),
        ("-c cudaProfilerApi -t nvtx", "needs cuda"),
        ("-p step", "needs --capture-range"),
        ("-c tutti --capture-range-end repeat:0", "repeat:N"),
        ("--trigger step>1s", "needs --keep-last"),
        ("--keep-last 1s --trigger step", "NAME>TIME"),
        ("--keep-last 1s --trigger step>200", "NAME>TIME"),
        ("--keep-going", "needs a start condition or a limit"),
        ("--kill gently", "takes none, or a signal"),
        ("--session a/b", "letters, digits"),
        ("-t nvtx --start-after-frames 1", "needs vulkan"),
        ("-t nvtx --limit-to-submits 1", "needs vulkan, cuda or opencl"),
    ],
)
def test_wrong_calls_are_refused_before_the_launch(options, said):
    assert said in tutti("profile", *options.split(), "touch", "ran", status=2).stderr
    assert files() == []


def test_no_report_is_replaced_unasked():
    Path("r.tutti").write_text("mine")
    words = ["profile", "-o", "r", *BY_RANGE, "step"]
    assert "already exists" in tutti(*words, "touch", "ran", status=1).stderr
    Path("r.2.tutti").write_text("mine too")
    tutti(*words, "--keep-going", built("steps"), 2, 100)
    assert files() == ["r.1.tutti", "r.2.tutti", "r.3.tutti", "r.tutti"]
    assert Path("r.2.tutti").read_text() == "mine too"


def test_recordings_side_by_side_keep_their_reports():
    with session("-c", "tutti") as first, session("-c", "tutti") as second:
        for running, count in ((first, 200000), (second, 100000)):
            running.tell("begin", f"ranges {count}")
        for running in (first, second):
            running.tell("end")
        for running in (first, second):
            running.finish()
    assert sorted(Report(name).counts()["range"] for name in files()) == [100000, 200000]


def test_a_running_recording_has_its_number():
    options = ["-c", "tutti", "-o", "a[%n]"]
    with session(*options) as first, session(*options) as second:
        for running in (second, first):
            running.tell("begin")
            running.await_state("tracing")
        assert second.report_of("stop").path.name == "a[2].tutti"
        assert first.report_of("stop").path.name == "a[1].tutti"


def test_a_child_that_survives_the_kill_is_named():
    options = ["-c", "tutti", "--kill", "kill", "--linger", "0"]
    with session(*options, program=["sh", "-c", '"$0"; true', built("puppet")]) as running:
        running.tell("begin", "end")
        running.recorder.wait(60)
        assert "outlived the program" in running.finish(128 + signal.SIGKILL).stderr

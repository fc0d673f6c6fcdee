"""Following a program through forks, execs, signals and deaths."""

import os
import pty
import resource
import shutil
import signal
import stat
import sys
from pathlib import Path

import pytest
from support import (
    APIS_ONLY,
    NOBODY,
    PROBE,
    RANGES,
    TUTTI,
    Report,
    built,
    needs_root,
    profile,
    puppet,
    run,
    wait_until,
)


@pytest.mark.parametrize(
    ("end", "status"), [("kill", 137), ("segv", 139), ("_exit", 0), ("exit", 0)]
)
@pytest.mark.parametrize("back_end", ["NVTX", "NVTX_REG", "TUTTI"])
def test_every_range_survives_the_programs_end(back_end, end, status):
    report = profile(built(f"ranges_{back_end}"), 150_000, 2, end, status=status)
    assert report.counts() == {"work_item": 300_001}
    assert report.meta("exit_status") == status


def test_children_that_fork_without_exec():
    report = profile(built("forks"))
    assert report.counts() == {"before": 1000, "child": 2000, "after": 1000}
    assert report.value("SELECT count(DISTINCT pid) FROM tracks") == 3


def test_every_way_to_start_a_child_even_without_our_variables():
    ways = "execve execv execvp execvpe execl execlp execle fexecve vfork posix_spawn posix_spawnp"
    assert profile(built("family"), "every_way").counts() == {
        **dict.fromkeys(ways.split(), 1),
        "shell": 2,
    }


def test_forks_own_only_their_own_ranges():
    report = profile(built("family"), "generations")
    pids = dict(report.rows(f"SELECT s.name, pid FROM {RANGES} s JOIN tracks t ON t.id = track_id"))
    assert report.counts() == dict.fromkeys(pids, 1)
    assert (
        len({pids[name] for name in ("around the fork", "child", "grandchild", "raw clone")}) == 4
    )
    assert report.diagnostics() == {}


def test_exec_starts_a_new_process_under_the_same_pid():
    report = profile(built("family"), "exec_in_range")
    pid = report.meta("pid")
    assert report.rows(
        f"SELECT s.name, unfinished, pid, process_id FROM {RANGES} s "
        "JOIN tracks t ON t.id = track_id ORDER BY ts"
    ) == [("before exec", 1, pid, 1), ("after a failed exec", 0, pid, 1), ("after exec", 0, pid, 2)]


def test_pythons_subprocess_and_a_shell_pipeline():
    leaf = f"'{built('family')}' leaf"
    command = f"{leaf} left | env -i {leaf} right; for i in $(seq 200); do {leaf} many & done; wait"
    script = f"import subprocess; subprocess.run({command!r}, shell=True, env={{}}, check=True)"
    assert profile(sys.executable, "-c", script).counts() == {"left": 1, "right": 1, "many": 200}


def test_the_program_keeps_its_streams_status_and_preloads():
    script = (
        'cat; echo "$LD_PRELOAD"; ls /proc/$$/fd; grep -E "SigBlk|SigIgn" /proc/self/status; exit 7'
    )
    options = {"input": "in\n", "status": 7, "env": {"LD_PRELOAD": "libm.so.6"}}
    untraced = run("sh", "-c", script, **options).stdout
    assert profile("sh", "-c", script, **options).stdout == untraced.replace(".6", f".6:{PROBE}")


def test_a_program_under_addresssanitizer():
    run("gcc", "-fsanitize=address", "-xc", "-", input="int main(void) { return 5; }")
    report = profile("./a.out", status=5)
    assert report.value("SELECT DISTINCT name FROM tracks WHERE kind = 'process'") == "a.out"


def test_a_recording_within_a_recording():
    outer = profile(TUTTI, "profile", "-o", "inner", built("family"), "leaf", "x")
    assert (outer.counts(), Report("inner.tutti").counts()) == ({}, {"x": 1})


def test_an_orphan_that_ends_soon_is_waited_for():
    report = profile("--linger", "30s", built("family"), "orphan", 200)
    assert report.rows(f"SELECT name, unfinished FROM {RANGES}") == [("orphan", 0)]
    assert report.diagnostics() == {}


def test_a_lingering_child_is_named_and_left_running():
    report = profile("--linger", "300ms", built("family"), "orphan", 100_000)
    orphan = int(report.stdout)
    os.kill(orphan, signal.SIGKILL)
    assert f"family (pid {orphan}) outlived the program" in report.stderr
    assert report.rows(f"SELECT name, unfinished, clipped FROM {RANGES}") == [("orphan", 1, 1)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_and_leaves_a_report(send, number):
    with puppet(before=["env", "--default-signal"]) as program:
        program.tell("ranges 100", "push open", "start also open")
        send(program.recorder.pid, number)
        program.recorder.wait(60)
        report = program.finish(128 + number)
    assert report.counts() == {"range": 100, "open": 1, "also open": 1}
    assert report.column(f"SELECT name FROM {RANGES} WHERE unfinished") == ["open", "also open"]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(send):
    with puppet() as program:
        program.tell("catch")
        send(program.recorder.pid, signal.SIGINT)
        wait_until(lambda: Report().column("SELECT name FROM instants"))
        assert program.finish().column("SELECT name FROM instants") == ["SIGINT"]


def test_a_signal_for_the_programs_parent_goes_to_ours():
    inner = "kill -USR1 $PPID; while [ ! -e got ]; do sleep 0.02; done"
    script = f"trap 'touch got' USR1; \"$0\" profile -o r sh -c '{inner}' & wait $!; wait $!"
    run("sh", "-c", script, TUTTI)
    assert Report().meta("exit_status") == 0


def test_ctrl_c_in_a_terminal():
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(TUTTI, [TUTTI, "profile", "-o", "r", built("puppet")])
    os.write(terminal, b"push open\n")
    wait_until(lambda: Path("r.tutti").exists() and Path("r.tutti").stat().st_size > 100)
    wait_until(lambda: Report().counts())
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 130
    os.close(terminal)
    assert Report().diagnostics() == {"unfinished": 1}


def test_a_killed_recorder_leaves_the_program_and_a_report():
    with puppet() as program:
        socket = socket_of(program.pid)
        program.tell("push open", "ranges 5000", "mark last")
        wait_until(lambda: Report().column("SELECT name FROM instants"))
        program.recorder.kill()
        program.recorder.wait()
        wait_until(lambda: not socket.parent.exists())
        program.tell("ranges 3000000")  # far more than its buffer holds
    report = Report()
    assert report.counts() == {"open": 1, "range": 5000}
    assert report.column(f"SELECT name FROM {RANGES} WHERE unfinished") == ["open"]
    assert report.diagnostics() == {"truncated": 1}


def test_a_full_buffer_makes_the_thread_wait_and_shows_it():
    with puppet() as program:
        program.recorder.send_signal(signal.SIGSTOP)
        program.recorder.stdin.write("ranges 500000\n")
        program.recorder.stdin.flush()
        wait_until(lambda: "futex" in Path(f"/proc/{program.pid}/wchan").read_text())
        program.recorder.send_signal(signal.SIGCONT)
        report = program.finish()
    assert report.counts() == {"range": 500_000}
    assert report.counts("overhead")["buffer full"] >= 1
    assert "[buffer_wait" in report.stderr


def test_on_full_drop_never_waits_and_counts():
    with puppet(*APIS_ONLY, "--on-full", "drop") as program:
        program.recorder.send_signal(signal.SIGSTOP)
        program.tell("ranges 500000")
        program.recorder.send_signal(signal.SIGCONT)
        report = program.finish()
    dropped = report.diagnostics()["dropped"]
    assert report.counts() == {"range": 500_000 - dropped}
    assert f"[dropped: {dropped:,}]" in report.stderr


def test_a_small_address_space():
    limit = (300 << 20,) * 2
    report = profile(
        built("ranges_TUTTI"),
        500_000,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
    )
    assert report.counts() == {"work_item": 500_001}


@pytest.mark.parametrize("launcher", [[], ["sh", "-c"]])
def test_a_static_program_runs_with_a_note(launcher):
    report = profile(*launcher, built("static_program"), status=3)
    assert report.stdout == "static\n"
    assert "static_program is statically linked" in report.stderr
    assert report.diagnostics() == {"static_program": 1}


def test_no_root_is_needed(public):
    before = NOBODY if os.geteuid() == 0 else []
    run(*before, "bin/tutti", "profile", "-o", "r", "bin/family", "leaf", "x", cwd=public)
    assert Report(public / "r.tutti").counts() == {"x": 1}


def test_a_child_that_drops_root_is_followed(public):
    needs_root()
    run(public / "bin/tutti", "profile", "-o", "r", *NOBODY, public / "bin/family", "leaf", "x")
    assert Report().counts() == {"x": 1}


def test_a_setuid_program_runs_with_a_note():
    needs_root()
    program = Path(shutil.copy("/usr/bin/id", "id"))
    os.chown(program, 65534, 65534)
    program.chmod(0o4755)
    report = profile("./id", "-u")
    assert report.stdout == run("./id", "-u").stdout
    assert report.diagnostics() == {"setuid_program": 1}


def socket_of(pid):
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return Path(next(v for v in variables if v.startswith("TUTTI_SESSION=")).split(":", 1)[1])


def test_other_users_cannot_find_the_socket():
    with puppet() as program:
        socket = socket_of(program.pid)
        assert not socket.parent.stat().st_mode & (stat.S_IROTH | stat.S_IRGRP | stat.S_IWOTH)
        assert socket.name not in Path("/proc/net/unix").read_text()
        program.finish()
    assert not socket.parent.exists()


@pytest.mark.full
def test_a_hundred_million_ranges():
    (row,) = profile(built("ranges_NVTX"), 50_000_000, 2).stats("nvtx_sum")
    assert row["Instances"] == 100_000_001

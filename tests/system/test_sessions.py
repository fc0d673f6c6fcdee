"""Orders from another shell, and from the terminal."""

import fcntl
import os
import pty
import select
import shutil
import signal
import socket
import struct
import subprocess
import termios
from pathlib import Path

from capturing import files, new_name, ranges_in, session, session_named
from support import NOBODY, RANGES, TUTTI, Report, needs_root, run, tutti, wait_until


def test_start_and_stop_as_often_as_wanted():
    with session(command="launch") as running:
        running.await_state("ready")
        assert session_named(running.name)["PID"] == running.pid
        assert "no capture is running" in running.order("stop", status=1).stderr
        running.tell("push outer", "start request", "ranges 5", "count 7")
        assert "is tracing" in running.order("start").stderr
        assert "already" in running.order("start", status=1).stderr
        running.tell("ranges 2", "push inner")
        first = running.report_of("stop")
        running.tell("ranges 5", "pop")
        running.order("start", "-o", "named")
        running.tell("ranges 3", "pop")
        second = running.report_of("stop")
        assert "already exists" in running.order("start", "-o", "named", status=1).stderr
        running.finish()
    assert files() == ["named.tutti", "r.tutti"] and first.path == Path("r.tutti").absolute()
    around = [("outer", 0, 1), ("request", 0, 1)]
    assert sorted(ranges_in(first)) == sorted([*around, ("inner", 1, 1), *[("range", 1, 0)] * 2])
    assert sorted(ranges_in(second)) == sorted([*around, *[("range", 1, 0)] * 3])
    counter = "counters JOIN tracks ON id = track_id WHERE name = 'count'"
    assert second.rows(f"SELECT ts, value FROM {counter}") == [(0, 7)]
    assert not session_named(running.name)


def test_a_silent_thread_shows_what_it_is_in():
    long_name = "é" * 40
    with session("--start-later") as running:
        running.await_state("ready")
        running.tell("push waiting", f"push {long_name}")
        for _ in range(2):
            running.order("start")
            report = running.report_of("stop")
            assert ranges_in(report) == [("waiting", 0, 1), ("é" * 30 + "…", 1, 1)]
            assert report.column(f"SELECT DISTINCT dur FROM {RANGES}") == [report.meta("duration")]
        running.tell(*["push deep"] * 70)
        running.order("start")
        running.tell("ranges 1", *["pop"] * 72, "ranges 1")
        report = running.report_of("stop")
    assert [depth for name, depth, _ in ranges_in(report) if name == "range"] == [72, 0]
    assert report.diagnostics() == {} and report.path.name == "r.3.tutti"


def test_an_order_does_not_use_up_the_start_condition():
    with session("-c", "tutti", "--kill", "term") as running:
        running.order("start")
        running.tell("ranges 1")
        assert running.report_of("stop").counts() == {"range": 1}
        running.tell("begin", "ranges 2", "end")
        running.recorder.wait(60)
        running.finish(128 + signal.SIGTERM)
    assert Report("r.2.tutti").counts() == {"range": 2}


def test_brief_calls_are_of_the_capture_alone():
    with session("--start-later") as running:
        for count in (7, 3):
            running.tell("locks 5000")
            running.order("start")
            running.tell(f"locks {count}")
            report = running.report_of("stop")
            locks = "counters JOIN tracks ON id = track_id WHERE name = 'pthread_mutex_lock'"
            assert report.value(f"SELECT max(value) FROM {locks}") == count


def test_a_window_outlives_its_folder():
    Path("folder").mkdir()
    with session("--keep-last", "1m", "-o", "folder/r", "--kill", "term") as running:
        running.tell("ranges 2")
        shutil.rmtree("folder")
        assert running.report_of("snapshot", "-o", "saved").counts() == {"range": 2}
        assert running.recorder.wait(60) == 128 + signal.SIGTERM


def test_a_plain_recording_takes_orders_too():
    with session() as running:
        running.tell("push outer", "ranges 2")
        snapshot = running.report_of("snapshot")
        running.tell("ranges 3")
        stopped = running.report_of("stop")
        running.tell("ranges 4")
        running.finish()
    assert files() == ["r.1.tutti", "r.tutti"]
    assert snapshot.counts() == {"outer": 1, "range": 2}
    assert stopped.counts() == {"outer": 1, "range": 5} and stopped.diagnostics() == {}


def test_a_snapshot_leaves_a_plain_recording_whole():
    with session() as running:
        running.tell("ranges 10000")
        assert running.report_of("snapshot", "-o", "early").counts() == {"range": 10000}
        running.tell("ranges 10000")
        assert running.finish().counts() == {"range": 20000}


def test_a_session_is_found_by_its_pid_and_its_name_is_its_own():
    with session("--start-later") as running, session("--start-later", "-o", "other"):
        assert running.name in tutti("sessions", "list").stdout
        assert running.name in tutti("start", status=1).stderr
        tutti("start", "--session", running.pid, "--duration", "10ms")
        running.await_reports(1)
        twin = tutti("launch", "--session-new", running.name, "touch", "ran", status=1)
        assert "already" in twin.stderr and "ran" not in files()
    assert "no session 'absent'" in tutti("stop", "--session", "absent", status=1).stderr


def test_only_its_owner_gives_orders(public):
    needs_root()
    knock = """import socket, sys
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as s:
    s.connect("\\0tutti/0/" + sys.argv[1])
    try:
        s.send(bytes.fromhex(sys.argv[2])); print(len(s.recv(1 << 16)))
    except ConnectionError: print(0)"""
    with (
        session("--start-later") as running,
        socket.socket(type=socket.SOCK_SEQPACKET, family=socket.AF_UNIX) as mock,
    ):
        name = new_name()
        mock.bind(f"\0tutti/0/{name}")
        mock.listen()
        order = [TUTTI, "start", "--session", name]
        with subprocess.Popen(order, stderr=subprocess.DEVNULL), mock.accept()[0] as client:
            request = client.recv(1 << 16).hex()
        words = [shutil.which("python3", path="/usr/bin"), "-c", knock, running.name, request]
        assert run(*NOBODY, *words).stdout == "0\n"
        running.await_state("ready")
        theirs = public / "bin" / "tutti"
        assert running.name not in run(*NOBODY, theirs, "sessions").stdout
        run(*NOBODY, theirs, "start", "--session", running.name, status=1)
        assert int(run(*words).stdout) > 0
        running.await_state("tracing")


def test_a_killed_recorder_leaves_a_spool_that_opens():
    with session("--keep-last", "1m") as running:
        running.tell("push outer", "ranges 3")
        (spool,) = Path().glob("r.*.spool")
        wait_until(lambda: Report(spool).counts() == {"outer": 1, "range": 3})
        running.recorder.send_signal(signal.SIGKILL)
        running.recorder.wait()
        running.tell("ranges 1")
    assert Report(spool).counts()["outer"] == 1 and not session_named(running.name)


def test_states_are_said_where_there_is_no_terminal():
    with session("-c", "tutti") as running:
        running.await_state("waiting")
        running.tell("begin")
        running.await_state("tracing")
        said = running.finish().stderr.splitlines()
    assert said[:2] == [
        "tutti: waiting for cudaProfilerStart or tutti_capture_start",
        "tutti: tracing",
    ]


def test_a_key_starts_and_stops_under_a_status_line_that_ctrl_z_takes_away():
    terminal, screen = pty.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    modes, shown = termios.tcgetattr(screen), bytearray()

    def await_text(text):
        def has_come():
            while select.select([terminal], [], [], 0)[0]:
                shown.extend(os.read(terminal, 65536))
            return text in shown

        wait_until(has_come)
        del shown[: shown.index(text) + len(text)]

    words = ["setsid", "-cw", "sh", "-mc", 'trap : INT; "$@"; echo suspended; read line; fg', "sh"]
    words += [TUTTI, "profile", "-o", "r", "--start-after-hotkey", "sleep", "100"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen)
    with subprocess.Popen(words, env={**os.environ, "TERM": "xterm"}, **streams) as recorder:
        try:
            await_text(b"\x1b[1;23r")
            await_text(b"\x1b[24;1H\x1b[0;7m tutti: ready for a key")
            os.write(terminal, b"\x1b[23~")
            await_text(b"tutti: tracing")
            os.write(terminal, b"\x1a")
            await_text(b"\x1b[r")
            await_text(b"suspended")
            assert termios.tcgetattr(screen) == modes
            os.write(terminal, b"\n")
            await_text(b"tutti: tracing")
            os.write(terminal, b" ")
            await_text(b"wrote r.tutti")
            os.write(terminal, b"\x03")
            await_text(b"\x1b[r")
            assert recorder.wait(60) == 128 + signal.SIGINT
        finally:
            recorder.kill()
    assert termios.tcgetattr(screen) == modes
    assert Report().meta("capture_reason") == "a key"
    os.close(terminal)
    os.close(screen)

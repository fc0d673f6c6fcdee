"""--capture-output: the output is kept as lines, and is otherwise as without Tutti."""

import contextlib
import fcntl
import os
import pty
import random
import select
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from capturing import session
from support import APIS_ONLY, TUTTI, Report, profile, tutti, wait_until

OPTIONS = ["--capture-output", "-q", "--python-sampling=false", *APIS_ONLY]
CAPTURE = [TUTTI, "profile", "-o", "r", *OPTIONS]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def lines(stream="stdout"):
    return [row["Line"] for row in Report().stats("console") if row["Stream"] == stream]


def echoed(written):
    Path("in").write_bytes(written)
    done = subprocess.run([*CAPTURE, "cat", "in"], capture_output=True, check=True)
    assert done.stdout == written
    return lines()


@contextlib.contextmanager
def started(*words, **streams):
    with subprocess.Popen(
        [*CAPTURE, *words], **{**PIPES, **streams}, start_new_session=True
    ) as one:
        try:
            yield one
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(one.pid, signal.SIGKILL)


def test_each_stream_is_passed_on_and_kept():
    report = profile(*OPTIONS, "sh", "-c", "echo a; echo b >&2; echo; printf c; exit 3", status=3)
    assert (report.stdout, report.stderr) == ("a\n\nc", "b\n")
    assert report.rows(
        "SELECT source, i.name FROM instants i JOIN tracks t ON t.id = track_id "
        "WHERE t.kind = 'console' ORDER BY source, ts, i.id"
    ) == [("stderr", "b"), ("stdout", "a"), ("stdout", ""), ("stdout", "c")]
    assert report.diagnostics() == {}
    assert tutti("analyze", report.path).stdout


def test_nothing_is_kept_unasked():
    assert profile(*APIS_ONLY, "echo", "secret").stats("console") == []


def test_a_line_has_the_time_of_its_beginning():
    script = (
        "import os, time; os.write(1, b'a'); input(); time.sleep(0.1); os.write(1, b'b\\nc\\n')"
    )
    with started("-t", "osrt", "/usr/bin/python3", "-IS", "-c", script) as recorder:
        assert recorder.stdout.read(1) == b"a"
        recorder.communicate(b"\n", timeout=60)
    ((start, end),) = Report().rows("SELECT ts, ts + dur FROM spans WHERE name LIKE '%sleep'")
    first, second = Report().stats("console")
    assert (first["Line"], second["Line"]) == ("ab", "c")
    assert 0 < first["Time (ns)"] < start < end < second["Time (ns)"]
    window = tutti("stats", "-r", "console", "-f", "csv", "--window", f"{start}ns/", "r.tutti")
    assert [row.split(",")[2] for row in window.stdout.split()[2:]] == ["c"]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (b"a\r\n\r\nb\r\n", ["a", "", "b"]),
        (b"\r 10%\r 50%\x1b[K\r100%\r\x1b[K\ndone\n", [" 10%", " 50%", "100%", "done"]),
        (b"\x1b[1;31mred\x1b(B\x1b[m \x1b]0;title\x07a\x1b]8;;x\x1b\\b\n", ["red ab"]),
        (b"\x1b]unended\nnext\n", ["", "next"]),
        ("1é\b\b23\t日本\n".encode(), ["23\t日本"]),
        (b"a\0b\x07\xff\n", ["a\\x00b\\x07\\xff"]),
    ],
    ids=["crlf", "progress", "colours", "broken escape", "backspace", "binary"],
)
def test_lines_are_plain_text(written, kept):
    assert echoed(written) == kept


def test_a_huge_line_is_kept_in_pieces():
    text = "x" + "日本" * 100_000
    kept = echoed(text.encode())
    assert "".join(kept) == text
    assert Report().diagnostics() == {"long_lines_split": len(kept) - 1}


def test_random_bytes_pass_unchanged_and_stay_text():
    assert len(echoed(random.Random(1).randbytes(1 << 20))) > 5000
    table = tutti("stats", "-r", "console", "r.tutti").stdout
    assert not set(table) & set("\x1b\x07\x08\r\x9b")


def test_streams_that_share_a_file_keep_their_order():
    script = "for i in $(seq 500); do echo out $i; echo err $i >&2; done"
    with open("log", "wb") as log:
        subprocess.run([*CAPTURE, "sh", "-c", script], stdout=log, stderr=log, check=True)
    expected = [f"{stream} {i}" for i in range(1, 501) for stream in ("out", "err")]
    assert Path("log").read_text().splitlines() == lines() == expected
    assert Report().diagnostics() == {"streams_merged": 1}


def test_a_closed_pipe_ends_the_program_as_it_would_have():
    with started("yes") as recorder:
        assert recorder.stdout.readline() == b"y\n"
        recorder.stdout.close()
        assert recorder.wait(60) == 128 + signal.SIGPIPE


def test_a_closed_stream_stays_closed():
    script = "echo a 2>/dev/null || echo closed >&2"
    assert (
        profile(*OPTIONS, "sh", "-c", script, before=["sh", "-c", '"$@" >&-', "-"]).stderr
        == "closed\n"
    )


def test_a_full_disk_is_said():
    with open("/dev/full", "wb") as full, started("seq", "100000", stdout=full) as recorder:
        assert b"No space left on device [output_unwritten]" in recorder.communicate(timeout=60)[1]
    assert Report().value("SELECT count(*) FROM instants") == 100_000


def test_a_stalled_reader_holds_up_neither_the_other_stream_nor_the_end():
    script = "yes & read go; echo still >&2; read go; kill $!"
    with started("sh", "-c", script) as recorder:
        wait_until(lambda: waiting_in(recorder.stdout) > 32768)
        os.write(recorder.stdin.fileno(), b"\n")
        assert recorder.stderr.readline() == b"still\n"
        recorder.stdin.close()
        assert recorder.wait(60) == 0
        assert recorder.stdout.read().count(b"y") == len(lines())


def waiting_in(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, b"    "))[0]


def test_the_output_goes_on_when_the_recorder_is_killed():
    with started("sh", "-c", "echo a; read go; seq 100000; echo b >&2") as recorder:
        assert recorder.stdout.readline() == b"a\n"
        recorder.kill()
        recorder.wait()
        out, err = recorder.communicate(b"\n", timeout=60)
    assert (len(out.split()), err) == (100_000, b"b\n")


def test_a_child_that_outlives_the_recording_is_still_heard():
    with started(
        "--linger", "0", "sh", "-c", "exec 3<&0; (read go <&3; echo late) & echo a"
    ) as one:
        assert one.wait(60) == 0
        assert one.communicate(b"\n", timeout=60)[0] == b"a\nlate\n"
    assert lines() == ["a"]


def test_what_is_said_after_ctrl_c_is_kept():
    with started(
        "sh", "-c", "trap 'echo bye; exit' INT; echo a; while :; do sleep 0.1; done"
    ) as one:
        assert one.stdout.readline() == b"a\n"
        os.killpg(one.pid, signal.SIGINT)
        assert one.stdout.read() == b"bye\n"
    assert lines() == ["a", "bye"]


def test_a_recorder_that_is_far_behind_may_drop_but_counts():
    size = 30_000_000
    script = f"echo a; read go; yes $(printf %999s) | head -c {size}; read go"
    with started("--on-full", "drop", "sh", "-c", script) as recorder:
        assert recorder.stdout.readline() == b"a\n"
        recorder.send_signal(signal.SIGSTOP)
        os.write(recorder.stdin.fileno(), b"\n")
        assert len(recorder.stdout.read(size)) == size
        recorder.send_signal(signal.SIGCONT)
        recorder.communicate(b"\n", timeout=60)
    dropped = Report().diagnostics()["output_dropped"]
    assert 0 < dropped < size
    kept = Report().value("SELECT sum(length(name) + 1) FROM instants") - len("a\n")
    assert kept + dropped == pytest.approx(size, abs=1)


class Screen:
    def __init__(self):
        self.master, self.terminal = pty.openpty()
        self.shown = b""
        self.resize(91)

    def resize(self, width):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))

    def wait_for(self, text):
        while text not in self.shown:
            assert select.select([self.master], [], [], 60)[0], self.shown
            self.shown += os.read(self.master, 4096)

    def is_canonical(self):
        return bool(termios.tcgetattr(self.terminal)[3] & termios.ICANON)


@contextlib.contextmanager
def on_screen(script):
    screen = Screen()
    with started(
        *("/usr/bin/python3", "-IS", "-c", f"import os, signal, sys, termios, tty\n{script}"),
        **dict.fromkeys(PIPES, screen.terminal),
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as recorder:
        yield screen
        assert recorder.wait(60) == 0
    os.close(screen.master)
    os.close(screen.terminal)


def test_a_terminal_stays_one_and_its_size_follows():
    script = """
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
print(os.isatty(1), os.isatty(2), os.get_terminal_size(1).columns)
while os.get_terminal_size(2).columns != 50:
    signal.sigwait([signal.SIGWINCH])
print("\\33[31mnarrow", file=sys.stderr)"""
    with on_screen(script) as screen:
        screen.wait_for(b"\n")
        screen.resize(50)
        screen.wait_for(b"narrow\r\n")
    assert screen.shown == b"True True 91\r\n\x1b[31mnarrow\r\n"
    assert (lines(), lines("stderr")) == (["True True 91"], ["narrow"])


def test_modes_that_are_set_through_the_output_reach_the_keyboard():
    script = """
modes = termios.tcgetattr(1)
tty.setcbreak(1)
print("ready")
print(os.read(0, 1))
termios.tcsetattr(1, termios.TCSADRAIN, modes)
print("restored")"""
    with on_screen(script) as screen:
        screen.wait_for(b"ready\r\n")
        assert not screen.is_canonical()
        os.write(screen.master, b"k")
        screen.wait_for(b"restored\r\n")
        assert screen.is_canonical()
    assert screen.shown == b"ready\r\nb'k'\r\nrestored\r\n"


def test_a_capture_has_only_the_lines_of_its_time():
    echo = ["sh", "-c", 'read go; echo $$; while read line; do echo "$line"; done']
    with session("--capture-output", "--start-later", program=echo) as running:
        running.tell("before")
        running.order("start")
        running.tell("during")
        report = running.report_of("stop")
        running.tell("after")
        running.finish()
    assert [row["Line"] for row in report.stats("console")] == ["during"]


def test_it_is_refused_for_a_running_process():
    done = tutti("profile", "--capture-output", "--pid", os.getpid(), status=2)
    assert "only with a program that Tutti starts" in done.stderr

"""--hud and the hotkey, in vkcube's window on an X server of the test's own."""

import contextlib
import os
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from capturing import new_name, session_named
from lavapipe import ONLY_VULKAN, driver, x_server
from support import TUTTI, Report, installed, profile, run, tutti, wait_until

WIDTH, HEIGHT, SIDE, MARGIN = 640, 480, 400, 8
READY, WAITING, TRACING, PAPER = 0x45C97F, 0xF2C744, 0xFA4448, 0x14171C
BY_KEY = ["--start-after-hotkey", "--limit-to-frames", "3"]


class Screen:
    def __init__(self, env):
        self.env = {**os.environ, **env, **driver()}

    def do(self, *words):
        run(installed("xdotool"), *words, env=self.env)

    def pixels(self):
        return memoryview(Path("Xvfb_screen0").read_bytes()[-4 * WIDTH * HEIGHT :]).cast("I")

    def badge(self, light):
        """Its left, top, right and bottom, if its light has that colour."""
        lit = [i for i, pixel in enumerate(self.pixels()) if pixel & 0xFFFFFF == light]
        if not lit:
            return None
        (top, left), bottom = divmod(lit[0], WIDTH), lit[-1] // WIDTH + 1
        row = self.pixels()[top * WIDTH : (top + 1) * WIDTH]
        right = max((x for x in range(WIDTH) if row[x] & 0xFFFFFF == PAPER), default=0) + 1
        return left, top, right, bottom

    def await_badge(self, light, **edges):
        def is_there():
            found = dict(
                zip(("left", "top", "right", "bottom"), self.badge(light) or (), strict=False)
            )
            return found and edges.items() <= found.items()

        wait_until(is_there)

    def await_window(self, light):
        """Puts it at the top left, so that the screen's coordinates are its own."""
        self.await_badge(light)
        self.do("windowmove", self.window(), 0, 0)
        self.await_badge(light, left=MARGIN, top=MARGIN)

    def window(self):
        words = ["search", "--onlyvisible", "--maxdepth", "1", "--name", ""]
        return run("xdotool", *words, env=self.env).stdout.split()[-1]

    def server_pid(self):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("\0/tmp/.X11-unix/X" + self.env["DISPLAY"][1:])
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return struct.unpack("3i", peer)[0]


@pytest.fixture
def screen():
    with x_server("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", ".") as env:
        screen = Screen(env)
        screen.do("mousemove", 200, 200)
        yield screen


def cube():
    return [installed("vkcube"), "--width", str(SIDE), "--height", str(SIDE)]


@contextlib.contextmanager
def recording(env, *words):
    name = new_name()
    command = [TUTTI, "profile", "--session", name, "-o", "r", *ONLY_VULKAN, *words]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=env, text=True, start_new_session=True, **pipes) as recorder:
        try:
            yield recorder, lambda: session_named(name)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(recorder.pid, signal.SIGKILL)


def ended(recorder):
    recorder.terminate()
    return recorder.communicate(timeout=60)[1]


def reports():
    return sorted(path.name for path in Path().glob("*.tutti"))


def test_the_hotkey_captures_frames_without_a_badge(screen):
    def press_until_heard():
        """Nothing shows when the window is first listened to."""
        seen = status()
        if seen.get("State") == "ready" and not seen["Reports"]:
            screen.do("key", "F11", "sleep", 0.5)
        return seen.get("Reports")

    with recording(screen.env, *BY_KEY, *cube()) as (recorder, status):
        wait_until(press_until_heard)
        assert not screen.badge(READY) and not screen.badge(TRACING)
        ended(recorder)
    assert Report().counts("frame") == {"frame": 3}
    assert Report().meta("capture_reason") == "a key"


def test_the_badge_shows_the_state_that_the_hotkey_changes(screen):
    options = ["--hud", "--start-after-hotkey", "--keep-going", "--hotkey", "c"]
    with recording(screen.env, *options, *cube()) as (recorder, status):
        screen.await_window(READY)
        screen.do("key", "F11", "key", "c")
        screen.await_badge(TRACING)
        screen.do("key", "--window", screen.window(), "c")
        screen.await_badge(READY)
        wait_until(lambda: status()["Reports"] == 1)
        ended(recorder)
    assert reports() == ["r.1.tutti"]


def test_the_key_counts_only_with_the_focus_and_once_while_held(screen):
    def settle(**corner):
        """Keys are handled in order, so all before this one have been."""
        screen.do("key", "F10")
        screen.await_badge(TRACING, **corner)

    with recording(screen.env, "--hud", "--keep-last", "1s", *cube()) as (recorder, _):
        screen.await_window(TRACING)
        window = screen.window()
        screen.do("mousemove", 600, 450, "key", "F11", "sleep", 0.5, "mousemove", 200, 200)
        settle(right=SIDE - MARGIN)
        screen.do("windowfocus", "--sync", window, "mousemove", 600, 450)
        screen.do("keydown", "F11", "sleep", 1, "keyup", "F11")
        settle(bottom=SIDE - MARGIN)
        wait_until(reports)
        ended(recorder)
    assert [Report(name).meta("capture_reason") for name in reports()].count("a key") == 1


def test_the_badge_is_moved_by_a_key_and_the_mouse_and_follows_resizes(screen):
    far = SIDE - MARGIN
    with recording(screen.env, "--hud", "--delay", "1h", *cube()):
        screen.await_window(WAITING)
        screen.do("mousemove", 20, 20, "mousedown", 1, "mousemove", 50, 70, "mouseup", 1)
        screen.await_badge(WAITING, left=MARGIN + 30, top=MARGIN + 50)
        screen.do("key", "F10")
        screen.await_badge(WAITING, right=far, top=MARGIN)
        screen.do("key", "F10")
        screen.await_badge(WAITING, right=far, bottom=far)
        screen.do("windowsize", screen.window(), 500, 300)
        screen.await_badge(WAITING, right=500 - MARGIN, bottom=300 - MARGIN)
        screen.do("key", "F10")
        screen.await_badge(WAITING, left=MARGIN, bottom=300 - MARGIN)


def test_the_program_still_gets_the_key(screen):
    options = ["--hud", "--start-after-hotkey", "--hotkey", "Escape"]
    with recording(screen.env, *options, *cube()) as (recorder, _):
        screen.await_badge(READY)
        screen.do("key", "Escape")
        assert recorder.wait(60) == 0


def test_a_later_window_on_the_programs_own_locked_server_gets_one():
    """The recorder has neither the display's name nor its key, as under xvfb-run."""
    run(installed("xauth"), "-f", "lock", "add", ":0", ".", "5a" * 16)
    with x_server("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", ".", "-auth", "lock") as env:
        run("xauth", "-f", "key", "add", env["DISPLAY"], ".", "5a" * 16)
        setting = ["env", f"DISPLAY={env['DISPLAY']}", f"XAUTHORITY={Path('key').resolve()}"]
        twice = ["sh", "-c", '"$@" --c 20; exec "$@"', "-", *cube()]
        screen = Screen({"DISPLAY": ""})
        with recording(screen.env, "--hud", *setting, *twice) as (recorder, _):
            wait_until(lambda: Path("r.tutti").exists() and count_processes() > 1)
            screen.await_badge(TRACING)
            ended(recorder)
    assert "no_overlay" not in Report().diagnostics()


def count_processes():
    return Report().value("SELECT count(*) FROM tracks WHERE kind = 'frames'")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_server_that_dies_or_hangs_does_not_end_the_recording(screen, blow):
    server = screen.server_pid()
    script = '"$@" & read go; kill -9 $!; exit 0'
    words = ["--hud", "--keep-last", "1m", "sh", "-c", script, "-", *cube()]
    with recording(screen.env, *words) as (recorder, _):
        screen.await_badge(TRACING)
        os.kill(server, blow)
        try:
            if blow == signal.SIGKILL:
                assert any("X server" in line and "has gone" in line for line in recorder.stderr)
            recorder.communicate("\n", timeout=60)
        finally:
            os.kill(server, signal.SIGCONT)
    assert recorder.returncode == 0
    assert "vkCreateXcbSurfaceKHR" in Report().counts("api")  # the badge can precede any frame
    assert ("no_overlay" in Report().diagnostics()) == (blow == signal.SIGKILL)


def test_a_program_without_a_window_is_noted():
    assert profile("--hud", *ONLY_VULKAN, "true").diagnostics() == {"no_window": 1}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--start-after-hotkey --hotkey F13", "takes F1 to F12"),
        ("--hotkey F5", "needs --start-after-hotkey"),
        ("--hud -t nvtx", "vulkan among the sources"),
    ],
)
def test_wrong_calls_are_refused(options, said):
    assert said in tutti("profile", *options.split(), "true", status=2).stderr

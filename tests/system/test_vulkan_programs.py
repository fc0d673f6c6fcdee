"""Other people's Vulkan programs give what they give untraced, and validation finds nothing new."""

import re
from pathlib import Path

import pytest
from lavapipe import ONLY_VULKAN, VALIDATION, ZINK, driver, quirks, x_server
from support import Report, built, installed, profile, run

EVERY_ACTION = "--time-every-action"
# Traced or not, it may destroy its window while zink still presents, and then exits with 1.
GLMARK = ["sh", "-c", '"$@" --reuse-context; true', "sh"]
# Scenes move by the clock, from their second frame on; the last one does not move.
SCENES = ["build:nframes=1", "texture:nframes=1", "conditionals:nframes=1", "effect2d:nframes=4"]
FILTERS = ["hflip_vulkan", "gblur_vulkan", "scale_vulkan=w=40:h=30"]


@pytest.fixture(scope="module")
def screen():
    with x_server() as variables:
        yield variables


def outcome(command, env, options=None):
    """What it printed, the kinds of validation's complaints, and the pictures that it showed."""
    env = {**driver(), **VALIDATION, "LD_PRELOAD": str(built("libpixel_tap.so")), **env}
    pixels = Path("pixels")
    pixels.write_text("")
    done = run(*command, env=env) if options is None else profile(*options, *command, env=env)
    complaints = set(re.findall(r"Validation \w+: \[ (\S+) \]", done.stdout))
    return done.stdout, complaints, pixels.read_text().split()


def test_vkcube_shows_the_same_pictures(screen):
    """At a width that needs no padding, which would be sent along uninitialised."""
    command = [installed("vkcube"), "--c", 12, "--width", 256, "--height", 256]
    _, complaints, pictures = outcome(command, screen)
    assert len(set(pictures)) == 12
    for options, name in (([], "render pass 256x256"), ([EVERY_ACTION], "graphics pipeline 1")):
        assert outcome(command, screen, options)[1:] == (complaints, pictures)
        assert Report().counts("draw") == {name: 12}
    assert Report().column("SELECT value FROM args WHERE key = 'vertex_invocations'") == 12 * [36]


def test_frames_run_from_present_to_present(screen):
    report = profile(*ONLY_VULKAN, installed("vkcube"), "--c", 8, env={**driver(), **screen})
    frames = report.rows(
        "SELECT ts, ts + dur, value FROM spans JOIN args ON event_id = id "
        "WHERE kind = 'frame' AND key = 'frame' ORDER BY ts"
    )
    presents = report.rows(
        "SELECT ts, ts + dur FROM spans WHERE name = 'vkQueuePresentKHR' ORDER BY ts"
    )
    assert [number for _, _, number in frames] == list(range(8))
    assert [start for start, _, _ in frames[1:]] == [end for _, end, _ in frames[:-1]]
    for (start, end, _), (called, returned) in zip(frames, presents, strict=True):
        assert start < called < returned <= end
    assert report.links("event_wait") == 8 * [("vkAcquireNextImageKHR", "render pass 500x500")]
    assert report.meta("present_mode") == "fifo"
    assert not report.diagnostics()


def test_five_frames_after_twenty_come_with_their_work(screen):
    options = ["--start-after-frames", 20, "--limit-to-frames", 5]
    report = profile(*options, installed("vkcube"), "--c", 40, env={**driver(), **screen})
    launched = report.rows(
        "SELECT value, count(w.id) FROM spans f JOIN args ON event_id = f.id AND key = 'frame' "
        "LEFT JOIN links l ON l.kind = 'launch' AND from_ts BETWEEN f.ts AND f.ts + f.dur "
        "LEFT JOIN spans w ON w.id = to_id AND w.kind = 'draw' AND w.dur > 0 "
        "WHERE f.kind = 'frame' GROUP BY f.id ORDER BY 1"
    )
    assert launched == [(number, 1) for number in range(20, 25)]
    assert report.counts("draw") == {"render pass 500x500": 5}
    assert not report.rows("SELECT * FROM diagnostics WHERE source = 'vulkan'")


@pytest.mark.parametrize(
    ("quirk", "mode"), [("", "immediate"), ("no_immediate", "mailbox"), ("only_fifo", "fifo")]
)
def test_vsync_off(screen, quirk, mode):
    env = {**driver(), **screen, **quirks(quirk)}
    report = profile(*ONLY_VULKAN, "--vsync", "off", installed("vkcube"), "--c", 2, env=env)
    assert report.meta("present_mode") == mode
    assert ("vsync_stays" in report.diagnostics()) == (mode == "fifo")


@pytest.mark.parametrize("options", [[], pytest.param([EVERY_ACTION], marks=pytest.mark.full)])
def test_glmark2_on_zink_shows_the_same_pictures(screen, options):
    command = [*GLMARK, installed("glmark2"), "-s256x128", *(f"-b{scene}" for scene in SCENES)]
    _, complaints, pictures = outcome(command, {**screen, **ZINK})
    _, our_complaints, our_pictures = outcome(command, {**screen, **ZINK}, options)
    assert set(our_pictures) == set(pictures)
    assert len(set(pictures)) == len(SCENES)
    assert our_complaints <= complaints
    assert sum(Report().counts("draw").values()) >= 7
    assert set(Report().diagnostics()) <= {"unfinished", "device_work_unfinished"}


@pytest.mark.full
@pytest.mark.parametrize("options", [[], [EVERY_ACTION]])
def test_glmark2_validates_its_own_pictures(screen, options):
    command = [*GLMARK, installed("glmark2"), "--validate"]
    printed, complaints, _ = outcome(command, {**screen, **ZINK})
    our_printed, our_complaints, _ = outcome(command, {**screen, **ZINK}, options)
    verdicts = re.compile(r"Validation: (\w+)$", re.MULTILINE)
    assert verdicts.findall(printed).count("Success") > 20
    assert verdicts.findall(our_printed) == verdicts.findall(printed)
    assert our_complaints <= complaints


@pytest.mark.parametrize("options", [[], pytest.param([EVERY_ACTION], marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "filters", [",".join(FILTERS), pytest.param("libplacebo=w=40:h=30", marks=pytest.mark.full)]
)
def test_ffmpegs_filters_give_the_same_frames(filters, options):
    command = [installed("ffmpeg"), "-v", "error", "-y", "-init_hw_device", "vulkan=v"]
    command += ["-filter_hw_device", "v", "-f", "lavfi", "-i", "testsrc=s=64x48:r=5:d=1"]
    command += ["-vf", f"format=rgba,hwupload,{filters},hwdownload,format=rgba"]
    command += ["-f", "framemd5", "frames"]
    complaints, frames = outcome(command, {})[1], Path("frames").read_text()
    assert len(set(re.findall("[0-9a-f]{32}", frames))) == 5
    assert outcome(command, {}, options)[1] <= complaints
    assert Path("frames").read_text() == frames
    uploads = "spans JOIN args ON id = event_id WHERE name LIKE 'vkCmdCopyBufferToImage%'"
    assert Report().column(f"SELECT value FROM {uploads} AND key = 'bytes'").count(64 * 48 * 4) == 5
    if "hflip" in filters:
        assert sum(Report().counts("kernel").values()) == 5 * 4  # the blur has two

"""What tracing Vulkan costs, and how well it measures, on the default driver under Xvfb."""

import itertools
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from measure import BUILD, TUTTI, Figures, Word, interleaved, median, query, run

ZINK = ("LIBGL_ALWAYS_SOFTWARE=1", "MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink")
SCENES = ("build", "texture", "shading", "bump")
# Traced or not, it may destroy its window while zink still presents, and then exits with 1.
GLMARK = ("sh", "-c", 'glmark2 --reuse-context "$@"; true', "sh")
PROFILE = (TUTTI, "profile", "-q", "-f", "-o", "vk")
ONLY_VULKAN = (*PROFILE, "-t", "vulkan", "-s", "none")


@contextmanager
def display() -> Iterator[str]:
    reading, writing = os.pipe()
    command = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        try:
            with os.fdopen(reading) as number:
                yield f"DISPLAY=:{number.readline().strip()}"
        finally:
            server.terminate()


def frame_ms(scenes: Iterator[str], *words: Word) -> float:
    """Of the next scene, by glmark2's own clock."""
    printed = run(*words, *GLMARK, f"--benchmark={next(scenes)}:nframes=150").output
    if not (found := re.search(r"FrameTime: ([\d.]+) ms", printed)):
        raise SystemExit(f"glmark2 did not run its scene:\n{printed}")
    return float(found[1])


def vulkan_frames(figures: Figures) -> None:
    """glmark2 on zink, at 800 by 600: short runs of four scenes, paired with untraced ones."""
    tools: dict[str, tuple[Word, ...]] = {
        "untraced again, for the noise": (),
        "-t vulkan -s none": ONLY_VULKAN,
        "and --time-every-action": (*ONLY_VULKAN, "--time-every-action"),
        "-t vulkan, with samples": (*PROFILE, "-t", "vulkan"),
        "the default options": PROFILE,
    }
    with display() as screen:
        cases = [
            partial(frame_ms, itertools.cycle(SCENES), "env", screen, *ZINK, *tool)
            for tool in ((), *tools.values())
        ]
        interleaved(len(SCENES), cases[0])  # fills the driver's cache
        base, *costs = interleaved(10 * len(SCENES), *cases)
    if not query("vk.tutti", "SELECT count(*) FROM spans WHERE kind = 'draw'"):
        raise SystemExit("glmark2 did not use Vulkan")
    for (name, tool), cost in zip(tools.items(), costs, strict=True):
        ratio = median(ours / theirs for ours, theirs in zip(cost, base, strict=True))
        detail = f"{median(cost):.2f} ms a frame against {median(base):.2f} ms untraced"
        if tool == ONLY_VULKAN:
            figures.at_most(name, 100 * (ratio - 1), 3, "%", detail)
        else:
            figures.show(name, 100 * (ratio - 1), "%", detail)


def vulkan_dispatches(figures: Figures) -> None:
    """Dispatches of 64 and 256 groups by turns, and submits of one tiny dispatch."""
    cases = BUILD / "tests" / "vulkan_cases"
    run(*ONLY_VULKAN, cases, "scaling", 101, 1000)
    sized = "spans JOIN args ON id = event_id WHERE key = 'grid_x' AND value"
    small, large = (
        query("vk.tutti", f"SELECT dur FROM {sized} = {groups} ORDER BY 1 LIMIT 1 OFFSET 50")
        for groups in (64, 256)
    )
    detail = f"{large / small:.2f} times: {large / 1e6:.2f} ms against {small / 1e6:.2f} ms"
    figures.at_most("four times the work: error", abs(large / small / 4 - 1) * 100, 10, "%", detail)

    tools: dict[str, tuple[Word, ...]] = {
        "untraced": (),
        "waiting for a capture": (*ONLY_VULKAN, "--start-later"),
        "traced": ONLY_VULKAN,
    }
    runs = interleaved(7, *(partial(run, *tool, cases, "burst") for tool in tools.values()))
    for name, each in zip(tools, runs, strict=True):
        microseconds = median(done.number("submit_ns") for done in each) / 1000
        figures.show(f"vkQueueSubmit, {name}", microseconds, "µs")

"""A real program that plants stutters. A busy machine may add others, which are ignored."""

from collections import Counter

import pytest
from games import compile_shaders
from lavapipe import ONLY_VULKAN, driver, x_server
from scenes import analyze, kinds_found
from support import Report, built, needs_perf, profile

PLANTED = {
    "c": ("compilation", "vkCreateComputePipelines took"),
    "a": ("allocation", "Memory took"),
    "f": ("fence", "vkWaitForFences took"),
    "i": ("io", "read took"),
    "p": ("preemption", "had no CPU"),
}


def play(script: str, *options: str, is_new: bool = False) -> Report:
    compile_shaders()
    with x_server() as display:
        return profile(*options, built("game"), script, env=driver(is_new) | display)


def test_each_planted_stutter_is_named() -> None:
    needs_perf()
    script = "".join("......" + letter for letter in PLANTED) + "......"
    report = play(script)
    frames = report.stats("frame_trace")
    assert len(frames) == len(script)
    for letter, (cause, evidence) in PLANTED.items():
        assert frames[script.index(letter)]["Stutter"] == cause
        assert evidence in frames[script.index(letter)]["Evidence"]
    assert "for late effect" in frames[script.index("c")]["Evidence"]
    assert "render pass" in frames[script.index("f")]["Evidence"]
    found = kinds_found(analyze(report.path))
    assert {f"stutter_{cause}" for cause, _ in PLANTED.values()} <= set(found)
    assert "FPS" in report.stderr


def test_without_evidence_the_options_are_named() -> None:
    frame = play("......i......", *ONLY_VULKAN).stats("frame_trace")[6]
    assert frame["Stutter"] == "unknown"
    assert "add osrt to -t" in frame["Evidence"]


def test_phases_are_bound_by_the_cpu_and_then_the_gpu() -> None:
    report = play("C" * 9 + "G" * 9)
    frames = report.stats("frame_trace")
    for phase, bound, verdict in ((frames[1:9], "cpu", "host"), (frames[10:], "gpu", "device")):
        assert Counter(frame["Bound"] for frame in phase).most_common()[0][0] == bound
        window = f"{phase[0]['Start (ns)']}/{phase[-1]['Start (ns)']}"
        assert analyze(report.path, "--window", window)["verdict"] == verdict


@pytest.mark.full
def test_only_passes_without_a_barrier_could_overlap() -> None:
    assert "queue_overlap" in kinds_found(analyze(play("O" * 8, is_new=True).path))
    assert "queue_overlap" not in kinds_found(analyze(play("B" * 8, is_new=True).path))


def test_a_late_capture_knows_the_pipelines_from_before_it() -> None:
    report = play("." * 12, "--start-after-frames", "4", "--limit-to-frames", "5")
    assert report.stats("frame_sum")[0]["Frames"] == 5
    waves = report.stats("pipeline_sum")[0]
    assert (waves["Name"], waves["Uses"], len(waves["Hashes"].split())) == ("waves", 5, 2)

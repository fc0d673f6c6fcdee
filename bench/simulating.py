"""The simulator's speed."""

import shutil
from functools import partial
from pathlib import Path

from measure import TUTTI, Figures, interleaved, median, query, run

KERNELS = Path(__file__).resolve().parent / "kernels"
INSTRUCTIONS = (
    "SELECT sum(value) FROM args WHERE key = 'instructions' AND event_id IN (SELECT id FROM spans)"
)
SAMPLED = "SELECT count(*) FROM args WHERE key = 'timing' AND value != 'whole'"


def simulate(program: str, size: int, is_timed: bool) -> float:
    """Millions of warp instructions for each second of the whole command."""
    shutil.rmtree("out", ignore_errors=True)
    options = ["--chart-limit", "0", "--core-id", "0"] if is_timed else ["--launch-count", "0"]
    seconds = run(TUTTI, "sim", "-q", "-j", 1, "-o", "out", *options, program, size, 0).seconds
    if is_timed and query("out", SAMPLED):
        raise SystemExit(f"{program} was timed only on a sample")
    return query("out", INSTRUCTIONS) / seconds / 1e6


def simulator(figures: Figures) -> None:
    """Warp instructions a second on one core, with no timing, and with every one of them timed"""
    for name, large, small in [
        ("sgemm", 512, 128),
        ("reduce", 2**22, 2**18),
        ("transpose", 4096, 1024),
    ]:
        flags = ["-O3", "-arch=sm_80", "-lineinfo", "-cudart", "shared"]
        run("nvcc", *flags, "-o", name, KERNELS / f"{name}.cu")
        untimed, timed = interleaved(
            3,
            partial(simulate, f"./{name}", large, False),
            partial(simulate, f"./{name}", small, True),
        )
        figures.at_least(f"{name}, without timing", median(untimed), 20, "M/s")
        figures.at_least(f"{name}, with timing", median(timed), 2, "M/s")

"""Summing up a job of many ranks."""

import shutil
from functools import partial
from pathlib import Path

from measure import BUILD, TUTTI, Figures, interleaved, median, run

EVENTS = 100_000


def many_ranks(figures: Figures) -> None:
    """`tutti stats` on 100 and 1,024 generated ranks of 100,000 events, and on two MPI processes"""
    for ranks in (100, 1024):
        Path(str(ranks)).mkdir()
        run(BUILD / "bench" / "job_reports", ranks, ranks, EVENTS)
    launcher = shutil.which("mpirun.mpich") or "mpirun"
    few, many, spread = interleaved(
        3,
        partial(run, TUTTI, "stats", "100"),
        partial(run, TUTTI, "stats", "1024"),
        partial(run, launcher, "-n", 2, TUTTI, "stats", "1024"),
    )
    if spread[0].output != many[0].output:
        raise SystemExit("two processes gave another answer than one")
    seconds = [median(each.seconds for each in runs) for runs in (few, many, spread)]
    detail = f"{seconds[0]:.2f} s and {seconds[1]:.2f} s"
    figures.at_most("memory for 1,024 ranks", max(each.peak_mb for each in many), 1000, "MB")
    figures.at_most("time of 1,024 ranks, against 100", seconds[1] / seconds[0], 11, "x", detail)
    detail = f"{seconds[2]:.2f} s: {seconds[1] / seconds[2]:.2f} times as fast"
    figures.at_most(
        "time on two processes, against one", seconds[2] / seconds[1], 1 / 1.6, "x", detail
    )

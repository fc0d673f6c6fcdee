"""What waiting for a capture costs, and how the flight recorder keeps up."""

import contextlib
import subprocess
import time
from functools import partial
from pathlib import Path

from measure import BUILD, TUTTI, Figures, Word, interleaved, median, query, run
from recording import MILLION, workload

STEPS, SLOW_STEP = 100_000, 61_803


def waiting(figures: Figures) -> None:
    """An empty range while no capture runs, against two timestamps and two stores."""
    floor, traced = workload("FLOOR_TSC", "FLOOR_CLOCK"), workload("NVTX", "TUTTI")
    conditions = {
        "for `tutti start`": ("--start-later",),
        "for another range": ("--capture-range", "nvtx", "--nvtx-capture", "never"),
    }
    profiles = [
        partial(run, TUTTI, "profile", *options, traced, 100 * MILLION)
        for options in conditions.values()
    ]
    runs = interleaved(5, partial(run, floor, 20 * MILLION), *profiles)
    base, *costs = (median(done.number("cpu_ns_per_op") for done in each) for each in runs)
    for name, cost in zip(conditions, costs, strict=True):
        figures.at_most(name, cost / base, 0.5, "x floor", f"{cost:.1f} ns against {base:.1f} ns")


def footprint(pid: int) -> tuple[float, float]:
    """The recorder's resident memory and all files in the folder, in megabytes."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    disk = 0
    for path in Path().glob("*.spool*"):
        with contextlib.suppress(FileNotFoundError):
            disk += path.stat().st_size
    return pages * 4096 / 1e6, disk / 1e6


def flight_recorder(figures: Figures) -> None:
    """100,000 steps of 2 ms, each with a new name, under --keep-last 10s; one takes 300 ms."""
    options = ("--keep-last", "10s", "--trigger", "step>200ms", "-q", "-o", "slow")
    words: list[Word] = [TUTTI, "profile", *options, BUILD / "bench" / "steps"]
    words += [STEPS, 2000, SLOW_STEP, 300]
    readings: list[tuple[float, float, float]] = []
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in words]) as recorder:
        while recorder.poll() is None:
            readings.append((time.monotonic() - start, *footprint(recorder.pid)))
            time.sleep(0.1)
    for column, what in ((1, "memory"), (2, "disk")):
        early = max(reading[column] for reading in readings if reading[0] <= 20)
        late = max(reading[column] for reading in readings)
        detail = f"{late:.2f} MB against {early:.2f} MB"
        figures.at_most(f"{what}, peak by 200 s", late / early, 1.2, "x 20 s", detail)
    reports = list(Path().glob("*.tutti"))
    sql = f"""SELECT count(*) FROM spans step, spans batch WHERE step.name = 'step'
              AND step.dur > 2e8 AND batch.name = 'batch {SLOW_STEP}'
              AND batch.ts BETWEEN step.ts AND step.ts + step.dur"""
    caught = sum(query(str(report), sql) for report in reports)
    figures.at_most("planted slow steps missed", 1 - caught, 0, "", f"{len(reports)} report")

"""What samples and OS calls cost."""

import shutil
import statistics
from functools import partial
from pathlib import Path

from measure import BUILD, NO_NSYS, TUTTI, Figures, Run, find_nsys, interleaved, median, run

STACKS, OSRT = BUILD / "bench" / "stacks", BUILD / "bench" / "osrt"
PROFILE = (TUTTI, "profile", "-f", "-o", "ours")


def turns_for(seconds: float) -> int:
    return int(seconds * 1e9 / run(STACKS, 500).number("ns_per_op"))


def tool_seconds(done: Run) -> float:
    return done.cpu_seconds - done.number("cpu_ns_per_op") * done.number("ops") / 1e9


def sampling(figures: Figures) -> None:
    """The default options on stacks.c, with a stack of 3 KB and one of 31 KB."""
    for frame_size, stack in ((64, "3 KB"), (1024, "31 KB")):
        command = (STACKS, turns_for(0.5), 30, frame_size)
        pairs = interleaved(41, partial(run, *command), partial(run, *PROFILE, *command))
        losses = [
            100 * (sampled.number("ns_per_op") / plain.number("ns_per_op") - 1)
            for plain, sampled in zip(*pairs, strict=True)
        ]
        low, middle, high = statistics.quantiles(losses)
        figures.at_most(f"slowdown, {stack}", middle, 3, "%", f"quartiles {low:.1f}, {high:.1f}")

    command = (STACKS, turns_for(2), 30, 1024)
    ours = partial(run, *PROFILE, *command)
    if shutil.which("perf"):
        options = ("-q", "-o", "perf.data", "-F", 1000, "-e", "cpu-clock", "--call-graph", "dwarf")
        runs = interleaved(5, ours, partial(run, "perf", "record", *options, *command))
        our_s, their_s = (median(map(tool_seconds, each)) for each in runs)
        detail = f"{our_s * 1000:.0f} ms against {their_s * 1000:.0f} ms"
        figures.at_most("recorder's CPU time, against perf record", our_s / their_s, 1, "x", detail)
    else:
        figures.skip("recorder's CPU time", "no perf (--install-peers)")
    if nsys := find_nsys():
        ours()
        run(nsys, "profile", "-t", "osrt", "-b", "dwarf", "-o", "theirs", *command)
        our_kb, their_kb = (
            Path(n).stat().st_size / 1000 for n in ("ours.tutti", "theirs.nsys-rep")
        )
        detail = f"{our_kb:.1f} kB against {their_kb:.0f} kB"
        figures.at_most("file, against Nsight Systems", our_kb / their_kb, 1, "x", detail)
    else:
        figures.skip("file", NO_NSYS)


def os_calls(figures: Figures) -> None:
    """The default options on osrt.c."""
    for mode, count, what in (
        ("mutex", 30_000_000, "a free mutex, locked and unlocked"),
        ("contended", 2_000_000, "a mutex that two threads fight for"),
        ("write", 2_000_000, "a byte written to /dev/null"),
        ("handoff", 50_000, "a turn passed between two threads"),
    ):
        command = (OSRT, mode, count)
        runs = interleaved(11, partial(run, *command), partial(run, *PROFILE, *command))
        base, cost = (median(r.number("ns_per_op") for r in each) for each in runs)
        detail = f"{cost:.1f} ns against {base:.1f} ns"
        if mode == "mutex":
            figures.at_most(what, cost / base, 1.5, "x", detail)
        else:
            figures.show(what, cost / base, "x", detail)

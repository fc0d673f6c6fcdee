"""What recording costs."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import (
    BUILD,
    NO_NSYS,
    TUTTI,
    Figures,
    Run,
    Word,
    find_nsys,
    interleaved,
    median,
    query,
    run,
)

MILLION = 1_000_000
REPORT = "ranges.tutti"


def workload(back_end: str, otherwise: str) -> Path:
    path = BUILD / "bench" / f"ranges_{back_end}"
    if not path.exists():
        print(f"  (ranges_{back_end} cannot be built here; using ranges_{otherwise})")
        path = path.with_name(f"ranges_{otherwise}")
    return path


def record_ranges(program: Path, pairs: int, threads: int, *options: Word) -> Run:
    done = run(TUTTI, "profile", "-f", "-o", REPORT, *options, program, pairs, threads)
    if f" {pairs * threads + 1:,} " not in done.output or "loss:" in done.output:
        raise SystemExit(f"ranges were lost:\n{done.output}")
    return done


def range_cost(figures: Figures) -> None:
    """An empty range, against two timestamps and two stores."""
    floor, traced = workload("FLOOR_TSC", "FLOOR_CLOCK"), workload("NVTX", "TUTTI")
    for threads in (1, 2):
        floors, runs = interleaved(
            7,
            partial(run, floor, 10 * MILLION, threads),
            partial(record_ranges, traced, 10 * MILLION, threads),
        )
        for field, clock in (("cpu_ns_per_op", "CPU"), ("ns_per_op", "wall")):
            base, cost = (median(r.number(field) for r in each) for each in (floors, runs))
            what = f"{clock} time, {threads} thread{'s' * (threads > 1)}"
            detail = f"{cost:.1f} ns against {base:.1f} ns"
            if clock == "CPU":
                figures.at_most(what, cost / base, 1.4, "x floor", detail)
            else:
                figures.show(what, cost / base, "x floor", detail)

    base = median(run(floor, MILLION).number("cpu_ns_per_op") for _ in range(3))
    peers: dict[str, list[Word]] = {}
    if nsys := find_nsys():
        options = ["-t", "nvtx", "-s", "none", "--cpuctxsw", "none", "-f", "true", "-o", "peer"]
        peers["Nsight Systems"] = [nsys, "profile", *options, traced]
    if shutil.which("uftrace"):
        peers["uftrace"] = ["uftrace", "record", "--no-libcall", BUILD / "bench" / "ranges_FUNC"]
    for name, command in peers.items():
        cost = median(run(*command, MILLION).number("cpu_ns_per_op") for _ in range(3))
        figures.show(f"CPU time under {name}", cost / base, "x floor", f"{cost:.0f} ns")


def scale(figures: Figures) -> None:
    """From launch to the printed tables of --stats."""
    floor, traced = workload("FLOOR_TSC", "FLOOR_CLOCK"), workload("NVTX", "TUTTI")
    floors, large, small = interleaved(
        5,
        partial(run, floor, 10 * MILLION),
        partial(record_ranges, traced, 100 * MILLION, 1, "--stats"),
        partial(record_ranges, traced, 10 * MILLION, 1, "--stats"),
    )
    base, small_s, large_s = (median(r.seconds for r in each) for each in (floors, small, large))
    small_mb, large_mb = (median(r.peak_mb for r in each) for each in (small, large))
    size = Path(REPORT).stat().st_size / (10 * MILLION)
    figures.at_most("10M ranges, time", small_s / base, 4, "x floor", f"{small_s:.2f} s")
    figures.at_most("10M ranges, memory", small_mb, 256, "MB")
    figures.at_most("10M ranges, file", size, 2, "B/range")
    figures.at_most("100M ranges, time", large_s / small_s, 11, "x 10M", f"{large_s:.2f} s")
    figures.at_most("100M ranges, memory", large_mb / small_mb, 1.5, "x 10M", f"{large_mb:.1f} MB")


def start_up(figures: Figures) -> None:
    """Profiling /bin/true, each tool with its defaults."""
    ours = partial(run, TUTTI, "profile", "-f", "-o", "true", "/bin/true")
    nsys = find_nsys()
    if not nsys:
        figures.show("Tutti", median(ours().seconds for _ in range(9)) * 1000, "ms")
        figures.skip("against Nsight Systems", NO_NSYS)
        return
    theirs = partial(run, nsys, "profile", "-f", "true", "-o", "true", "/bin/true")
    our_s, their_s = (median(r.seconds for r in each) for each in interleaved(5, ours, theirs))
    detail = f"{our_s * 1000:.0f} ms against {their_s * 1000:.0f} ms"
    figures.at_most("against Nsight Systems", our_s / their_s, 0.1, "x", detail)


def opencl(figures: Figures) -> None:
    """clpeak --kernel-latency on the default OpenCL driver: 20,002 tiny kernels."""
    command = ("clpeak", "--kernel-latency")
    run(*command)  # fills the driver's cache
    profile = (TUTTI, "profile", "-f", "-o", "cl")
    tools: dict[str, tuple[Word, ...]] = {
        "the default options": profile,
        "-s none": (*profile, "-s", "none"),
        "-s none -t opencl": (*profile, "-s", "none", "-t", "opencl"),
    }
    if shutil.which("perf"):
        options = ("-o", "perf.data", "-F", 1000, "-e", "cpu-clock", "--switch-events")
        tools["perf record, without stacks"] = ("perf", "record", *options)
    runs = interleaved(7, *(partial(run, *tool, *command) for tool in ((), *tools.values())))
    base, *costs = (median(r.seconds for r in each) for each in runs)
    for name, cost in zip(tools, costs, strict=True):
        figures.show(name, cost / base, "x", f"{cost:.2f} s against {base:.2f} s untraced")
    run(*tools["-s none -t opencl"], *command)
    kernels = query("cl.tutti", "SELECT count(*) FROM spans WHERE kind = 'kernel'")
    size = Path("cl.tutti").stat().st_size
    figures.show("file, with each kernel's calls and links", size / kernels, "B/kernel")


def cuda_replay(figures: Figures) -> None:
    """Two million launches through the double of CUPTI, from start to finished report."""
    replay = BUILD / "tests" / "replay_made"
    if not replay.exists():
        figures.skip("replay", "no CUPTI headers (a CUDA toolkit, or a conda client)")
        return
    command = (TUTTI, "profile", "-q", "-f", "-o", "ours", "-s", "none", replay, "burst")
    (runs,) = interleaved(5, partial(run, *command))
    launches = int(runs[0].number("launches"))
    linked = query("ours.tutti", "SELECT count(*) FROM links WHERE kind = 'launch'")
    if linked != launches:
        raise SystemExit(f"only {linked} of {launches} kernels are linked to their calls")
    each_ns = median(done.seconds for done in runs) * 1e9 / (2 * launches)
    detail = f"{1000 / each_ns:.2f} million a second"
    figures.at_most("a record: a call or a kernel", each_ns, 500, "ns", detail)
    figures.show("memory", max(done.peak_mb for done in runs), "MB")
    figures.show("file", Path("ours.tutti").stat().st_size / launches, "B/launch")


def growth(figures: Figures) -> None:
    """Recording and summing up ten times the threads, processes and distinct names."""
    programs = BUILD / "bench"
    cases: dict[str, Callable[[int], list[Word]]] = {
        "250 threads": lambda n: [programs / "ranges_TUTTI", 40_000, 25 * n],
        "2,000 processes": lambda n: ["sh", "-c", f"for i in $(seq {200 * n}); do /bin/true; done"],
        "a million names": lambda n: [programs / "steps", 100_000 * n, 0],
    }
    for what, command in cases.items():
        small, large = interleaved(
            3,
            *(
                partial(run, TUTTI, "profile", "-f", "-o", REPORT, "--stats", *command(n))
                for n in (1, 10)
            ),
        )
        for title, field, unit in (("time", "seconds", "s"), ("memory", "peak_mb", "MB")):
            few, many = (median(getattr(r, field) for r in each) for each in (small, large))
            figures.at_most(f"{what}, {title}", many / few, 11, "x", f"{many:.3g} {unit}")

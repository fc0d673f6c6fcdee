"""How fast other tools' traces are read."""

import shutil
import sys
from functools import partial
from pathlib import Path

import kineto_trace
from measure import BUILD, TUTTI, Figures, Run, find_nsys, interleaved, median, query, run

MEGABYTE = 1_000_000


def nsight_export(figures: Figures) -> None:
    """nvtx_sum of 1M ranges that Nsight Systems recorded and exported to SQLite."""
    nsys, program = find_nsys(), BUILD / "bench" / "ranges_NVTX"
    if not nsys or not program.exists():
        figures.skip("against nsys stats", "no Nsight Systems (--install-peers), or no NVTX")
        return
    run(
        nsys,
        "profile",
        "-t",
        "nvtx",
        "-s",
        "none",
        "--cpuctxsw",
        "none",
        "-o",
        "n",
        program,
        1_000_000,
    )
    run(nsys, "export", "-t", "sqlite", "-o", "n.sqlite", "n.nsys-rep")
    run(TUTTI, "import", "-o", "n", "n.sqlite")

    def stats(tool: Path, file: str) -> Run:
        if tool == nsys:
            file = shutil.copy(file, "copy.sqlite")  # it writes to its input
        done = run(tool, "stats", "-r", "nvtx_sum", "-f", "csv", file)
        if ",1000001," not in done.output:
            raise SystemExit(f"ranges are missing:\n{done.output}")
        return done

    cases = ((nsys, "n.sqlite"), (TUTTI, "n.sqlite"), (TUTTI, "n.tutti"))
    runs = interleaved(5, *(partial(stats, *case) for case in cases))
    theirs, direct, imported = (median(r.seconds for r in each) for each in runs)
    for what, seconds, limit in (("on the export", direct, 1), ("on our report", imported, 1 / 20)):
        detail = f"{seconds:.3f} s against {theirs:.2f} s"
        figures.at_most(f"time of stats {what}", seconds / theirs, limit, "x nsys", detail)


def kineto_import(figures: Figures) -> None:
    """Importing a generated 2 GB PyTorch trace, against Python's json.load on 200 MB."""
    small, large = Path("small.json"), Path("large.json")
    kineto_trace.write(small, 200 * MEGABYTE)
    kernels = kineto_trace.write(large, 2000 * MEGABYTE)
    load = (
        "import json, time; start = time.perf_counter(); trace = json.load(open('small.json')); "
        "print(f'seconds={time.perf_counter() - start}', flush=True); import os; os._exit(0)"
    )
    loads, imports = interleaved(
        3, partial(run, sys.executable, "-c", load), partial(run, TUTTI, "import", "-f", large)
    )
    if query("large.tutti", "SELECT count(*) FROM links WHERE kind = 'launch'") != kernels:
        raise SystemExit("kernels or their launches are missing")
    theirs = small.stat().st_size / median(r.number("seconds") for r in loads) / MEGABYTE
    ours = large.stat().st_size / median(r.seconds for r in imports) / MEGABYTE
    detail = f"{ours:.0f} MB/s against {theirs:.0f} MB/s"
    figures.at_most("time per byte", theirs / ours, 0.5, "x Python", detail)
    figures.at_most("memory", max(r.peak_mb for r in imports), 512, "MB")
    figures.show("report", Path("large.tutti").stat().st_size / large.stat().st_size, "x trace")

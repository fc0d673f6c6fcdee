"""How fast the viewer opens and moves."""

import http.client
import json
import math
import os
import random
import re
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from measure import BUILD, TUTTI, Figures, Run, interleaved, median, run

SIZES = {"10 million": 10**7, "1 billion": 10**9}
PAGE_TIMING = Path(__file__).with_name("page_timing.js")
BINS, PIXELS = 256, 1130
COLUMNS_PER_LEVEL = 200


def training_report(events: int) -> Path:
    """TUTTI_BENCH_REPORTS may name a folder that keeps them: the large one takes minutes."""
    path = Path(os.environ.get("TUTTI_BENCH_REPORTS", ".")) / f"training-{events}.tutti"
    if not path.exists():
        run(BUILD / "bench" / "training_report", path, events)
    return path


def forget(path: Path) -> None:
    """Takes the file out of the page cache."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def time_page(what: str, report: Path) -> Run:
    forget(report)
    return run("node", PAGE_TIMING, what, report)


def percentile_99(values: list[float]) -> float:
    return sorted(values)[math.ceil(0.99 * len(values)) - 1]


@dataclass
class Sweep:
    requests: dict[int, list[float]]  # by level, in milliseconds
    columns: dict[int, list[float]]  # the requests that it took to get every strip's tile
    peak_mb: float

    def worst(self, times: dict[int, list[float]]) -> float:
        return max(map(percentile_99, times.values()))


def first_view_strips(rows: list[dict[str, Any]]) -> list[int]:
    is_open, strips = {0: True}, []
    for row in rows:
        is_open[row["id"]] = is_open[row["parent"]] and row.get("open", False)
        if is_open[row["parent"]]:
            strips += [strip["id"] for strip in row["strips"]]
    return strips[:40]  # a screenful


def sweep(report: Path) -> Sweep:
    """Asks as the page does, for random columns at each zoom from the whole run to 1 ns a bin."""
    forget(report)
    command = [str(TUTTI), "view", "--no-open", "--port", "0", str(report)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        address = urlsplit(server.stdout.readline().decode().strip())
        link = http.client.HTTPConnection(address.netloc)

        def get(route: str) -> tuple[Any, float]:
            start = time.perf_counter()
            link.request("GET", f"/api/{route}&{address.query}")
            body = link.getresponse().read()
            ms = 1000 * (time.perf_counter() - start)
            return json.loads(body), ms

        try:
            outline, _ = get("outline?report=0")
            found, places = Sweep({}, {}, 0), random.Random(1)
            for level in range(int(math.log2(outline["end"] / PIXELS)) + 1, -1, -1):
                for _ in range(COLUMNS_PER_LEVEL):
                    column = places.randrange(outline["end"]) // (BINS << level)
                    strips, times = first_view_strips(outline["rows"]), []
                    while strips:
                        wanted = ",".join(map(str, strips))
                        reply, ms = get(f"tiles?level={level}&column={column}&strips={wanted}")
                        strips = strips[len(reply["tiles"]) :]
                        times.append(ms)
                    found.requests.setdefault(level, []).extend(times)
                    found.columns.setdefault(level, []).append(sum(times))
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            assert peak
            found.peak_mb = int(peak[1]) * 1024 / 1e6
            return found
        finally:
            server.terminate()


def viewer(figures: Figures) -> None:
    """Generated reports of 10 million and 1 billion events, not in the page cache."""
    reports = [training_report(events) for events in SIZES.values()]
    runs = interleaved(7, *(partial(time_page, "first-frame", report) for report in reports))
    frames = [median(each.number("first_frame") for each in own) for own in runs]
    sweeps = [sweep(report) for report in reports]
    for size, frame, found in zip(SIZES, frames, sweeps, strict=True):
        figures.at_most(f"{size}: command to first full frame", frame, 1000, "ms")
        figures.at_most(
            "  tile request, p99 of the worst zoom", found.worst(found.requests), 50, "ms"
        )
        figures.show("  all tiles of a column, likewise", found.worst(found.columns), "ms")
        figures.at_most("  the server's peak memory", found.peak_mb, 300, "MB")
    small, large = sweeps
    for what, ratio in (
        ("first frame", frames[1] / frames[0]),
        ("tile request", large.worst(large.requests) / small.worst(small.requests)),
    ):
        figures.at_most(f"1 billion against 10 million: {what}", ratio, 2, "x")
    ratio = large.worst(large.columns) / small.worst(small.columns)
    figures.show("  all tiles of a column", ratio, "x", "the worst zooms differ")


def viewer_motion(figures: Figures) -> None:
    """The time between frames in Chromium without a GPU; 16.7 ms is all that a screen can show."""
    events = [
        {"ph": "X", "name": f"task {i % 7}", "pid": 1, "tid": tid, "ts": 100 * i, "dur": 40 + i}
        for tid in range(1, 10001)
        for i in range(50)
    ]
    Path("threads.json").write_text(json.dumps(events))
    run(TUTTI, "import", "-o", "threads", "threads.json")
    for title, motion, report in (
        ("scrolling 10,000 open threads", "scrolling", Path("threads.tutti")),
        ("zooming in 10 million events", "zooming", training_report(10**7)),
    ):
        done = time_page(motion, report)
        detail = f"p95 {done.number('p95'):.1f} ms; first frame {done.number('first_frame'):.0f} ms"
        figures.show(title, done.number("mean"), "ms", detail)

"""Running commands and printing figures: what all benchmarks share."""

import os
import re
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

BUILD = Path(__file__).resolve().parent.parent / "build"
TUTTI = BUILD / "bin" / "tutti"
TOOLS = Path(os.environ.get("TUTTI_TOOLS", "."))
NO_NSYS = "no Nsight Systems (--install-peers)"

Word = str | int | Path
Result = TypeVar("Result")


@dataclass
class Run:
    seconds: float
    cpu_seconds: float  # of all its processes
    peak_mb: float  # of the largest process, shared pages included
    output: str

    def number(self, name: str) -> float:
        found = re.search(rf"\b{name}=([\d.]+)", self.output)
        if not found:
            raise SystemExit(f"no {name} in: {self.output}")
        return float(found[1])


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*words: Word) -> Run:
    """Through GNU time: a direct child's peak memory would count this process's own."""
    command = ["/usr/bin/time", "-f", "%M", "-o", "peak.txt", *map(str, words)]
    start, cpu_start = time.perf_counter(), cpu_of_children()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{' '.join(command[5:])} failed:\n{done.stderr}")
    peak_mb = int(Path("peak.txt").read_text()) * 1024 / 1e6
    return Run(seconds, cpu_of_children() - cpu_start, peak_mb, done.stdout + done.stderr)


def query(report: str, sql: str) -> int:
    return int(run(TUTTI, "query", "-f", "csv", report, sql).output.splitlines()[1])


def interleaved(rounds: int, *cases: Callable[[], Result]) -> list[Sequence[Result]]:
    """Each case's results. Taking turns spreads the machine's moods over all of them."""
    return list(zip(*([case() for case in cases] for _ in range(rounds)), strict=True))


def median(values: Iterable[float]) -> float:
    return statistics.median(values)


def find_nsys() -> Path | None:
    if found := shutil.which("nsys"):
        return Path(found)
    return next(TOOLS.glob("nsys/nsight-compute-*/host/target-linux-*/nsys"), None)


class Figures:
    def __init__(self) -> None:
        self.missed = 0

    def show(self, what: str, value: float, unit: str, detail: str = "") -> None:
        print(f"  {what:<50}{value:>9.3g} {unit:<9}{detail}".rstrip(), flush=True)

    def at_most(self, what: str, value: float, limit: float, unit: str, detail: str = "") -> None:
        self.missed += value > limit
        verdict = "met" if value <= limit else "MISSED"
        self.show(what, value, unit, f"target {limit:g}: {verdict}. {detail}")

    def at_least(self, what: str, value: float, limit: float, unit: str) -> None:
        self.missed += value < limit
        self.show(what, value, unit, f"target {limit:g}: {'met' if value >= limit else 'MISSED'}.")

    def skip(self, what: str, why: str) -> None:
        print(f"  {what:<50}not measured: {why}", flush=True)

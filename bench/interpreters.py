"""What sampling and tracing Python cost."""

import os
import shutil
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from measure import TOOLS, TUTTI, Figures, Run, Word, interleaved, median, run

WORKLOADS = Path(__file__).resolve().parent / "workloads"
PROFILE = (TUTTI, "profile", "-f", "-o", "ours", "-s", "none", "-t", "none")
# py-spy does not always wait for its program, whose CPU time would then go uncounted.
REAP_ALL = """
import ctypes, os, sys
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
try:
    while os.wait():
        pass
except ChildProcessError:
    pass
"""


def installed(figures: Figures, *versions: str) -> Iterator[tuple[str, Path]]:
    for version in versions:
        python = TOOLS / f"python{version}" / "bin" / "python"
        if python.exists():
            yield version, python
        else:
            figures.skip(f"Python {version}", "it needs micromamba, mamba or conda")


def slowdown(figures: Figures, what: str, limit: float, *cases: Callable[[], Run]) -> None:
    losses = [
        100 * (watched.number("ns_per_op") / plain.number("ns_per_op") - 1)
        for plain, watched in zip(*interleaved(61, *cases), strict=True)
    ]
    low, middle, high = statistics.quantiles(losses)
    figures.at_most(what, middle, limit, "%", f"quartiles {low:.1f}, {high:.1f}")


def share_of_a_core(done: Run) -> float:
    return 100 * (done.cpu_seconds - done.number("process_seconds")) / done.seconds


def python_sampling(figures: Figures) -> None:
    """calls.py at 500 Hz, with no other source."""
    for version, python in installed(figures, "3.8", "3.12", "3.14t"):
        for idle in (0, 150):
            brief = (python, "-B", WORKLOADS / "crowded.py", idle, 0, 30)
            cases = partial(run, *brief), partial(run, *PROFILE, *brief)
            slowdown(figures, f"{version}, {idle} idle threads: slowdown", 2, *cases)
        for idle, restless in ((0, 0), (150, 0), (150, 2)):
            command = (python, "-B", WORKLOADS / "crowded.py", idle, restless, 30, 40)
            share = median(share_of_a_core(run(*PROFILE, *command)) for _ in range(3))
            what = f"{version}, {idle} idle, {restless} restless: recorder"
            figures.at_most(what, share, 10, "% core")

    spy = TOOLS / "py-spy" / "bin" / "py-spy"
    for version, python in installed(figures, "3.12"):
        for idle in (0, 150) if spy.exists() else ():
            options = ("record", "-r", 500, "--idle", "--nonblocking", "-f", "raw", "-o", "spied")
            command = (python, "-B", WORKLOADS / "crowded.py", idle, 0, 30, 40)
            spied = run(sys.executable, "-Sc", REAP_ALL, spy, *options, "--", *command)
            figures.show(f"{version}, {idle} idle: py-spy", share_of_a_core(spied), "% core")
    if not spy.exists():
        figures.skip("py-spy", "no py-spy (--install-peers)")


def python_calls(figures: Figures) -> None:
    """calls.py with its functions traced, against cProfile."""
    tracing = (*PROFILE, "--python-sampling", "false", "--python-functions-trace")
    for version, python in installed(figures, "3.8", "3.11", "3.12", "3.14"):
        workload, monitors = (WORKLOADS / "calls.py", 30), version not in ("3.8", "3.11")
        runs = interleaved(
            11,
            partial(run, python, *workload),
            partial(run, python, "-m", "cProfile", "-o", "theirs", *workload),
            partial(run, *tracing, "all", python, *workload),
            partial(run, *tracing, "all", "--python-functions-threshold", 0, python, *workload),
        )
        plain, theirs, *ours = (median(r.number("ns_per_op") for r in each) for each in runs)
        for what, cost in zip(("traced", "stored"), ours, strict=True):
            figures.at_most(
                f"{version}, every call {what}, against cProfile",
                (cost - plain) / (theirs - plain),
                0.5 if monitors else 1,
                "x",
                f"adds {cost - plain:.0f} ns against {theirs - plain:.0f} ns",
            )
        if monitors:
            cases = (
                partial(run, python, *workload),
                partial(run, *tracing, "module:os", python, *workload),
            )
            slowdown(figures, f"{version}, another module selected: slowdown", 3, *cases)


class Trainer:
    """Stays alive, so that cases can take turns far faster than the machine's speed drifts. It is
    stopped between its turns, and so is its tool."""

    def __init__(self, *words: Word) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            list(map(str, words)), stdin=pipe, stdout=pipe, text=True, start_new_session=True
        )
        self.ms_per_step()

    def ms_per_step(self) -> float:
        assert self.process.stdin and self.process.stdout
        os.killpg(self.process.pid, signal.SIGCONT)
        print(file=self.process.stdin, flush=True)
        time = float(self.process.stdout.readline())
        os.killpg(self.process.pid, signal.SIGSTOP)
        return time

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGCONT)
        self.process.communicate()


def pytorch_loop(figures: Figures) -> None:
    """A training loop on the CPU under the default options, against the same untraced."""
    python = TOOLS / "pytorch" / "bin" / "python"
    if not python.exists():
        figures.skip("slowdown", "no PyTorch")
        return
    command = (python, WORKLOADS / "training.py")
    profile = (TUTTI, "profile", "-q")
    tools: dict[str, tuple[Word, ...]] = {
        "": profile,
        " with --sample-frequency 250": (*profile, "--sample-frequency", 250),
        " with -s none": (*profile, "-s", "none"),
        " of a second untraced run": (),
    }
    if shutil.which("perf"):
        options = ("-q", "-o", "perf.data", "-F", 1000, "-e", "cpu-clock")
        tools[" under perf record, without stacks"] = ("perf", "record", *options)
    plain: list[float] = []
    traced: dict[str, list[float]] = {name: [] for name in tools}
    for _ in range(5):  # each process has a speed of its own
        with ExitStack() as stack:
            trainers = [
                stack.enter_context(closing(Trainer(*tool, *command)))
                for tool in ((), *tools.values())
            ]
            turns = interleaved(40, *(trainer.ms_per_step for trainer in trainers))
        for times, more in zip((plain, *traced.values()), turns, strict=True):
            times += more
    for name, times in traced.items():
        slowdowns = [100 * (b / a - 1) for a, b in zip(plain, times, strict=True)]
        low, _middle, high = statistics.quantiles(slowdowns)
        detail = f"{median(plain):.1f} ms a step; quartiles {low:.1f} and {high:.1f}"
        if name:
            figures.show(f"slowdown{name}", median(slowdowns), "%", detail)
        else:
            figures.at_most("slowdown", median(slowdowns), 2, "%", detail)

"""What sampling and tracing Python cost."""

import shutil
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import TOOLS, TUTTI, Figures, Run, Word, interleaved, median, run

WORKLOADS = Path(__file__).resolve().parent / "workloads"
PROFILE = (TUTTI, "profile", "-f", "-o", "ours", "-s", "none", "-t", "none")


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
            spied = run("sh", "-c", '"$@" || true', "sh", spy, *options, "--", *command)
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


def pytorch_loop(figures: Figures) -> None:
    """A training loop on the CPU under the default options, against the same untraced."""
    python = TOOLS / "pytorch" / "bin" / "python"
    if not python.exists():
        figures.skip("slowdown", "no PyTorch")
        return
    command = (python, WORKLOADS / "training.py")
    profile = (TUTTI, "profile", "-f", "-o", "r")
    tools: dict[str, tuple[Word, ...]] = {"": profile, ", with -s none": (*profile, "-s", "none")}
    if shutil.which("perf"):
        options = ("-q", "-o", "perf.data", "-F", 1000, "-e", "cpu-clock")
        tools[" under perf record, without stacks"] = ("perf", "record", *options)
    runs = interleaved(15, *(partial(run, *tool, *command) for tool in ((), *tools.values())))
    plain, *others = ([r.number("ms_per_step") for r in each] for each in runs)
    for name, times in zip(tools, others, strict=True):
        slowdowns = sorted(100 * (b / a - 1) for a, b in zip(plain, times, strict=True))
        detail = f"{median(plain):.1f} ms a step; "
        detail += f"quartiles {slowdowns[3]:.1f} and {slowdowns[-4]:.1f}"
        if name:
            figures.show(f"slowdown{name}", median(slowdowns), "%", detail)
        else:
            figures.at_most("slowdown", median(slowdowns), 2, "%", detail)

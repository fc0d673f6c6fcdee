"""How well `tutti analyze` predicts, and what it costs."""

import json
from functools import partial

from measure import BUILD, TUTTI, Figures, Run, interleaved, median, run
from planted_suite import SUITE, Planted

STEPS = 80
ROUNDS = 3


def record(planted: Planted, factor: float) -> dict[str, float]:
    run(TUTTI, "profile", "-q", "-f", "-o", "r", *planted.command(BUILD, STEPS, factor))
    change = f"{planted.culprit}=0.5"
    output = run(TUTTI, "analyze", "-f", "json", "--what-if", change, "r.tutti").output
    answer: dict[str, float] = json.loads(output.splitlines()[0])
    return answer


def what_if(figures: Figures) -> None:
    """each planted bottleneck halved: the prediction, against a run with that change"""
    for planted in SUITE:
        run(*planted.command(BUILD, 4, 1))
        before, after = interleaved(
            ROUNDS, partial(record, planted, 1), partial(record, planted, 0.5)
        )
        recorded = median(answer["recorded_ns"] for answer in before) / 1e6
        predicted = median(answer["predicted_ns"] for answer in before) / 1e6
        measured = median(answer["recorded_ns"] for answer in after) / 1e6
        detail = f"{recorded:.0f} ms: predicted {predicted:.0f}, measured {measured:.0f}"
        figures.at_most(f"{planted}: error", 100 * abs(predicted / measured - 1), 10, "%", detail)


def analysis_scale(figures: Figures) -> None:
    """analysing a training run of 1M and of 10M events, with a what-if"""

    def analyze(millions: int) -> Run:
        return run(TUTTI, "analyze", "--what-if", "launchKernel=0.5", f"{millions}.tutti")

    for millions in (1, 10):
        run(BUILD / "bench" / "training_report", f"{millions}.tutti", millions * 10**6)
    small, large = interleaved(5, partial(analyze, 1), partial(analyze, 10))
    seconds = [median(each.seconds for each in runs) for runs in (small, large)]
    detail = f"{seconds[0]:.2f} s and {seconds[1]:.2f} s"
    figures.at_most("time of 10M events, against 1M", seconds[1] / seconds[0], 12, "x", detail)
    figures.at_most("memory for 10M", max(each.peak_mb for each in large), 1000, "MB")

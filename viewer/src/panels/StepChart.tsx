// A bar for each step, which leads to it.
import type { JSX } from "preact";
import type { Step, Steps } from "../api/answers";
import { formatCount, formatDuration } from "../format";
import { padded } from "../state/range";
import type { Report } from "../state/report";

const MOST_BARS = 150;

const lengthOf = (step: Step): number => step.end_ns - step.start_ns;

/** Of neighbours that share a bar, the longest stands for all. */
function bars(each: readonly Step[]): Step[] {
  const size = Math.ceil(each.length / MOST_BARS);
  return each.flatMap((_, index) =>
    index % size
      ? []
      : each.slice(index, index + size).reduce((a, b) => (lengthOf(b) > lengthOf(a) ? b : a)),
  );
}

export function StepChart({ report, steps }: { report: Report; steps: Steps }): JSX.Element {
  const go = (step: Step): void =>
    report.view.jump(padded({ from: step.start_ns, to: step.end_ns }, 0.1));
  // A first step may be a thousand times the others.
  const tallest = Math.max(...steps.kinds.map((kind) => kind.max_ns), 1);
  const kinds = steps.kinds
    .filter(({ count }) => count)
    .map(
      (kind) =>
        `${formatCount(kind.count)} × ${kind.name}, median ${formatDuration(kind.median_ns)}`,
    );
  return (
    <>
      <h3>
        Steps <span class="muted">{kinds.join("; ")}</span>
      </h3>
      {steps.count > 1 && (
        <div class="step-bars">
          {bars(steps.each).map((step) => (
            <button
              key={step.index}
              data-state={step.state}
              tabIndex={-1}
              title={`Step ${step.index}: ${formatDuration(lengthOf(step))}, ${step.state}`}
              style={{ height: `${Math.min((100 * lengthOf(step)) / tallest, 100)}%` }}
              onClick={() => go(step)}
            />
          ))}
        </div>
      )}
      {steps.slowest.map((step) => (
        <p class="slow-step">
          <button class="link" onClick={() => go(step)}>
            Step {step.index}
          </button>{" "}
          took {formatDuration(lengthOf(step))}, with {formatDuration(step.excess_ns)} more in{" "}
          {step.more_of}
        </p>
      ))}
    </>
  );
}

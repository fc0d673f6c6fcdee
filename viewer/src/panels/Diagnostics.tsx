import type { JSX } from "preact";
import { useAnswer } from "../shell/hooks";
import type { Report } from "../state/report";
import { formatCount, formatTime } from "../format";
import { Pane, whereIn } from "./Pane";

// Those without a time concern the whole run.
const QUERY = `SELECT severity, source, count, ts, message FROM diagnostics
WHERE ts IS NULL OR (ts + coalesce(dur, 0) >= :from AND ts <= :to)
ORDER BY severity = 'note', severity = 'warning', ts`;

export function Diagnostics({ report }: { report: Report }): JSX.Element {
  const window = report.window.value;
  const answer = useAnswer(
    (abort) => report.run("sql", { sql: QUERY, ...window }, abort),
    [window],
  );
  const rows = answer.value?.rows;
  return (
    <Pane
      answer={answer}
      emptiness={rows?.length === 0 && `Nothing was lost or skipped ${whereIn(report)}.`}
    >
      <ul class="diagnostics scrolls" tabIndex={0} aria-label="Diagnostics">
        {rows?.map(([severity, source, count, ts, message]) => (
          <li>
            <span class="severity" data-severity={severity}>
              {severity}
            </span>
            <span class="grow">{message}</span>
            <span class="muted">
              {[
                typeof count === "number" && count > 1 && `${formatCount(count)}×`,
                typeof ts === "number" && `at ${formatTime(ts)}`,
                source,
              ]
                .filter(Boolean)
                .join(" · ")}
            </span>
          </li>
        ))}
      </ul>
    </Pane>
  );
}

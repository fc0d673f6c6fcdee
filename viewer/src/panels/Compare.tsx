// The answer of `tutti diff`: another open report, and this one beside it.
import type { JSX } from "preact";
import type { ComparedRun } from "../api/answers";
import { formatDuration } from "../format";
import { useAnswer } from "../shell/hooks";
import type { Report } from "../state/report";
import { shelf, tabNames } from "../state/shelf";
import { BOUND_TITLES } from "./Analysis";
import { Pane } from "./Pane";
import { TableView } from "./TableView";

const NAME_FIRST = [8, 6, 0, 1, 2, 3, 7, 4, 5];

const FACTS: [string, (run: ComparedRun) => string | false][] = [
  ["Step", ({ step_ns }) => step_ns !== undefined && formatDuration(step_ns)],
  ["Run", ({ recorded_ns }) => formatDuration(recorded_ns)],
  ["Kernels", ({ kernel_ns }) => kernel_ns > 0 && formatDuration(kernel_ns)],
  ["Bound by", ({ verdict }) => BOUND_TITLES[verdict]],
];

export function Compare({ report }: { report: Report }): JSX.Element {
  const others = shelf.value.flatMap(({ state }, index) =>
    state === "ready" && index !== report.index ? index : [],
  );
  const baseline = others.find((index) => index === report.baseline.value) ?? others[0];
  const answer = useAnswer(
    (abort) => (baseline === undefined ? undefined : report.run("diff", { baseline }, abort)),
    [baseline],
  );
  const diff = answer.value;
  const tools = baseline !== undefined && (
    <>
      <span>Changes since</span>
      <select
        aria-label="Baseline"
        value={baseline}
        onChange={({ currentTarget }) => (report.baseline.value = Number(currentTarget.value))}
      >
        {others.map((index) => (
          <option value={index}>{tabNames.value[index]}</option>
        ))}
      </select>

      {diff && (
        <span class="muted">
          Times are {diff.per === "step" ? "for each step" : "of the whole run"}.
        </span>
      )}
    </>
  );
  return (
    <Pane
      answer={answer}
      tools={tools}
      emptiness={
        baseline === undefined && "Open two reports to compare them: tutti view BEFORE AFTER"
      }
    >
      {diff && (
        <div class="comparison">
          <section>
            <table aria-label="Both runs">
              <tr>
                <td />
                {[baseline ?? 0, report.index].map((index) => (
                  <th>{tabNames.value[index]}</th>
                ))}
              </tr>
              {FACTS.filter(([, tell]) => tell(diff.before) || tell(diff.after)).map(
                ([title, tell]) => (
                  <tr>
                    <td class="muted">{title}</td>
                    <td>{tell(diff.before)}</td>
                    <td>{tell(diff.after)}</td>
                  </tr>
                ),
              )}
            </table>
            {diff.summary.map((line) => (
              <p>{line}</p>
            ))}
          </section>
          <TableView label="Changes" table={diff} shown={NAME_FIRST} />
        </div>
      )}
    </Pane>
  );
}

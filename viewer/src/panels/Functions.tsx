import type { JSX } from "preact";
import { formatCount, formatValue } from "../format";
import { useAnswer } from "../shell/hooks";
import { Tabs } from "../shell/Tabs";
import { FUNCTION_VIEWS, type Report } from "../state/report";
import { buildCallTree } from "./callTree";
import { Flame } from "./Flame";
import { FunctionTable } from "./FunctionTable";
import { Pane, ScopeChip, whereIn } from "./Pane";

export function Functions({ report }: { report: Report }): JSX.Element {
  const [window, row, set] = [report.window.value, report.scope.value, report.stackSet.value];
  const shown = report.functionView.value;
  const view = shown === "Bottom-up" || shown === "Flat" ? shown.toLowerCase() : "top-down";
  const answer = useAnswer(
    async (abort) => {
      const { sets, rows, cut } = await report.run(
        "functions",
        { ...window, row, set, view },
        abort,
      );
      return { sets, cut, view, count: rows.length, root: buildCallTree(rows), key: Math.random() };
    },
    [window, row, set, view],
  );
  const { sets = [], cut, count = 0, key } = answer.value ?? {};
  const root = answer.value?.view === view ? answer.value.root : undefined;
  const format = (weight: number): string => formatValue(weight, sets[set]?.unit ?? "ns");
  const tools = (
    <>
      {sets.length > 0 && (
        <select
          aria-label="Stacks"
          value={set}
          onChange={({ currentTarget }) => (report.stackSet.value = Number(currentTarget.value))}
        >
          {sets.map(({ title }, index) => (
            <option value={index}>{title}</option>
          ))}
        </select>
      )}
      <Tabs
        class="segments"
        label="Function view"
        tabs={FUNCTION_VIEWS}
        current={FUNCTION_VIEWS.indexOf(shown)}
        choose={(index) => (report.functionView.value = FUNCTION_VIEWS[index] ?? shown)}
      />
      <ScopeChip report={report} />
      <span class="grow" />
      <span class="muted">
        {cut && `The ${formatCount(count)} heaviest of `}
        {root?.total ? format(root.total) : ""}
      </span>
    </>
  );
  return (
    <Pane
      answer={answer}
      tools={tools}
      emptiness={root?.total === 0 && `No stacks ${row ? "in that row" : whereIn(report)}.`}
    >
      {root &&
        (shown === "Flame graph" || shown === "Icicle" ? (
          <Flame
            key={`${key ?? 0} ${shown}`}
            root={root}
            hangs={shown === "Icicle"}
            sought={report.search.text.value.toLowerCase()}
            format={format}
          />
        ) : (
          <FunctionTable key={key} view={shown} root={root} format={format} />
        ))}
    </Pane>
  );
}

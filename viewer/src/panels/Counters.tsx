import type { JSX } from "preact";
import type { CounterStats, Table } from "../api/types";
import { useAnswer } from "../shell/hooks";
import type { Report } from "../state/report";
import { meansByGpu, MemoryChart } from "./MemoryChart";
import { Chip, Pane, whereIn } from "./Pane";
import { TableView } from "./TableView";

const DEVICE_WORK = ["kernel", "memcpy", "memset", "graph"];

function readable(report: Report, { columns, rows, cut }: Table<CounterStats>): Table {
  const rounded = (value: number | null): number | null =>
    value && Number(value.toPrecision(Math.abs(value) < 1e6 ? 6 : 12));
  return {
    cut,
    columns: [...columns.slice(0, -2), { name: "Row", type: "text" }],
    rows: rows.map(([name, unit, min, mean, max, values, row]) => [
      ...[name, unit, rounded(min), rounded(mean), rounded(max), values],
      report.rows.all.path(report.rows.all.get(row)?.parent ?? 0),
    ]),
  };
}

export function Counters({ report }: { report: Report }): JSX.Element {
  const picked = report.picks.last.value;
  const work =
    !report.selection.value && picked && DEVICE_WORK.includes(picked.kind) ? picked : undefined;
  const window = report.window.value;
  const answer = useAnswer(
    async (abort) => {
      const range = work ? { from: work.ts, to: work.ts + work.dur } : window;
      const stats = await report.run("counters", { ...range }, abort);
      return { table: readable(report, stats), gpus: meansByGpu(report.rows.all, stats.rows) };
    },
    [window, work],
  );
  const shown = answer.value;
  const tools = work && (
    <Chip label="Include all time" remove={() => (report.picks.all.value = [])}>
      During {work.name}
    </Chip>
  );
  return (
    <Pane
      answer={answer}
      tools={tools}
      emptiness={shown?.table.rows.length === 0 && `No counters ${whereIn(report)}.`}
    >
      {shown && (
        <div class="charted">
          <div class="charts">
            {shown.gpus.map(([gpu, means]) => (
              <MemoryChart key={gpu.id} title={gpu.name} means={means} />
            ))}
          </div>
          <TableView label="Counters" table={shown.table} />
        </div>
      )}
    </Pane>
  );
}

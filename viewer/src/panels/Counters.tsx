import type { JSX } from "preact";
import type { Table } from "../api/types";
import { useAnswer } from "../shell/hooks";
import type { Report } from "../state/report";
import { Pane, whereIn } from "./Pane";
import { TableView } from "./TableView";

export function Counters({ report }: { report: Report }): JSX.Element {
  const window = report.window.value;
  const answer = useAnswer(
    async (abort): Promise<Table> => {
      const { columns, rows, cut } = await report.run("counters", { ...window }, abort);
      const rounded = (value: number | null): number | null =>
        value && Number(value.toPrecision(Math.abs(value) < 1e6 ? 6 : 12));
      return {
        cut,
        columns: [...columns.slice(0, -1), { name: "Row", type: "text" }],
        rows: rows.map(([name, unit, min, mean, max, values, row]) => [
          ...[name, unit, rounded(min), rounded(mean), rounded(max), values],
          report.rows.all.path(report.rows.all.get(row)?.parent ?? 0),
        ]),
      };
    },
    [window],
  );
  const table = answer.value;
  return (
    <Pane answer={answer} emptiness={table?.rows.length === 0 && `No counters ${whereIn(report)}.`}>
      {table && <TableView label="Counters" table={table} />}
    </Pane>
  );
}

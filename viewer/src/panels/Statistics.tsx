import type { JSX } from "preact";
import type { Cell, Table } from "../api/types";
import { formatCount, plural } from "../format";
import { useAnswer } from "../shell/hooks";
import { start } from "../state/notice";
import type { Report } from "../state/report";
import { Pane, whereIn } from "./Pane";
import { TableView } from "./TableView";

/** A terminal needs the long name last; here it reads better first. */
function columnOrder({ columns }: Table): number[] {
  const indexes = columns.map((_, index) => index);
  const isName = columns.at(-1)?.type === "text" || columns.at(-1)?.type === "tree";
  return isName ? [columns.length - 1, ...indexes.slice(0, -1)] : indexes;
}

/** A row about one event leads to its time, and a row about a name to the next of that name. */
function follow(report: Report, { columns }: Table, cells: Cell[]): void {
  const ts = cells[columns.findIndex(({ type }) => type === "timestamp")];
  const dur = cells[columns.findIndex(({ name }) => name.startsWith("Duration"))];
  const name = cells.at(-1);
  if (typeof ts === "number") {
    report.view.bringIn({ from: ts, to: ts + Number(dur ?? 0) }, true);
  } else if (typeof name === "string" && report.statsTable.value !== "gpu_tree") {
    // A range's name follows its domain's.
    report.search.setText(
      columns.at(-1)?.name === "Range" ? name.replace(/^[^:]*:(?!:)/, "") : name,
    );
    start(report.search.step(1));
  }
}

export function Statistics({ report }: { report: Report }): JSX.Element {
  const { tables } = report.outline;
  const [name, window] = [report.statsTable.value, report.window.value];
  const chosen = tables.find((table) => table.name === name);
  const answer = useAnswer(
    (abort) =>
      chosen && report.run("stats", { name, ...window }, abort).then((table) => ({ name, table })),
    [name, window],
  );
  const table = answer.value?.name === name ? answer.value.table : undefined;
  const options = (applies: boolean): JSX.Element[] =>
    tables
      .filter((each) => each.applies === applies)
      .map((each) => <option value={each.name}>{each.title}</option>);
  const tools = (
    <>
      <select
        aria-label="Table"
        value={name}
        onChange={({ currentTarget }) => (report.statsTable.value = currentTarget.value)}
      >
        {options(true)}
        {tables.some(({ applies }) => !applies) && (
          <optgroup label="Empty in this report">{options(false)}</optgroup>
        )}
      </select>
      <span class="muted grow" title={chosen?.help}>
        {chosen?.help}
      </span>
      {table && (
        <span class="muted">
          {table.cut
            ? `The first ${formatCount(table.rows.length)} rows; tutti stats -r ${name} gives all`
            : plural(table.rows.length, "row")}
        </span>
      )}
    </>
  );
  const emptiness = !chosen
    ? "No table applies to this report."
    : table?.rows.length === 0 && `Nothing of this kind ${whereIn(report)}.`;
  return (
    <Pane answer={answer} tools={tools} emptiness={emptiness}>
      {table && (
        <TableView
          key={name}
          label={chosen?.title ?? ""}
          table={table}
          shown={columnOrder(table)}
          activate={(cells) => follow(report, table, cells)}
        />
      )}
    </Pane>
  );
}

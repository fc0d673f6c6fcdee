import type { JSX } from "preact";
import type { Parameters } from "../api/client";
import type { Cell, ListedEvent, Table } from "../api/types";
import { formatCount, plural } from "../format";
import { useAnswer } from "../shell/hooks";
import { start, tell } from "../state/notice";
import type { Report } from "../state/report";
import { Pane, whereIn } from "./Pane";
import { TableView } from "./TableView";

/** A terminal needs the long name last; here it reads better first. */
function columnOrder({ columns }: Table): number[] {
  const indexes = columns.map((_, index) => index);
  const isName = columns.at(-1)?.type === "text" || columns.at(-1)?.type === "tree";
  return isName ? [columns.length - 1, ...indexes.slice(0, -1)] : indexes;
}

/** Copies and fills go by their rows, since each source names them in its own way. */
function questionsFor(
  { outline, statsTable }: Report,
  name: string,
  isRange: boolean,
): Parameters[] {
  const [, kind, direction = ""] = /^\[\S+ (memcpy|memset) ?(.*)\]$/.exec(name) ?? [];
  const rows = outline.rows.filter((row) => row.kind === kind && row.name.startsWith(direction));
  if (rows.length) return rows.map(({ id }) => ({ row: id }));
  // A range's name follows its domain's.
  const text = isRange ? name.slice(name.indexOf(":") + 1) : name.replace(/^\[\S+ (.*)\]$/, "$1");
  // A range is often named after its kernel.
  const isKernel = text === name && /^gpu_sum|kern/.test(statsTable.value);
  return [{ text, whole: 1, kind: isRange ? "range" : isKernel ? "kernel" : undefined }];
}

async function goToLongest(report: Report, name: string, isRange: boolean): Promise<void> {
  const order = { ...report.window.value, order: "duration", descends: 1, limit: 1 };
  let longest: ListedEvent | undefined;
  for (const question of questionsFor(report, name, isRange)) {
    const [event] = (await report.run("events", { ...order, ...question })).rows;
    if (event && event[2] >= (longest?.[2] ?? 0)) longest = event;
  }
  if (longest) await report.picks.goTo({ id: longest[5], ts: longest[1] });
  else tell("No event has just that name. The search box finds parts of names.");
}

/** A row about one event leads to its time, and a row about a name to the longest of that name. */
function follow(report: Report, { columns }: Table, cells: Cell[]): void {
  const ts = cells[columns.findIndex(({ type }) => type === "timestamp")];
  const dur = cells[columns.findIndex(({ name }) => name.startsWith("Duration"))];
  const at = columns
    .map(({ name }) => /^(Range|Operation|(Kernel )?Name)$/.test(name))
    .lastIndexOf(true);
  const name = cells[at];
  if (typeof ts === "number") report.view.bringIn({ from: ts, to: ts + Number(dur ?? 0) }, true);
  else if (typeof name === "string")
    start(goToLongest(report, name, columns[at]?.name === "Range"));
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

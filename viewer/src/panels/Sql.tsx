import type { JSX } from "preact";
import type { Cell, Table } from "../api/types";
import { formatCount, plural } from "../format";
import { useAnswer } from "../shell/hooks";
import { start } from "../state/notice";
import type { Range } from "../state/range";
import type { Report, SqlRun } from "../state/report";
import { Pane } from "./Pane";
import { TableView } from "./TableView";

const FIRST_QUERY = `SELECT name, count(*) AS count, sum(dur) AS total_ns
FROM spans
WHERE end_ts >= :from AND ts <= :to
GROUP BY name
ORDER BY total_ns DESC`;

/** A row with an event's id and time leads to it. */
function follow(report: Report, { columns }: Table, cells: Cell[]): void {
  const [id, ts, dur] = ["id", "ts", "dur"].map(
    (wanted) => cells[columns.findIndex(({ name }) => name === wanted)],
  );
  if (typeof ts !== "number") return;
  if (typeof id === "number" && id >= 2 ** 32) start(report.picks.goTo({ id, ts }));
  else report.view.bringIn({ from: ts, to: ts + (typeof dur === "number" ? dur : 0) }, true);
}

async function resultOf(
  report: Report,
  run: SqlRun,
  window: Range | null,
  abort: AbortSignal,
): Promise<Table> {
  if (run.result?.window !== window)
    run.result = { window, table: await report.run("sql", { sql: run.sql, ...window }, abort) };
  return run.result.table;
}

export function Sql({ report }: { report: Report }): JSX.Element {
  const submitted = report.sqlRun.value;
  const submit = (run: SqlRun): void => void (report.sqlRun.value = run);
  const text = report.sql.value ?? FIRST_QUERY;
  const window = submitted && /:(from|to)\b/.test(submitted.sql) ? report.window.value : null;
  const answer = useAnswer(
    (abort) => (submitted ? resultOf(report, submitted, window, abort) : undefined),
    [submitted, window],
  );
  const table = answer.value;
  const size = table?.cut
    ? `The first ${formatCount(table.rows.length)} rows; tutti query gives all`
    : table && plural(table.rows.length, "row");
  const emptiness = submitted
    ? table?.rows.length === 0 && "No rows."
    : "SQLite's SQL, read-only. :from and :to are the selected range. SELECT * FROM sqlite_schema lists the tables.";
  return (
    <div class="sql">
      <div class="editor">
        <textarea
          aria-label="SQL"
          spellcheck={false}
          value={text}
          onInput={({ currentTarget }) => (report.sql.value = currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit({ sql: text });
          }}
        />
        <div class="tools">
          <button onClick={() => submit({ sql: text })}>Run</button>
          <span class="muted grow">Ctrl+Enter</span>
          <span class="muted">{size}</span>
        </div>
      </div>
      <Pane answer={answer} emptiness={emptiness}>
        {table && (
          <TableView
            key={table}
            label="Result"
            table={table}
            activate={(cells) => follow(report, table, cells)}
          />
        )}
      </Pane>
    </div>
  );
}

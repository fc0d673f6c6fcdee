// The pipelines by their GPU time, and all that is known of the chosen one.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Cell, Table } from "../api/types";
import { useAnswer } from "../shell/hooks";
import type { Report } from "../state/report";
import { Pane } from "./Pane";
import { PipelineDetails, type PipelineKey } from "./PipelineDetails";
import { TableView } from "./TableView";

const SHOWN = ["Name", "Time", "GPU Time", "Uses", "Compile", "Invocations", "Cache", "Hashes"];

const indexOf = ({ columns }: Table, title: string): number =>
  columns.findIndex(({ name }) => name.replace(/ \(.*\)$/, "") === title);

function keyOf(table: Table, cells: Cell[]): PipelineKey {
  return {
    pid: Number(cells[indexOf(table, "PID")] ?? -1),
    number: Number(cells[indexOf(table, "Pipeline")] ?? 0),
  };
}

export function Pipelines({ report }: { report: Report }): JSX.Element {
  const window = report.window.value;
  const [chosen, choose] = useState<PipelineKey | null>(null);
  const answer = useAnswer(
    (abort) => report.run("stats", { name: "pipeline_sum", ...window }, abort),
    [window],
  );
  const table = answer.value;
  const shown = chosen ?? (table?.rows[0] && keyOf(table, table.rows[0]));
  return (
    <Pane answer={answer} emptiness={table?.rows.length === 0 && "No pipelines in this report."}>
      {table && shown && (
        <div class="pipelines">
          <TableView
            label="Pipelines"
            table={table}
            shown={SHOWN.map((title) => indexOf(table, title))}
            activate={(cells) => choose(keyOf(table, cells))}
          />
          <PipelineDetails key={`${shown.pid}/${shown.number}`} report={report} which={shown} />
        </div>
      )}
    </Pane>
  );
}

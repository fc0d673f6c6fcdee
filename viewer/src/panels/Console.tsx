// The program's output, a page at a time. The server filters it, so any amount will do.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { formatTime } from "../format";
import { useAnswer } from "../shell/hooks";
import { Icon } from "../shell/Icon";
import { Tabs } from "../shell/Tabs";
import { start } from "../state/notice";
import type { Report } from "../state/report";
import { Grid, type GridColumn } from "./Grid";
import { PAGE, Pager, usePage } from "./Pager";
import { Pane, whereIn } from "./Pane";

const STREAMS = ["", "stdout", "stderr"];
const COLUMNS: GridColumn[] = [
  { title: "Time", width: "130px", isNumeric: true },
  { title: "Stream", width: "64px", isNumeric: false },
  { title: "Line", width: "minmax(200px, 1fr)", isNumeric: false },
];

export function Console({ report }: { report: Report }): JSX.Element {
  const [window, text] = [report.window.value, report.consoleText.value];
  const stream = report.consoleStream.value;
  const query = useMemo(() => ({ ...window, text, stream }), [window, text, stream]);
  const [skip, setSkip] = usePage(query);
  const answer = useAnswer(
    (abort) => report.run("console", { ...query, skip, limit: PAGE }, abort),
    [query, skip],
  );
  const { rows = [], total = 0 } = answer.value ?? {};
  const tools = (
    <>
      <label class="field line-filter">
        <Icon name="filter" />
        <input
          spellcheck={false}
          autocomplete="off"
          placeholder="Filter lines"
          aria-label="Filter lines"
          value={text}
          onInput={({ currentTarget }) => (report.consoleText.value = currentTarget.value)}
        />
      </label>
      <Tabs
        class="segments"
        label="Stream"
        tabs={STREAMS.map((name) => name || "Both")}
        current={STREAMS.indexOf(stream)}
        choose={(index) => (report.consoleStream.value = STREAMS[index] ?? "")}
      />
      <span class="grow" />
      <Pager id="line-count" skip={skip} shown={rows.length} total={total} setSkip={setSkip} />
      <button
        disabled={skip + PAGE >= total}
        onClick={() => setSkip(Math.floor((total - 1) / PAGE) * PAGE)}
      >
        Last page
      </button>
    </>
  );
  return (
    <Pane
      answer={answer}
      tools={tools}
      emptiness={answer.value?.rows.length === 0 && `No such output ${whereIn(report)}.`}
    >
      <Grid
        label="Console"
        identity={answer.value}
        columns={COLUMNS}
        count={rows.length}
        activate={(index, key) => {
          const line = rows[index];
          if (line && !key) start(report.picks.goTo({ id: line[3], ts: line[0] }));
        }}
        cellsOf={(index) => {
          const [ts, source, line] = rows[index] ?? [0, "", ""];
          return [
            formatTime(ts),
            <span class="muted">{source}</span>,
            <samp class="console-line" data-stream={source}>
              {line}
            </samp>,
          ];
        }}
      />
    </Pane>
  );
}

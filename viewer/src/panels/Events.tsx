// The events of the window, a page at a time. The server sorts them, so any number will do.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { formatDuration, formatTime } from "../format";
import { useAnswer } from "../shell/hooks";
import { start } from "../state/notice";
import type { Report } from "../state/report";
import { Grid, type GridColumn, type Order } from "./Grid";
import { PAGE, Pager, usePage } from "./Pager";
import { Chip, Pane, ScopeChip, whereIn } from "./Pane";

const ORDERS = ["name", "start", "duration"];
const COLUMNS: GridColumn[] = [
  { title: "Name", width: "minmax(200px, 3fr)", isNumeric: false },
  { title: "Start", width: "130px", isNumeric: true },
  { title: "Duration", width: "96px", isNumeric: true },
  { title: "Kind", width: "96px", isNumeric: false },
  { title: "Row", width: "minmax(160px, 3fr)", isNumeric: false },
];

export function Events({ report }: { report: Report }): JSX.Element {
  const order = report.eventOrder.value;
  const setOrder = (chosen: Order): void => void (report.eventOrder.value = chosen);
  const [window, row, text] = [report.window.value, report.scope.value, report.search.text.value];
  const query = useMemo(
    () => ({ ...window, row, text, order: ORDERS[order.column], descends: Number(order.descends) }),
    [window, row, text, order],
  );
  const [skip, setSkip] = usePage(query);
  const answer = useAnswer(
    (abort) => report.run("events", { ...query, skip, limit: PAGE, count: 1 }, abort),
    [query, skip],
  );
  const { rows = [], total } = answer.value ?? {};
  const tools = (
    <>
      <ScopeChip report={report} />
      {text && (
        <Chip label="Clear the search" remove={() => report.search.setText("")}>
          Named “{text}”
        </Chip>
      )}
      <span class="grow" />
      <Pager id="event-count" skip={skip} shown={rows.length} total={total} setSkip={setSkip} />
    </>
  );
  return (
    <Pane
      answer={answer}
      tools={tools}
      emptiness={answer.value?.rows.length === 0 && `No such events ${whereIn(report)}.`}
    >
      <Grid
        label="Events"
        identity={answer.value}
        columns={COLUMNS}
        count={rows.length}
        order={order}
        sorter={(column) =>
          column < ORDERS.length
            ? () =>
                setOrder({
                  column,
                  descends: order.column === column ? !order.descends : column === 2,
                })
            : undefined
        }
        activate={(index, key) => {
          const event = rows[index];
          if (event && !key) start(report.picks.goTo({ id: event[5], ts: event[1] }));
        }}
        cellsOf={(index) => {
          const [name, ts, dur, kind, track] = rows[index] ?? ["", 0, 0, "", 0];
          return [name, formatTime(ts), formatDuration(dur), kind, report.rows.all.path(track)];
        }}
      />
    </Pane>
  );
}

// A bar for each frame, coloured by what bound it, and the stutters with their causes.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FrameBar, FrameBound, FrameRow } from "../api/graphics";
import type { Table } from "../api/types";
import { formatCount, formatDuration, plural } from "../format";
import { useAnswer } from "../shell/hooks";
import { start } from "../state/notice";
import { covering, padded } from "../state/range";
import type { Report } from "../state/report";
import { Pane, whereIn } from "./Pane";
import { TableView } from "./TableView";

const MOST_BARS = 300;
const BOUNDS: Record<FrameBound, string> = { cpu: "CPU", gpu: "GPU", presentation: "Presentation" };

interface Props {
  report: Report;
  frames: FrameRow;
}

function titleOf({ frame, dur, bound, cause }: FrameBar): string {
  const stutter = cause ? `; a stutter (${cause})` : "";
  return `Frame ${frame}: ${formatDuration(dur)}, ${BOUNDS[bound]}-bound${stutter}`;
}

function Chart({ report, frames }: Props): JSX.Element {
  // One long stall would flatten all the others.
  const steady = frames.bars.filter(({ cause }) => !cause).map(({ dur }) => dur);
  const top = Math.min(frames.max_ns, Math.max(3 * frames.p50_ns, 1.5 * Math.max(...steady)));
  const heightOf = (time: number): string => `${Math.min((100 * time) / top, 100)}%`;
  const go = (bar: FrameBar): void =>
    start(report.picks.goTo(bar).then(() => report.view.jump(padded(covering([bar]), 0.25))));
  return (
    <div class="frame-chart">
      <div class="frame-bars">
        {frames.bars.map((bar) => (
          <button
            key={bar.id}
            tabIndex={-1}
            data-bound={bar.bound}
            class={bar.cause ? "stutter" : ""}
            aria-pressed={report.picks.last.value?.id === bar.id}
            title={titleOf(bar)}
            style={{ "--height": heightOf(bar.dur) }}
            onClick={() => go(bar)}
          />
        ))}
      </div>
      {[frames.p50_ns, ...(top > 1.3 * frames.p50_ns ? [top] : [])].map((time) => (
        <span class="level" style={{ bottom: heightOf(time) }}>
          {time === top && top < frames.max_ns && "≥"}
          {formatDuration(time)}
        </span>
      ))}
    </div>
  );
}

function Stutters({ report, frames }: Props): JSX.Element {
  const table = useMemo(
    (): Table => ({
      columns: [
        { name: "Frame", type: "plain" },
        { name: "Duration", type: "ns" },
        { name: "Excess", type: "ns", help: "over the median of its neighbours" },
        { name: "Cause", type: "text" },
        { name: "Evidence", type: "text" },
        { name: "Index", type: "plain" },
      ],
      rows: frames.stutters.map((each, index) => [
        each.frame,
        each.end_ns - each.start_ns,
        each.excess_ns,
        each.cause,
        each.evidence,
        index,
      ]),
      cut: false,
    }),
    [frames],
  );
  const go = (index: number): void => {
    const stutter = frames.stutters[index];
    if (!stutter) return;
    const frame = padded({ from: stutter.start_ns, to: stutter.end_ns }, 0.25);
    const evidence = { id: stutter.event_id, ts: stutter.event_start_ns };
    start(report.picks.goTo(evidence).then(() => report.view.jump(frame)));
  };
  if (!table.rows.length) return <p class="empty">No stutters.</p>;
  return (
    <TableView
      label="Stutters"
      table={table}
      shown={[0, 1, 2, 3, 4]}
      activate={(cells) => go(Number(cells[5]))}
    />
  );
}

function Totals({ frames }: { frames: FrameRow }): JSX.Element {
  const [median, p99] = [formatDuration(frames.p50_ns), formatDuration(frames.p99_ns)];
  const each = frames.frames_per_bar;
  return (
    <>
      <b class="frame-totals">
        {plural(frames.count, "frame")}, {frames.fps.toFixed(1)} FPS, median {median}, P99 {p99}
      </b>
      <span class="muted grow">{each > 1 && `A bar is the longest of ${formatCount(each)}`}</span>
      {Object.entries(BOUNDS).map(([bound, title]) => (
        <span class="frame-key" data-bound={bound} title={`Frames bound by: ${title}`}>
          {title} {formatCount(frames.bound_counts[bound as FrameBound])}
        </span>
      ))}
      <span class="frame-key stutter">{plural(frames.stutter_count, "stutter")}</span>
    </>
  );
}

export function Frames({ report }: { report: Report }): JSX.Element {
  const window = report.window.value;
  const [chosen, choose] = useState(0);
  const answer = useAnswer(
    (abort) => report.run("frames", { bars: MOST_BARS, ...window }, abort),
    [window],
  );
  const rows = answer.value?.rows.filter(({ count }) => count);
  const frames = rows?.find(({ row }) => row === chosen) ?? rows?.[0];
  const ownerOf = (row: number): string | undefined =>
    report.rows.all.get(report.rows.all.get(row)?.parent ?? 0)?.name;
  const tools = frames && (
    <>
      {rows && rows.length > 1 && (
        <select
          aria-label="Process"
          value={frames.row}
          onChange={({ currentTarget }) => choose(Number(currentTarget.value))}
        >
          {rows.map(({ row }) => (
            <option value={row}>{ownerOf(row)}</option>
          ))}
        </select>
      )}
      <Totals frames={frames} />
    </>
  );
  return (
    <Pane
      answer={answer}
      tools={tools}
      emptiness={rows?.length === 0 && `No whole frames ${whereIn(report)}.`}
    >
      {frames && (
        <div class="frames">
          <Chart report={report} frames={frames} />
          <Stutters report={report} frames={frames} />
        </div>
      )}
    </Pane>
  );
}

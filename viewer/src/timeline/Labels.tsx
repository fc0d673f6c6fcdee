// The names of the lines that are on the screen.
import type { JSX } from "preact";
import type { CounterStats } from "../api/types";
import { openRowMenu } from "../commands/menus";
import { formatCount, formatDuration, formatPercent, formatValue } from "../format";
import { Icon } from "../shell/Icon";
import type { Line } from "../state/lines";
import { isDark } from "../state/preferences";
import { clamp } from "../state/range";
import type { Report } from "../state/report";
import { toggled } from "../state/rows";
import { detailOf } from "../state/rowTree";
import { cssOf, paintOf, rgbOf } from "./colors";
import { isHeading } from "./lines";

const INDENT = 12;
const TITLES_HEIGHT = 40;

export const labelId = (line: Line): string => line.key.replace(" ", "-");

export function counterSummary([, unit, min, mean, max]: CounterStats): string {
  return `min ${formatValue(min, unit)} · mean ${formatValue(mean, unit)} · max ${formatValue(max, unit)}`;
}

interface Props {
  report: Report;
  line: Line;
  stats?: CounterStats;
}

/** A second line, where the row is tall enough and has something to add. */
function Subtitle({ report, line, stats }: Props): JSX.Element | null {
  const { stacked } = report.rows;
  const { row } = line;
  if (stats) return <div class="subtitle">{counterSummary(stats)}</div>;
  if (row.kind === "counters")
    return (
      <div class="subtitle">
        <button
          tabIndex={-1}
          onClick={(event) => {
            stacked.value = toggled(stacked.value, row.id);
            event.stopPropagation();
          }}
        >
          {stacked.value.has(row.id) ? "Stacked" : "Overlaid"}
        </button>
      </div>
    );
  const layers = row.strips.flatMap(({ layer }) => layer ?? []);
  return layers.length > 1 ? <div class="subtitle">{layers.join(" / ")}</div> : null;
}

function Name({ report, line }: Props): JSX.Element {
  const { row } = line;
  if (line.role === "more") return <span class="name muted">{formatCount(line.hidden)} more…</span>;
  const core =
    row.kind === "cpu" && paintOf({ ...row, kind: "core", hash: 0, color: 0 }, isDark.value);
  const swatch = core ? core.strongFill : row.color !== undefined && cssOf(rgbOf(row.color));
  const parent = report.rows.all.get(row.parent);
  const detail = line.role === "pinned" && parent ? detailOf(row) || parent.name : detailOf(row);
  return (
    <>
      {typeof row.share === "number" && <span class="share">{formatPercent(row.share)} </span>}
      {swatch && <span class="swatch" style={{ background: swatch }} />}
      <span class="name">{row.name}</span>
      {detail && <span class="detail"> {detail}</span>}
    </>
  );
}

/** A tall row keeps its name in sight while its top is scrolled away. */
function hiddenPart({ rows }: Report, line: Line): number {
  if (rows.sticks(line)) return 0;
  return clamp(
    rows.stickyHeight.value - rows.yOf(line),
    0,
    Math.max(line.height - TITLES_HEIGHT, 0),
  );
}

function Label({ report, line, stats }: Props): JSX.Element {
  const { rows } = report;
  const { row } = line;
  const isCurrent = rows.currentKey.value === line.key;
  const isPinned = rows.pinned.value.includes(row.id);
  const classes = {
    label: true,
    current: isCurrent,
    heading: isHeading(line),
    sticks: rows.sticks(line),
  };
  const busy = row.busy === undefined ? "" : `\n${formatDuration(row.busy)} in all`;
  return (
    <div
      id={labelId(line)}
      class={Object.entries(classes)
        .flatMap(([name, isSet]) => (isSet ? name : []))
        .join(" ")}
      data-kind={line.role === "more" ? "more" : row.kind}
      role="treeitem"
      aria-level={line.depth + 1}
      aria-expanded={line.isOpen}
      aria-selected={isCurrent}
      title={line.role === "more" ? undefined : `${row.name}${busy}`}
      style={{
        top: `${rows.yOf(line)}px`,
        height: `${line.height}px`,
        padding: `${hiddenPart(report, line)}px 0 0 ${4 + INDENT * line.depth}px`,
      }}
      onClick={({ altKey }) => {
        rows.currentKey.value = line.key;
        if (altKey) rows.setAllOpen(row.id, !line.isOpen);
        else rows.toggle(line);
      }}
      onContextMenu={(event) => {
        event.preventDefault();
        rows.currentKey.value = line.key;
        openRowMenu(report, { x: event.clientX, y: event.clientY });
      }}
    >
      <div class="title">
        <span class="twisty">{line.isOpen !== undefined && <Icon name="chevron" />}</span>
        <Name report={report} line={line} />
        {line.role !== "more" && (
          <button
            class="quiet pin"
            tabIndex={-1}
            aria-label="Pin"
            aria-pressed={isPinned}
            onClick={(event) => {
              rows.togglePin(row.id);
              event.stopPropagation();
            }}
          >
            <Icon name="pin" />
          </button>
        )}
      </div>
      {line.role !== "more" && <Subtitle report={report} line={line} stats={stats} />}
    </div>
  );
}

export function Labels(props: { report: Report; counters: readonly CounterStats[] }): JSX.Element {
  const { report, counters } = props;
  return (
    // A click leaves the keys with the timeline, and not with a label that may scroll away.
    <div
      class="labels"
      onMouseDown={(event) => {
        event.preventDefault();
        document.getElementById("timeline")?.focus();
      }}
    >
      {report.rows.visible.value.map((line) => (
        <Label
          key={line.key}
          report={report}
          line={line}
          stats={counters.find((stats) => stats[6] === line.row.id)}
        />
      ))}
    </div>
  );
}

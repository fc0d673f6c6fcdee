import { useComputed, useSignal, useSignalEffect, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { focusOn, pointerFraction } from "../commands/command";
import { run } from "../commands/menus";
import { time } from "../commands/time";
import { formatDuration } from "../format";
import { useAnswer, useSize } from "../shell/hooks";
import { Icon, IconButton } from "../shell/Icon";
import { Splitter } from "../shell/Splitter";
import { start } from "../state/notice";
import { labelWidth } from "../state/preferences";
import { lengthOf, type Range } from "../state/range";
import type { Report } from "../state/report";
import { BinPictures } from "./bins";
import { usePainter } from "./canvas";
import {
  clickAt,
  openMenuAt,
  oppositeEdge,
  pointIn,
  startDrag,
  turnWheel,
  zoomToEventAt,
} from "./gestures";
import { paintHighlights } from "./highlights";
import { Hover } from "./hover";
import { labelId, Labels } from "./Labels";
import { paintLines } from "./lines";
import { Overview } from "./Overview";
import { baseLabel, paintRuler } from "./ruler";
import { Tooltip } from "./Tooltip";

interface Props {
  report: Report;
  /** The selection while it is being dragged. */
  draft: Signal<Range | null>;
}

function Corner({ report }: { report: Report }): JSX.Element {
  const { rows, view } = report;
  const canUndo = useComputed(() => view.history.value.length > 0);
  const isWhole = useComputed(() => view.range.value === view.whole);
  const length = useComputed(() =>
    formatDuration(lengthOf(isWhole.value ? view.recorded : view.range.value)),
  );
  return (
    <div class="corner">
      <label class="field">
        <Icon name="filter" />
        <input
          id="row-filter"
          placeholder="Filter rows"
          aria-label="Filter rows"
          spellcheck={false}
          autocomplete="off"
          value={rows.nameFilter.value}
          onInput={({ currentTarget }) => {
            if (report.dependencies.focused.value) report.dependencies.hide();
            rows.nameFilter.value = currentTarget.value;
            rows.wantedScroll.value = 0;
          }}
          onKeyDown={({ key }) => {
            if (key === "Enter") focusOn("timeline");
          }}
        />
      </label>
      <div class="view-tools">
        <IconButton
          icon="undo"
          label={time.undoZoom.title}
          disabled={!canUndo.value}
          onClick={() => run(time.undoZoom, report)}
        />
        <IconButton
          icon="whole"
          label={time.showAll.title}
          disabled={isWhole.value}
          onClick={() => run(time.showAll, report)}
        />
        <span class="grow" id="view-length">
          {length}
        </span>
        <span>{useComputed(() => baseLabel(view.scale.value))}</span>
      </div>
    </div>
  );
}

function Ruler({ report, draft }: Props): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  usePainter(
    canvas,
    (surface) => {
      paintRuler(surface, report.view.scale.value, draft.value ?? report.selection.value);
      return true;
    },
    [report],
  );
  return (
    <div
      class="ruler canvases"
      onPointerDown={(down) => startDrag(report, down, draft, () => report.select(null))}
      onWheel={(event) =>
        turnWheel(
          report,
          event,
          pointIn(event.currentTarget, event).x / report.view.width.value,
          true,
        )
      }
    >
      <canvas ref={canvas} />
    </div>
  );
}

function Tracks({ report, draft, hover }: Props & { hover: Hover }): JSX.Element {
  const [lines, highlights] = [useRef<HTMLCanvasElement>(null), useRef<HTMLCanvasElement>(null)];
  const pictures = useMemo(() => new BinPictures(), []);
  useSize(lines, "clientWidth", report.view.width);
  usePainter(lines, (surface) => paintLines(surface, report, pictures), [report]);
  usePainter(
    highlights,
    (surface) => {
      paintHighlights(surface, report, hover, draft.value ?? report.selection.value);
      return true;
    },
    [report],
  );
  const cursor = useComputed(() => {
    const x = hover.pointer.value?.x;
    if (x !== undefined && oppositeEdge(report, x) !== undefined) return "ew-resize";
    return hover.edge.value ? "pointer" : "default";
  });
  const leave = (): void => void (hover.pointer.value = pointerFraction.value = null);
  useEffect(() => leave, []);
  return (
    <div
      id="tracks"
      class="canvases"
      style={{ cursor: cursor.value }}
      onPointerMove={(event) => {
        const point = pointIn(event.currentTarget, event);
        hover.pointer.value = event.buttons ? null : point;
        pointerFraction.value = point.x / report.view.width.value;
      }}
      onPointerLeave={leave}
      onPointerDown={(down) => {
        const point = pointIn(down.currentTarget, down);
        focusOn("timeline");
        down.preventDefault();
        startDrag(report, down, draft, () => clickAt(report, point, down.ctrlKey || down.metaKey));
      }}
      onDblClick={(event) => {
        if (!event.ctrlKey && !event.metaKey)
          start(zoomToEventAt(report, pointIn(event.currentTarget, event)));
      }}
      onContextMenu={(event) => {
        event.preventDefault();
        start(openMenuAt(report, pointIn(event.currentTarget, event), event));
      }}
      onWheel={(event) =>
        turnWheel(
          report,
          event,
          pointIn(event.currentTarget, event).x / report.view.width.value,
          false,
        )
      }
    >
      <canvas ref={lines} />
      <canvas ref={highlights} />
    </div>
  );
}

/** The browser scrolls an empty box of the full height, and the view stays stuck to its window. */
function Scroller({ report, draft }: Props): JSX.Element {
  const { rows } = report;
  const [scroller, viewport] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const hover = useMemo(() => new Hover(report), [report]);
  useEffect(() => hover.follow(), [hover]);
  useSize(scroller, "clientHeight", rows.height);
  const showScroll = (): void => {
    const scroll = rows.scroll.value;
    if (scroller.current && Math.abs(scroller.current.scrollTop - scroll) >= 1)
      scroller.current.scrollTop = scroll;
  };
  useSignalEffect(showScroll);
  useLayoutEffect(showScroll);
  useLayoutEffect(() => {
    if (document.activeElement === document.body) focusOn("timeline");
  }, []);

  const window = report.window.value;
  const showsCounters = useComputed(() =>
    rows.visible.value.some(({ row }) => row.kind.startsWith("counter")),
  ).value;
  const counters = useAnswer(
    (abort) => (window && showsCounters ? report.run("counters", { ...window }, abort) : undefined),
    [window, showsCounters],
  );
  const stats = (!counters.isAwaited && counters.value?.rows) || [];
  const { height, lines } = rows.layout.value;
  return (
    <div
      id="timeline"
      role="tree"
      aria-label="Timeline"
      aria-activedescendant={rows.current.value && labelId(rows.current.value)}
      tabIndex={0}
      ref={scroller}
      onScroll={({ currentTarget }) =>
        (rows.wantedScroll.value = Math.round(currentTarget.scrollTop))
      }
    >
      <div style={{ height: `${Math.max(height, rows.height.value)}px` }}>
        <div class="viewport" style={{ height: `${rows.height.value}px` }}>
          <Labels report={report} counters={stats} />
          <div class="stage" ref={viewport}>
            <Tracks report={report} draft={draft} hover={hover} />
          </div>
          {!lines.length && (
            <p class="empty">
              {rows.nameFilter.value
                ? `No row's name contains “${rows.nameFilter.value}”.`
                : "No work lies in the range filtered to."}
            </p>
          )}
        </div>
      </div>
      <Tooltip report={report} hover={hover} counters={stats} canvas={viewport} />
    </div>
  );
}

export function Timeline({ report }: { report: Report }): JSX.Element {
  const draft = useSignal<Range | null>(null);
  return (
    <section class="timeline" style={{ "--label-width": `min(${labelWidth.value}px, 45vw)` }}>
      <div class="top">
        <Corner report={report} />
        <div>
          <Overview report={report} />
          <Ruler report={report} draft={draft} />
        </div>
      </div>
      <Scroller report={report} draft={draft} />
      <Splitter label="Width of the row names" size={labelWidth} side="left" />
    </section>
  );
}

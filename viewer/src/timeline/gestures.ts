// What the mouse and the wheel do on the timeline.
import type { Signal } from "@preact/signals";
import { openTimelineMenu } from "../commands/menus";
import { trackDrag } from "../shell/drag";
import { start } from "../state/notice";
import { between, clamp, covering, padded, type Range } from "../state/range";
import type { Report } from "../state/report";
import { edgeAt, type Point } from "./curves";
import { placeAt } from "./hover";

const EDGE_PIXELS = 4;
const WHEEL_LINE_PIXELS = 16;
const MIDDLE_BUTTON = 1;

export function pointIn(element: EventTarget | null, event: MouseEvent): Point {
  const { left, top } = (element as Element).getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** The far end of the selection, if the pointer is on its near one. */
export function oppositeEdge(report: Report, x: number): number | undefined {
  const selection = report.selection.value;
  const isNear = (ts: number): boolean =>
    Math.abs(report.view.scale.value.x(ts) - x) <= EDGE_PIXELS;
  if (selection && isNear(selection.to)) return selection.from;
  return selection && isNear(selection.from) ? selection.to : undefined;
}

function dragToPan({ view, rows }: Report, down: PointerEvent, click?: () => void): void {
  let last = down;
  const move = (event: PointerEvent): void => {
    view.pan(last.clientX - event.clientX);
    rows.wantedScroll.value = rows.scroll.value + last.clientY - event.clientY;
    last = event;
  };
  trackDrag(down, { move, click });
}

/** Selects a range; with Shift, the middle button or a finger it pans. */
export function startDrag(
  report: Report,
  down: PointerEvent,
  draft: Signal<Range | null>,
  click: () => void,
): void {
  const target = down.currentTarget;
  const { view } = report;
  if (down.button === MIDDLE_BUTTON || (down.shiftKey && !down.button)) dragToPan(report, down);
  else if (down.pointerType === "touch") dragToPan(report, down, click);
  else if (!down.button) {
    const timeOf = (event: PointerEvent): number =>
      clamp(view.scale.value.ts(pointIn(target, event).x), view.whole.from, view.whole.to);
    const fixed = oppositeEdge(report, pointIn(target, down).x) ?? timeOf(down);
    trackDrag(down, {
      move: (event) => (draft.value = between(fixed, timeOf(event))),
      end: () => {
        report.select(draft.value);
        draft.value = null;
      },
      click,
    });
  }
}

function makeLineCurrent({ rows }: Report, y: number): void {
  rows.currentKey.value = rows.lineAt(y)?.key ?? "";
}

export function clickAt(report: Report, point: Point, toggles: boolean): void {
  const edge = edgeAt(report, point);
  report.dependencies.chosen.value = edge ?? null;
  if (edge) return;
  makeLineCurrent(report, point.y);
  start(report.picks.at(placeAt(report, point), toggles));
}

export async function zoomToEventAt(report: Report, point: Point): Promise<void> {
  await report.picks.at(placeAt(report, point), false);
  const event = report.picks.last.value;
  if (event?.dur) report.view.jump(padded(covering([event]), 0.1));
}

export async function openMenuAt(report: Report, point: Point, event: MouseEvent): Promise<void> {
  makeLineCurrent(report, point.y);
  const place = placeAt(report, point);
  const found = place && (await report.ask("event", place)).event;
  if (!report.picks.all.value.some(({ id }) => id === found?.id))
    await report.picks.at(place, false);
  openTimelineMenu(report, { x: event.clientX, y: event.clientY });
}

/** A pinch comes as the wheel with Ctrl. A plain turn scrolls, unless `alwaysZooms`. */
export function turnWheel(
  report: Report,
  event: WheelEvent,
  anchor: number,
  alwaysZooms: boolean,
): void {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
  const [across, down] = [event.deltaX * unit, event.deltaY * unit];
  if (event.shiftKey || Math.abs(across) > Math.abs(down)) report.view.pan(across || down);
  else if (alwaysZooms || event.ctrlKey || event.metaKey)
    report.view.zoom(Math.exp(clamp(down * 0.01, -0.35, 0.35)), anchor);
  else return;
  event.preventDefault();
}

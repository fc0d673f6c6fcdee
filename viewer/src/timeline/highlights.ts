// The upper canvas: what is selected, under the pointer or related. It repaints at little cost.
import type { Piece } from "../api/answers";
import type { Mark } from "../api/types";
import type { Band } from "../state/lines";
import type { Range } from "../state/range";
import type { Report } from "../state/report";
import type { Surface } from "./canvas";
import { curveBetween, dependencyCurves, inkOf, paintCurve } from "./curves";
import type { Hover } from "./hover";
import { extentOf } from "./lines";
import { boxOf, isInView, outline, paintSpan, type Box } from "./spans";

const GREYING = 0.8;
const MOST_LINK_CURVES = 16;
/** Among more events the curves within a stream would only blot out the events. */
const MOST_EVENTS_WITH_ALL_CURVES = 300;

function boxesOf(report: Report, mark: Mark): Box[] {
  const { rows, view } = report;
  if (!isInView(view.scale.value, mark)) return [];
  return rows.layout.value.bandsOf(mark).flatMap((band: Band) => {
    const { y, height } = extentOf(report, band);
    const top = rows.sticks(band.line) ? y : Math.max(y, rows.stickyHeight.value);
    if (top >= y + height || top > rows.height.value) return [];
    return boxOf(view.scale.value, mark, top, y + height - top);
  });
}

function veil(
  { context, height }: Surface,
  left: number,
  right: number,
  ink: string,
  alpha: number,
): void {
  context.globalAlpha = alpha;
  context.fillStyle = ink;
  context.fillRect(left, 0, Math.max(right - left, 0), height);
  context.globalAlpha = 1;
}

function paintDependencies(surface: Surface, report: Report, hover: Hover): void {
  const { context, inks } = surface;
  const shown = report.dependencies.shown.value;
  if (!shown) return;
  const path = report.dependencies.path.value;
  const onPath = new Set([...(path ?? [])].flatMap(({ cause, effect }) => [cause, effect]));
  if (shown.mode === "curves") veil(surface, 0, surface.width, inks.surface, GREYING);
  shown.graph.events.forEach((mark, index) => {
    context.globalAlpha = !path || onPath.has(index) ? 1 : 0.25;
    for (const box of boxesOf(report, mark)) paintSpan(surface, { look: mark }, box);
  });
  const curves = dependencyCurves(report);
  for (const [edge, curve] of curves) {
    const isStressed = path?.has(edge) ?? false;
    if (edge.link === "stream_order" && curves.length > MOST_EVENTS_WITH_ALL_CURVES && !isStressed)
      continue;
    context.globalAlpha = !path || isStressed ? 1 : 0.2;
    const width = isStressed || edge === hover.edge.value ? 3 : 1.75;
    paintCurve(surface, curve, inkOf(edge.link, inks), width);
  }
  context.globalAlpha = 1;
}

/** What has no event of its own lies on its thread's or stream's line. */
function placeOfPiece(report: Report, piece: Piece): Box | undefined {
  const line = report.rows.layout.value.nearestLine(piece.actor);
  if (!line) return undefined;
  const y = report.rows.yOf(line);
  const isHidden = !report.rows.sticks(line) && y < report.rows.stickyHeight.value;
  return isHidden ? undefined : boxOf(report.view.scale.value, piece, y + 2, 16);
}

function paintCriticalPath(surface: Surface, report: Report): void {
  const { context, inks } = surface;
  const { shown, current } = report.criticalPath;
  if (!shown.value) return;
  veil(surface, 0, surface.width, inks.surface, GREYING);
  const trail = new Path2D();
  let actor = 0;
  for (const piece of shown.value.pieces) {
    if (!isInView(report.view.scale.value, piece)) continue;
    const boxes = piece.id ? boxesOf(report, piece) : [];
    for (const box of boxes) paintSpan(surface, { look: piece }, box);
    const box = boxes[0] ?? placeOfPiece(report, piece);
    if (!box) continue;
    if (piece.ts === current.value?.ts) outline(surface, box, inks.outlier, 2);
    if (piece.actor === actor) trail.moveTo(box.x, box.y + box.height);
    else trail.lineTo(box.x, box.y + box.height);
    actor = piece.actor;
    trail.lineTo(box.x + box.width, box.y + box.height);
  }
  context.strokeStyle = inks.outlier;
  context.lineWidth = 2;
  context.stroke(trail);
}

function paintPicks(surface: Surface, report: Report): void {
  const { inks } = surface;
  for (const event of report.picks.all.value) {
    for (const link of report.dependencies.shown.value ? [] : event.links) {
      for (const box of boxesOf(report, link)) outline(surface, box, inks.accent, 2);
      const [cause, effect] = link.outgoing ? [event, link] : [link, event];
      const hasCurve = event.links.length <= MOST_LINK_CURVES && link.link !== "projection";
      const curve = hasCurve && curveBetween(report, cause, effect, link.link);
      if (curve) paintCurve(surface, curve, inks.accent, 1.25);
    }
    for (const box of boxesOf(report, event)) outline(surface, box, inks.text, 2);
  }
}

function paintRanges(surface: Surface, report: Report, selection: Range | null): void {
  const { inks, width } = surface;
  const xOf = (ts: number): number =>
    Math.round(Math.min(Math.max(report.view.scale.value.x(ts), -2), width + 2));
  const filter = report.filter.value;
  if (filter) {
    veil(surface, 0, xOf(filter.from), inks.raised, 0.7);
    veil(surface, xOf(filter.to), width, inks.raised, 0.7);
  }
  if (!selection) return;
  const [left, right] = [xOf(selection.from), xOf(selection.to)];
  veil(surface, left, right, inks.accent, 0.06);
  for (const x of [left, right]) veil(surface, x, x + 1, inks.accent, 0.9);
}

export function paintHighlights(
  surface: Surface,
  report: Report,
  hover: Hover,
  selection: Range | null,
): void {
  const { context, inks, width } = surface;
  paintCriticalPath(surface, report);
  paintDependencies(surface, report, hover);
  paintRanges(surface, report, selection);
  const pointer = hover.pointer.value;
  if (pointer) veil(surface, Math.round(pointer.x), Math.round(pointer.x) + 1, inks.muted, 0.35);
  const hovered = hover.found.value?.event;
  for (const box of hovered ? boxesOf(report, hovered) : []) outline(surface, box, inks.text, 1);
  paintPicks(surface, report);
  context.fillStyle = inks.muted;
  if (report.rows.stickyHeight.value)
    context.fillRect(0, report.rows.stickyHeight.value - 1, width, 1);
}

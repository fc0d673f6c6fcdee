// Counters as charts. Where a pixel has many values, a shade runs from the least to the greatest.
import { emptyValues, type Values } from "../api/tile";
import { formatValue } from "../format";
import type { Band } from "../state/lines";
import type { Report } from "../state/report";
import type { Wants } from "../state/tiles";
import type { Surface } from "./canvas";
import { seriesColor } from "./colors";

const CAPTION_HEIGHT = 14;

export type CounterBand = Extract<Band, { type: "counters" }>;

/** By pixel. */
export function counterValues(report: Report, strip: number, wants: Wants): Values {
  const scale = report.view.scale.value;
  const values = emptyValues(Math.ceil(scale.width));
  const end = scale.x(report.view.recorded.to) + 1;
  for (const { tile, from, to } of report.tiles.pieces(strip, scale, wants)) {
    const last = Math.min(scale.x(to), end, values.mean.length);
    for (let x = Math.max(Math.ceil(scale.x(from)), 0); x < last && tile.values; x++) {
      const bin = Math.floor((scale.ts(x) - tile.start) / tile.binWidth);
      values.low[x] = tile.values.low[bin] ?? NaN;
      values.mean[x] = tile.values.mean[bin] ?? NaN;
      values.high[x] = tile.values.high[bin] ?? NaN;
    }
  }
  return values;
}

type Edge = (x: number) => number;

/** Calls `visit` for each stretch of pixels over which both edges stay level. */
function eachStep(
  width: number,
  top: Edge,
  bottom: Edge,
  visit: (x: number, width: number, top: number, bottom: number) => void,
): void {
  for (let x = 0, end = 1; x < width; x = end++) {
    const [upper, lower] = [top(x), bottom(x)];
    while (end < width && top(end) === upper && bottom(end) === lower) end++;
    if (!Number.isNaN(upper + lower)) visit(x, end - x, upper, lower);
  }
}

function fillBetween({ context, width }: Surface, top: Edge, bottom: Edge, alpha: number): void {
  context.globalAlpha = alpha;
  eachStep(width, top, bottom, (x, length, upper, lower) => {
    context.fillRect(x, upper, length, lower - upper);
  });
  context.globalAlpha = 1;
}

function traceEdge({ context, width }: Surface, edge: Edge): void {
  eachStep(width, edge, edge, (x, length, y) => {
    const before = Number.isNaN(edge(x - 1)) ? y : edge(x - 1);
    context.fillRect(x, Math.min(y, before) - 1, 1, Math.abs(y - before) + 1);
    if (length > 1) context.fillRect(x, y - 1, length, 1);
  });
}

function paintCaption({ context, inks }: Surface, text: string, x: number, y: number): number {
  const width = context.measureText(text).width + 8;
  context.globalAlpha = 0.8;
  context.fillStyle = inks.surface;
  context.fillRect(x, y, width, CAPTION_HEIGHT);
  context.globalAlpha = 1;
  context.fillStyle = inks.muted;
  context.fillText(text, x + 4, y + 7.5);
  return width;
}

function paintLegend(surface: Surface, band: CounterBand, x: number, y: number): void {
  const { context, inks } = surface;
  band.counters.forEach(({ row }, index) => {
    const width = paintCaption(surface, `      ${row.name}`, x, y);
    context.fillStyle = seriesColor(index, inks.isDark);
    context.fillRect(x + 8, y + 3, 8, 8);
    x += width;
  });
}

/** The scale is that of the whole report, so that it holds still while the view moves. */
function extentOf({ counters }: CounterBand, isStacked: boolean): [number, number] {
  const highs = counters.map(({ strip }) => Math.max(strip.high ?? 0, 0));
  const lows = counters.map(({ strip }) => Math.min(strip.low ?? 0, 0));
  if (!isStacked && counters.every(({ row }) => row.unit === "%")) highs.push(100);
  const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
  return isStacked ? [sum(lows), sum(highs)] : [Math.min(...lows), Math.max(...highs)];
}

export function paintCounters(
  surface: Surface,
  report: Report,
  band: CounterBand,
  top: number,
  wants: Wants,
): void {
  const { context, inks } = surface;
  const { row } = band.line;
  const isStacked = report.rows.stacked.value.has(row.id);
  const [low, high] = extentOf(band, isStacked);
  const room = band.height - (row.kind === "counters" ? CAPTION_HEIGHT + 2 : 1);
  const yOf = (value: number | undefined): number =>
    Math.round(top + band.height - (((value ?? NaN) - low) / (high - low || 1)) * room);
  const edgeOf =
    (values: Float64Array): Edge =>
    (x) =>
      yOf(values[x]);
  const isGrouped = report.rows.all.get(row.parent)?.kind === "counters";
  const firstColor = isGrouped ? report.rows.tree.value.children(row.parent).indexOf(row) : 0;

  // Values below zero stack downwards.
  const sums = [Math.max, Math.min].map((side) => ({
    side,
    reached: new Float64Array(Math.ceil(surface.width)),
  }));
  band.counters.forEach(({ strip }, index) => {
    const values = counterValues(report, strip.id, wants);
    context.fillStyle = seriesColor(firstColor + index, inks.isDark);
    if (isStacked) {
      for (const sum of sums) {
        const next = sum.reached.map((value, x) => value + sum.side(values.mean[x] || 0, 0));
        fillBetween(surface, edgeOf(next), edgeOf(sum.reached), 0.7);
        sum.reached = next;
      }
      return;
    }
    if (band.counters.length === 1) fillBetween(surface, edgeOf(values.mean), () => yOf(0), 0.18);
    fillBetween(surface, edgeOf(values.high), edgeOf(values.low), 0.22);
    traceEdge(surface, edgeOf(values.mean));
  });
  const width = paintCaption(
    surface,
    (low ? `${formatValue(low, row.unit)} to ` : "") + formatValue(high, row.unit),
    0,
    top,
  );
  if (row.kind === "counters") paintLegend(surface, band, width, top);
}

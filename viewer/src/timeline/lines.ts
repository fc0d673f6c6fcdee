// The lower canvas: every line with its events. It changes only when the view does.
import { MOST_LISTED } from "../api/tile";
import type { Band, Line } from "../state/lines";
import type { Report } from "../state/report";
import { Wants } from "../state/tiles";
import { paintBins, type BinPictures } from "./bins";
import type { Surface } from "./canvas";
import { paintCounters } from "./counters";
import { ticksOf } from "./ruler";
import { boxOf, isInView, outline, paintSpan } from "./spans";
import { paintStutters } from "./stutters";

const HEADING_KINDS = new Set(["process", "cpus"]);
const ACTIVITY_HEIGHT = 9;

export const isHeading = (line: Line): boolean =>
  line.role === "row" && HEADING_KINDS.has(line.row.kind);

/** Where events are drawn on a band, which leaves a gap to the next. */
export function extentOf(report: Report, band: Band): { y: number; height: number } {
  const y = report.rows.yOf(band.line) + band.offset;
  if (band.type === "activity") return { y: y + 4, height: ACTIVITY_HEIGHT };
  return { y, height: band.height > 2 ? band.height - 1 : band.height };
}

function paintStrip(
  surface: Surface,
  report: Report,
  band: Exclude<Band, { type: "counters" }>,
  pictures: BinPictures,
  wants: Wants,
): void {
  const scale = report.view.scale.value;
  const { y, height } = extentOf(report, band);
  const sought = report.search.text.value.toLowerCase();
  const pieces = report.tiles.pieces(band.strip, scale, wants);
  pieces.forEach(({ tile, from, to }, index) => {
    const before = pieces[index - 1];
    const followsItsLike =
      before?.to === from &&
      before.tile.binWidth <= tile.binWidth &&
      before.tile.spans.length < MOST_LISTED;
    for (const span of tile.spans) {
      const isPainted = followsItsLike && span.ts < from;
      if (isPainted || span.ts >= to || span.ts + span.dur <= from || !isInView(scale, span))
        continue;
      const box = boxOf(scale, span, y, height);
      if (band.type === "activity") {
        surface.context.fillStyle = surface.inks.activity;
        surface.context.fillRect(box.x, y, box.width, height);
        continue;
      }
      paintSpan(surface, span, box);
      if (sought && span.look.name.toLowerCase().includes(sought))
        outline(surface, box, surface.inks.match, 2);
    }
  });
  for (const piece of pieces)
    paintBins(surface, pictures, scale, piece, { style: band.type, y, height });
  paintStutters(surface, report, band, { y, height });
}

function paintGround(surface: Surface, line: Line, y: number, grid: readonly number[]): void {
  const { context, inks, width } = surface;
  context.fillStyle = isHeading(line) ? inks.raised : inks.surface;
  context.fillRect(0, y, width, line.height);
  context.fillStyle = inks.grid;
  context.fillRect(0, y + line.height - 1, width, 1);
  if (!isHeading(line)) for (const x of grid) context.fillRect(x, y, 1, line.height);
}

/** Returns whether it had all the tiles that it needs. */
export function paintLines(surface: Surface, report: Report, pictures: BinPictures): boolean {
  const { rows, tiles } = report;
  const scale = report.view.scale.value;
  const grid = ticksOf(scale).times.map((ts) => Math.round(scale.x(ts)));
  const wants = new Wants();
  pictures.startFrame();
  for (const line of rows.visible.value) {
    const top = rows.yOf(line);
    paintGround(surface, line, top, grid);
    for (const band of line.bands) {
      const y = top + band.offset;
      if (y > surface.height || y + band.height < 0) continue;
      if (band.type === "counters") paintCounters(surface, report, band, y, wants);
      else if (!report.dependencies.focused.value)
        paintStrip(surface, report, band, pictures, wants);
    }
  }
  return tiles.request("lines", wants);
}

import type { Span } from "../api/tile";
import type { Scale } from "../state/range";
import { fillFitted, type Surface } from "./canvas";
import { paintOf } from "./colors";

const LABEL_MARGIN = 4;
const LOWEST_LABELLED = 12;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** In whole pixels, at least one wide, and cut off a little outside the canvas. */
export function boxOf(
  scale: Scale,
  { ts, dur }: { ts: number; dur: number },
  y: number,
  height: number,
): Box {
  const x = Math.round(Math.max(scale.x(ts), -8));
  const right = Math.round(Math.min(scale.x(ts + dur), scale.width + 8));
  return { x, y, width: Math.max(right - x, 1), height };
}

export function isInView({ range }: Scale, { ts, dur }: { ts: number; dur: number }): boolean {
  return ts <= range.to && ts + dur >= range.from;
}

export function paintSpan(
  { context, inks }: Surface,
  { look }: Pick<Span, "look">,
  box: Box,
): void {
  const paint = paintOf(look, inks.isDark);
  context.fillStyle = box.width > 3 ? paint.fill : paint.strongFill;
  // The last pixel stays clear, to part it from a neighbour of the same name.
  context.fillRect(box.x, box.y, box.width > 3 ? box.width - 1 : box.width, box.height);
  if (box.height < LOWEST_LABELLED || box.width < 2 * LOWEST_LABELLED) return;
  const left = Math.max(box.x, 0) + LABEL_MARGIN;
  const room = box.x + box.width - LABEL_MARGIN - left;
  context.fillStyle = paint.text;
  fillFitted(context, look.name, left, box.y + box.height / 2 + 0.5, room);
}

export function outline({ context }: Surface, box: Box, color: string, thickness: number): void {
  const width = Math.max(box.width - 1, 2);
  context.strokeStyle = color;
  context.lineWidth = thickness;
  context.strokeRect(box.x - 0.5, box.y + 0.5, width + 1, Math.max(box.height - 1, 1));
}

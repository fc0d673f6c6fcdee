import { formatDuration, formatTime } from "../format";
import { lengthOf, type Range, type Scale } from "../state/range";
import type { Surface } from "./canvas";

const TICK_SPACING = 96;
const MOST_DIGITS = 5;

export interface Ticks {
  /** Labels count from here, so that they stay short however deep the zoom. */
  base: number;
  step: number;
  times: number[];
}

export function ticksOf({ range, nsPerPixel }: Scale): Ticks {
  const least = Math.max(TICK_SPACING * nsPerPixel, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const block = 1000 ** Math.ceil(Math.log10(step * 20) / 3);
  const first = Math.ceil(range.from / step);
  const count = Math.min(Math.floor(range.to / step) - first + 1, 200);
  const times = Array.from({ length: count }, (_, index) => (first + index) * step);
  const isShort = Math.abs(range.from) < step * 10 ** MOST_DIGITS;
  return { base: isShort ? 0 : Math.trunc(range.from / block) * block, step, times };
}

export function baseLabel(scale: Scale): string {
  const { base, step } = ticksOf(scale);
  return base ? `${formatTime(base, 1000 ** Math.ceil(Math.log10(step * 20) / 3))} +` : "";
}

function paintSelection(surface: Surface, scale: Scale, selection: Range): void {
  const { context, inks, width, height } = surface;
  const left = Math.max(scale.x(selection.from), -2);
  const right = Math.min(scale.x(selection.to), width + 2);
  if (right < left) return;
  const label = formatDuration(lengthOf(selection));
  const labelWidth = context.measureText(label).width + 12;
  const x = Math.min(Math.max((left + right - labelWidth) / 2, 0), width - labelWidth);
  context.fillStyle = inks.accent;
  context.fillRect(left, height - 3, Math.max(right - left, 1), 3);
  context.beginPath();
  context.roundRect(x, 3, labelWidth, height - 4, 3);
  context.fill();
  context.fillStyle = inks.surface;
  context.fillText(label, x + 6, height / 2 + 1);
}

export function paintRuler(surface: Surface, scale: Scale, selection: Range | null): void {
  const { context, inks, height } = surface;
  const { base, step, times } = ticksOf(scale);
  const furthest = Math.max(Math.abs(scale.range.from - base), Math.abs(scale.range.to - base));
  for (const ts of times) {
    const x = Math.round(scale.x(ts));
    context.fillStyle = inks.line;
    context.fillRect(x, 5, 1, height);
    for (let part = 1; part < 5; part++)
      context.fillRect(Math.round(scale.x(ts + (part * step) / 5)), height - 3, 1, 3);
    context.fillStyle = inks.muted;
    context.fillText(formatTime(ts - base, step, furthest), x + 5, height / 2);
  }
  if (selection) paintSelection(surface, scale, selection);
}

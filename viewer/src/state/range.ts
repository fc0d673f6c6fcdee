export interface Range {
  readonly from: number;
  readonly to: number;
}

const NARROWEST_VIEW = 40;

export const lengthOf = (range: Range): number => range.to - range.from;
export const clamp = (value: number, low: number, high: number): number =>
  Math.max(low, Math.min(high, value));

/** In whole nanoseconds, whichever comes first. */
export function between(a: number, b: number): Range {
  return { from: Math.round(Math.min(a, b)), to: Math.round(Math.max(a, b)) };
}

export function covering(events: readonly { ts: number; dur: number }[]): Range {
  return events.reduce(
    (range, { ts, dur }) => ({ from: Math.min(range.from, ts), to: Math.max(range.to, ts + dur) }),
    { from: Infinity, to: -Infinity },
  );
}

export function padded(range: Range, fraction: number): Range {
  const margin = Math.max(lengthOf(range) * fraction, (NARROWEST_VIEW - lengthOf(range)) / 2);
  return { from: range.from - margin, to: range.to + margin };
}

export function shifted(range: Range, ns: number): Range {
  return { from: range.from + ns, to: range.to + ns };
}

/** `anchor` is the fraction of the range that stays in place. */
export function zoomed(range: Range, factor: number, anchor: number): Range {
  const length = Math.max(lengthOf(range) * factor, NARROWEST_VIEW);
  const from = range.from + (lengthOf(range) - length) * anchor;
  return { from, to: from + length };
}

export function keptWithin(range: Range, bounds: Range): Range {
  const wide = padded(range, 0);
  if (lengthOf(wide) >= lengthOf(bounds)) return bounds;
  return shifted(wide, clamp(0, bounds.from - wide.from, bounds.to - wide.to));
}

/** Maps a range of time onto pixels. */
export class Scale {
  readonly nsPerPixel: number;

  constructor(
    readonly range: Range,
    readonly width: number,
  ) {
    this.nsPerPixel = lengthOf(range) / Math.max(width, 1);
  }

  x(ts: number): number {
    return (ts - this.range.from) / this.nsPerPixel;
  }

  ts(x: number): number {
    return this.range.from + x * this.nsPerPixel;
  }
}

// A tile is one strip over 256 bins of time. Replies pack it as flat lists of numbers.
import type { Look, PackedTile } from "./types";

// As in src/analysis/timeline/tile.h.
export const BINS = 256;
export const HIGHEST_LEVEL = 52;
/** A tile with so many spans may have summed up further ones. */
export const MOST_LISTED = 2048;

export interface Span {
  ts: number;
  dur: number;
  look: Look;
}

/** The events that are too narrow to list, in one bin. */
export interface Bin {
  index: number;
  count: number;
  /** Their time over the bin's, which overlaps can take above 1. */
  busy: number;
  /** Of the longest. */
  look: Look;
  hasOutlier: boolean;
}

/** By bin; NaN where the counter has no value yet. */
export interface Values {
  low: Float64Array;
  mean: Float64Array;
  high: Float64Array;
}

export interface Tile {
  start: number;
  binWidth: number;
  /** Longest first, so that of two that overlap both can be seen. */
  spans: Span[];
  /** As in the reply, since objects would take several times the memory. */
  packedBins: Int32Array;
  looks: readonly Look[];
  values?: Values;
}

const NO_LOOK: Look = { name: "", hash: 0, color: 0, kind: "other" };

export function emptyValues(length: number): Values {
  const empty = (): Float64Array => new Float64Array(length).fill(NaN);
  return { low: empty(), mean: empty(), high: empty() };
}

function unpackValues(before: number | null, packed: readonly (number | null)[]): Values {
  const values = emptyValues(BINS);
  let held = before ?? NaN;
  for (let bin = 0, at = 0; bin < BINS; bin++) {
    const isListed = packed[at] === bin;
    const field = (offset: number): number => (isListed ? (packed[at + offset] ?? NaN) : held);
    values.low[bin] = field(1);
    values.mean[bin] = field(2);
    values.high[bin] = field(3);
    held = field(4);
    if (isListed) at += 5;
  }
  return values;
}

export function unpackTile(
  packed: PackedTile,
  looks: readonly Look[],
  level: number,
  column: number,
): Tile {
  const place = { start: column * BINS * 2 ** level, binWidth: 2 ** level, looks };
  if ("values" in packed) {
    const values = unpackValues(packed.before, packed.values);
    return { ...place, spans: [], packedBins: new Int32Array(), values };
  }
  const spans = [];
  for (let at = 0; at < packed.spans.length; at += 3) {
    const field = (offset: number): number => packed.spans[at + offset] ?? 0;
    spans.push({ ts: field(0), dur: field(1), look: looks[field(2)] ?? NO_LOOK });
  }
  spans.sort((a, b) => b.dur - a.dur);
  const packedBins = Int32Array.from(packed.bins, (field) => Math.min(field, 2 ** 31 - 1));
  return { ...place, spans, packedBins };
}

export function binsOf({ packedBins, looks }: Tile): Bin[] {
  const bins = [];
  for (let at = 0; at < packedBins.length; at += 5)
    bins.push({
      index: packedBins[at] ?? 0,
      count: packedBins[at + 1] ?? 0,
      busy: (packedBins[at + 2] ?? 0) / 100,
      look: looks[packedBins[at + 3] ?? 0] ?? NO_LOOK,
      hasOutlier: packedBins[at + 4] === 1,
    });
  return bins;
}

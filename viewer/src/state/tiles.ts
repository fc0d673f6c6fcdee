// Keeps tiles, fetches those that the last frame missed, and finds stand-ins for them meanwhile.
import { computed, signal, type ReadonlySignal } from "@preact/signals";
import { outage } from "../api/client";
import { BINS, HIGHEST_LEVEL, unpackTile, type Tile } from "../api/tile";
import { start } from "./notice";
import { namesLaunches } from "./preferences";
import { lengthOf, type Range, type Scale } from "./range";
import type { Report } from "./report";

const FINER_LEVELS_TRIED = 3;
const MOST_TILES = 6000;
const MOST_REQUESTS = 3;
const MOST_STRIPS_ASKED = 128;
const RETRY_MS = 2000;

/** The part of a tile that is to be drawn. */
export interface Piece extends Range {
  tile: Tile;
}

/** The strips that are wanted in one column of tiles. */
interface Want {
  level: number;
  column: number;
  strips: number[];
  isUrgent: boolean;
}

/** That at which a bin is more than one pixel wide, and at most two. */
function levelFor(nsPerPixel: number): number {
  return Math.min(Math.max(Math.floor(Math.log2(nsPerPixel)) + 1, 0), HIGHEST_LEVEL);
}

/** Makes the effect that is running depend on these. */
const watch = (...signals: ReadonlySignal<unknown>[]): unknown[] =>
  signals.map((each) => each.value);

const tileWidth = (level: number): number => BINS * 2 ** level;

/** What one canvas needs for one frame. */
export class Wants {
  readonly columns = new Map<string, Want>();

  add(strip: number, level: number, column: number, isUrgent: boolean): void {
    const key = `${level} ${column} ${Number(isUrgent)}`;
    const want = this.columns.get(key);
    if (want) want.strips.push(strip);
    else this.columns.set(key, { level, column, strips: [strip], isUrgent });
  }

  /** Whether the frame had all its own tiles. */
  get isMet(): boolean {
    return ![...this.columns.values()].some(({ isUrgent }) => isUrgent);
  }
}

export class TileCache {
  /** Changes whenever tiles arrive. */
  private readonly arrivals = signal(0);
  /** Least recently used first. Tiles carry names, so another way to name starts afresh. */
  private readonly store = computed(() => ({
    launches: Number(namesLaunches.value),
    tiles: new Map<string, Tile>(),
    asked: new Set<string>(),
  }));
  private readonly wantsByCanvas = new Map<string, Wants>();
  private requests = 0;

  constructor(private readonly report: Report) {}

  private find(strip: number, level: number, column: number): Tile | undefined {
    const { tiles } = this.store.value;
    const key = `${strip} ${level} ${column}`;
    const tile = tiles.get(key);
    if (tile && tiles.delete(key)) tiles.set(key, tile);
    return tile;
  }

  private standIns(strip: number, level: number, column: number, range: Range): Piece[] {
    const at = (other: number, ts: number): Tile | undefined =>
      this.find(strip, other, Math.floor(ts / tileWidth(other)));
    const finerAt = (finer: number): Piece[] =>
      Array.from({ length: 2 ** (level - finer) }, (_, index) => {
        const from = column * tileWidth(level) + index * tileWidth(finer);
        const tile = at(finer, from);
        return tile ? [{ tile, from, to: from + tileWidth(finer) }] : [];
      }).flat();

    const halves = level ? finerAt(level - 1) : [];
    if (halves.length === 2) return halves;
    for (let coarser = level + 1; coarser <= this.topLevel(); coarser++) {
      const tile = at(coarser, range.from);
      if (tile) return [{ tile, ...range }];
    }
    for (let finer = level - 1; finer >= Math.max(level - FINER_LEVELS_TRIED, 0); finer--) {
      const pieces = finerAt(finer);
      if (pieces.length) return pieces;
    }
    return [];
  }

  private topLevel(): number {
    return levelFor(lengthOf(this.report.view.whole) / BINS);
  }

  /** The best there is for the strip, in order of time. What is missing goes into `wants`. */
  pieces(strip: number, scale: Scale, wants: Wants): Piece[] {
    const level = levelFor(scale.nsPerPixel);
    const width = tileWidth(level);
    const { recorded } = this.report.view;
    const first = Math.floor(Math.max(scale.range.from, recorded.from) / width);
    const last = Math.floor(Math.min(scale.range.to, recorded.to) / width);
    const pieces = [];
    for (let column = first; column <= last; column++) {
      const range = { from: column * width, to: (column + 1) * width };
      const tile = this.find(strip, level, column);
      if (!tile) wants.add(strip, level, column, true);
      pieces.push(...(tile ? [{ tile, ...range }] : this.standIns(strip, level, column, range)));
    }

    // For the next move: the neighbours, and a coarse tile that can stand in anywhere.
    const top = Math.max(this.topLevel(), level);
    const spares: [number, number][] = [
      [top, Math.floor(recorded.from / tileWidth(top))],
      [top, Math.floor(recorded.to / tileWidth(top))],
    ];
    if (first * width > recorded.from) spares.push([level, first - 1]);
    if ((last + 1) * width <= recorded.to) spares.push([level, last + 1]);
    for (const spare of spares) if (!this.find(strip, ...spare)) wants.add(strip, ...spare, false);
    return pieces;
  }

  /** Replaces what that canvas wanted before, so a view that was passed costs nothing more. Returns
   * whether the frame was whole; if not, it is painted again as tiles arrive. */
  request(canvas: string, wants: Wants): boolean {
    this.wantsByCanvas.set(canvas, wants);
    this.fetchMore();
    if (!wants.isMet) watch(outage, this.arrivals);
    return wants.isMet;
  }

  private fetchMore(): void {
    const { tiles, asked } = this.store.peek();
    const wants = [...this.wantsByCanvas.values()].flatMap(({ columns }) => [...columns.values()]);
    const urgent = wants.filter(({ isUrgent }) => isUrgent);
    const most = urgent.length ? MOST_REQUESTS : 1;
    for (const want of urgent.length ? urgent : wants) {
      if (this.requests >= most || outage.peek()) return;
      const place = `${want.level} ${want.column}`;
      const strips = [...new Set(want.strips)]
        .filter((strip) => !tiles.has(`${strip} ${place}`) && !asked.has(`${strip} ${place}`))
        .slice(0, MOST_STRIPS_ASKED);
      if (strips.length) start(this.fetch({ ...want, strips }));
    }
  }

  private async fetch({ level, column, strips }: Want): Promise<void> {
    const { tiles, asked, launches } = this.store.peek();
    const keyOf = (strip: number): string => `${strip} ${level} ${column}`;
    const finish = (): void => {
      for (const strip of strips) asked.delete(keyOf(strip));
      this.requests--;
      this.arrivals.value++;
      this.fetchMore();
    };
    for (const strip of strips) asked.add(keyOf(strip));
    this.requests++;
    try {
      const parameters = { level, column, launches, strips: strips.join() };
      const reply = await this.report.ask("tiles", parameters);
      for (const packed of reply.tiles)
        tiles.set(keyOf(packed.strip), unpackTile(packed, reply.looks, level, column));
    } catch (error) {
      setTimeout(finish, RETRY_MS);
      throw error;
    }
    for (const key of tiles.keys()) if (tiles.size <= MOST_TILES || !tiles.delete(key)) break;
    finish();
  }
}

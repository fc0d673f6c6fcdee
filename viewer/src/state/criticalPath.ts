// The critical path, while it is shown. A long one comes coarse, and again for each closer view.
import { signal } from "@preact/signals";
import type { Piece } from "../api/answers";
import { start, tell } from "./notice";
import { covering, lengthOf, padded, type Range } from "./range";
import type { Report } from "./report";

const MOST_PIECES = 4000;
const REST_MS = 250;

interface Loaded {
  pieces: Piece[];
  coarse: boolean;
  range: Range;
}

export class CriticalPath {
  readonly shown = signal<Loaded | null>(null);
  readonly current = signal<Piece | null>(null);
  private request?: AbortController;
  private timer?: number;

  constructor(private readonly report: Report) {}

  hide(): void {
    this.request?.abort();
    this.shown.value = this.current.value = null;
  }

  async show(range: Range = this.report.view.whole): Promise<void> {
    this.request?.abort();
    this.request = new AbortController();
    const parameters = {
      from: Math.floor(range.from),
      to: Math.ceil(range.to),
      limit: MOST_PIECES,
    };
    const reply = await this.report.run("critical-path", parameters, this.request.signal);
    if (reply.pieces.length || this.shown.value) this.shown.value = { ...reply, range };
    else tell("This report has no timed events, and so no critical path.");
  }

  /** Call it whenever the view has moved. */
  follow(view: Range): void {
    clearTimeout(this.timer);
    const loaded = this.shown.peek();
    if (!loaded) return;
    const holdsView = loaded.range.from <= view.from && loaded.range.to >= view.to;
    if (holdsView && !(loaded.coarse && lengthOf(loaded.range) > 4 * lengthOf(view))) return;
    this.timer = window.setTimeout(() => {
      if (this.shown.peek()) start(this.show(padded(view, 0.5)));
    }, REST_MS);
  }

  /** From the last piece that was stepped to, or else from the view's edge. */
  async step(direction: -1 | 1): Promise<void> {
    if (!this.shown.value) await this.show();
    const { picks, rows, view } = this.report;
    const { from, to } = view.range.value;
    const pieces = this.shown.value?.pieces ?? [];
    const current = this.current.value;
    const next =
      direction > 0
        ? pieces.find(({ ts }) => ts >= (current ? current.ts + current.dur : from))
        : pieces.filter(({ ts, dur }) => ts + dur <= (current ? current.ts : to)).at(-1);
    if (!next) return;
    this.current.value = next;
    if (next.start === undefined) picks.all.value = [];
    else await picks.goTo({ id: next.id, ts: next.start });
    if (next.start === undefined) rows.goTo(next.actor);
    view.bringIn(covering([next]), true);
  }
}

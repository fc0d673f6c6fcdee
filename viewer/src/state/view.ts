// The range of time on the screen, and the way back to earlier ones.
import { computed, signal } from "@preact/signals";
import { keptWithin, lengthOf, padded, Scale, shifted, zoomed, type Range } from "./range";

/** Moves that follow each other within this time are undone together. */
const GESTURE_PAUSE_MS = 500;
const MOST_UNDONE = 100;

export class View {
  readonly whole: Range;
  readonly range;
  readonly width = signal(0);
  readonly scale = computed(() => new Scale(this.range.value, this.width.value));
  readonly history = signal<readonly Range[]>([]);
  private lastMoved = -Infinity;

  constructor(readonly recorded: Range) {
    this.whole = padded(recorded, 0.005);
    this.range = signal(this.whole);
  }

  /** As one step of a gesture. */
  move(wanted: Range): void {
    const [before, range] = [this.range.peek(), keptWithin(wanted, this.whole)];
    if (range.from === before.from && range.to === before.to) return;
    if (performance.now() - this.lastMoved > GESTURE_PAUSE_MS)
      this.history.value = [...this.history.peek().slice(-MOST_UNDONE), before];
    this.lastMoved = performance.now();
    this.range.value = range;
  }

  jump(range: Range): void {
    this.lastMoved = -Infinity;
    this.move(range);
    this.lastMoved = -Infinity;
  }

  zoom(factor: number, anchor: number): void {
    this.move(zoomed(this.range.peek(), factor, anchor));
  }

  pan(pixels: number): void {
    this.move(shifted(this.range.peek(), pixels * this.scale.peek().nsPerPixel));
  }

  undo(): void {
    this.range.value = this.history.value.at(-1) ?? this.range.value;
    this.history.value = this.history.value.slice(0, -1);
    this.lastMoved = -Infinity;
  }

  /** Pans to a range that is off the screen, and may zoom in on one that is too narrow to see. */
  bringIn(target: Range, magnifies: boolean): void {
    const range = this.range.value;
    const pixels = lengthOf(target) / this.scale.value.nsPerPixel;
    if (magnifies && pixels > 0 && pixels < 4) this.jump(padded(target, 8));
    else if (target.to < range.from || target.from > range.to)
      this.jump(shifted(range, target.from - range.from - 0.4 * lengthOf(range)));
  }
}

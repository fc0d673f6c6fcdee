// Which rows are shown, and where they are on the screen.
import { batch, computed, signal } from "@preact/signals";
import type { Mark, Row } from "../api/types";
import type { Dependencies } from "./dependencies";
import { Layout, rowsInFocus, rowsMatching, type Band, type Line } from "./lines";
import { clamp } from "./range";
import { RowTree } from "./rowTree";

/** Pinned lines that would take more of the height scroll with the rest. */
const MOST_PINNED = 0.6;

export function toggled<Item>(items: Iterable<Item>, item: Item): Set<Item> {
  const result = new Set(items);
  if (!result.delete(item)) result.add(item);
  return result;
}

export class Rows {
  /** The rows of the whole report. */
  readonly all: RowTree;
  /** Those of the range that the user has filtered to. */
  readonly filtered = signal<RowTree | null>(null);
  readonly tree = computed(
    () => (this.dependencies.shown.value ? null : this.filtered.value) ?? this.all,
  );

  readonly opened = signal<ReadonlyMap<number, boolean>>(new Map());
  readonly listedInFull = signal<ReadonlySet<number>>(new Set());
  readonly pinned = signal<readonly number[]>([]);
  readonly stacked = signal<ReadonlySet<number>>(new Set());
  readonly nameFilter = signal("");
  readonly currentKey = signal("");
  readonly wantedScroll = signal(0);
  readonly height = signal(0);

  private readonly only = computed(() => {
    const focus = this.dependencies.focused.value;
    if (focus) return rowsInFocus(this.all, focus);
    return this.nameFilter.value.trim()
      ? rowsMatching(this.tree.value, this.nameFilter.value)
      : null;
  });

  /** What is opened or closed among a few chosen rows is forgotten with that choice. */
  private readonly openedNow = computed(() =>
    this.only.value ? signal<ReadonlyMap<number, boolean>>(new Map()) : this.opened,
  );

  readonly layout = computed(
    () =>
      new Layout(this.tree.value, {
        opened: this.openedNow.value.value,
        listedInFull: this.listedInFull.value,
        pinned: this.pinned.value.flatMap((id) => this.tree.value.get(id) ?? this.unfiltered(id)),
        only: this.only.value,
      }),
  );

  readonly scroll = computed(() =>
    clamp(this.wantedScroll.value, 0, Math.max(this.layout.value.height - this.height.value, 0)),
  );

  readonly stickyHeight = computed(() => {
    const { pinnedHeight } = this.layout.value;
    return pinnedHeight <= MOST_PINNED * this.height.value ? pinnedHeight : 0;
  });

  /** The lines on the screen; those that stick come last, as they lie on top. */
  readonly visible = computed(() => {
    const layout = this.layout.value;
    const first = layout.indexAt(this.scroll.value + this.stickyHeight.value);
    const last = layout.indexAt(this.scroll.value + this.height.value);
    const scrolled = layout.lines.slice(first, last + 1).filter((line) => !this.sticks(line));
    const pinned = layout.lines.slice(0, this.pinned.value.length);
    return [...scrolled, ...pinned.filter((line) => this.sticks(line))];
  });

  readonly current = computed(() =>
    this.layout.value.lines.find(({ key }) => key === this.currentKey.value),
  );

  constructor(
    rows: readonly Row[],
    private readonly dependencies: Pick<Dependencies, "shown" | "focused">,
  ) {
    this.all = new RowTree(rows);
  }

  /** A row that has no work in the range filtered to, and so no share. */
  private unfiltered(id: number): Row[] {
    const row = this.all.get(id);
    return row ? [{ ...row, share: undefined, busy: undefined }] : [];
  }

  sticks(line: Line): boolean {
    return line.top < this.stickyHeight.value;
  }

  yOf(line: Line): number {
    return line.top - (this.sticks(line) ? 0 : this.scroll.value);
  }

  lineAt(y: number): Line | undefined {
    const layout = this.layout.value;
    const top = y < this.stickyHeight.value ? y : y + this.scroll.value;
    return top < layout.height ? layout.lines[layout.indexAt(top)] : undefined;
  }

  bandAt(y: number): Band | undefined {
    const line = this.lineAt(y);
    const within = line ? y - this.yOf(line) : 0;
    return line?.bands.find((band) => within < band.offset + band.height) ?? line?.bands.at(-1);
  }

  private setOpen(ids: Iterable<number>, isOpen: boolean): void {
    const opened = this.openedNow.value;
    const changed = new Map(opened.value);
    for (const id of ids) changed.set(id, isOpen);
    opened.value = changed;
  }

  toggle(line: Line): void {
    if (line.role === "more") {
      const index = this.layout.value.lines.indexOf(line);
      this.listedInFull.value = toggled(this.listedInFull.value, line.row.id);
      this.currentKey.value = this.layout.value.lines[index]?.key ?? "";
    } else if (line.isOpen !== undefined) {
      this.setOpen([line.row.id], !line.isOpen);
    }
  }

  /** Of a row and all below it; row 0 holds all. */
  setAllOpen(id: number, isOpen: boolean): void {
    const tree = this.tree.value;
    const ids = [id, ...tree.descendants(id).map((row) => row.id)];
    const canOpen = (row: Row | undefined): boolean =>
      row !== undefined && (row.strips.length > 1 || tree.children(row.id).length > 0);
    this.setOpen(
      ids.filter((each) => canOpen(tree.get(each))),
      isOpen,
    );
  }

  togglePin(id: number): void {
    this.pinned.value = [...toggled(this.pinned.value, id)];
  }

  makeCurrent(line: Line, band?: Band): void {
    this.currentKey.value = line.key;
    if (this.sticks(line)) return;
    const top = line.top + (band ? band.offset - 2 : 0);
    const room = this.height.value - this.stickyHeight.value;
    const bottom = top + Math.min(band ? band.height + 4 : line.height, room);
    this.wantedScroll.value = clamp(
      this.scroll.value,
      bottom - this.height.value,
      top - this.stickyHeight.value,
    );
  }

  /** Opens the row and those above it, and scrolls to it. */
  goTo(id: number): void {
    if (this.only.value?.has(id) === false) this.nameFilter.value = "";
    this.setOpen(
      this.tree.value.lineage(id).map((row) => row.id),
      true,
    );
    const line = this.layout.value.nearestLine(id);
    if (!line) return;
    this.wantedScroll.value = line.top - this.stickyHeight.value;
    this.currentKey.value = line.key;
  }

  /** Opens what it takes to see these events: device work on its stream, others on their row. */
  uncover(marks: readonly Mark[]): void {
    batch(() => {
      if (marks.some((mark) => this.only.value?.has(mark.row) === false))
        this.nameFilter.value = "";
      for (const mark of marks) {
        const lineage = this.tree.value.lineage(mark.row);
        const holds = (row: Row): boolean => row.strips.some(({ id }) => mark.strips.includes(id));
        const home =
          lineage.find((row) => row.kind === "stream" && holds(row)) ??
          lineage.find((row) => row.kind === "device" && holds(row)) ??
          lineage[0];
        const band = this.layout.value.homeOf(mark);
        const isSeen = band && band.type !== "activity" && band.height > 2;
        if (!home || (isSeen && (band.line.row === home || band.line.role === "pinned"))) continue;
        const above = lineage.slice(lineage.indexOf(home) + (home === lineage[0] ? 0 : 1));
        this.setOpen(
          above.map(({ id }) => id),
          true,
        );
      }
    });
  }
}

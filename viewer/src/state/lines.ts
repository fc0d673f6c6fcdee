// Lays rows out as lines, top to bottom. A line is a stack of bands, and a band draws one strip,
// or several counters.
import type { Mark, Row, Strip } from "../api/types";
import { detailOf, type RowTree } from "./rowTree";

export const LANE_HEIGHT = 18;
const LINE_MARGIN = 2;
const THIN_LANE_HEIGHT = 2;
const MARKS_HEIGHT = 10;
const COUNTER_HEIGHT = 36;
const COUNTERS_HEIGHT = 64;

const SHALLOW_LANES = 8;
const FULL_LANES_OF_CLOSED_DEEP_ROW = 3;
const MOST_THIN_LANES = 24;
const MOST_OVERLAID = 12;
const KERNELS_LISTED = 5;

export type Band = { line: Line; offset: number; height: number } & (
  | { type: "spans" | "marks" | "activity"; strip: number; layer?: string }
  | { type: "counters"; counters: { row: Row; strip: Strip }[] }
);

export interface Line {
  key: string;
  row: Row;
  role: "row" | "pinned" | "more";
  depth: number;
  top: number;
  height: number;
  /** Undefined if there is nothing to open. */
  isOpen?: boolean;
  /** How many of the row's children a "more" line stands for. */
  hidden: number;
  bands: Band[];
}

export interface LayoutChoices {
  /** Rows that the user has opened or closed. */
  opened: ReadonlyMap<number, boolean>;
  /** Rows that list all their kernels. */
  listedInFull: ReadonlySet<number>;
  pinned: readonly Row[];
  /** If given, only these are shown. Those with a child among them start open. */
  only: ReadonlySet<number> | null;
}

const laneCount = (row: Row): number =>
  row.strips.filter((strip) => strip.type === "spans" && !strip.layer).length;

function addBands(line: Line, tree: RowTree, showsAllLanes: boolean): void {
  const { row, bands } = line;
  let bottom = LINE_MARGIN;
  const place = (height: number): { line: Line; offset: number; height: number } => {
    bottom += height;
    return { line, offset: bottom - height, height };
  };
  const fullLanes = laneCount(row) > SHALLOW_LANES ? FULL_LANES_OF_CLOSED_DEEP_ROW : 1;
  let lane = 0;
  for (const strip of row.strips) {
    if (strip.type === "counter") {
      bands.push({
        ...place(tree.get(row.parent)?.kind === "thread" ? LANE_HEIGHT : COUNTER_HEIGHT),
        type: "counters",
        counters: [{ row, strip }],
      });
    } else if (strip.type === "marks") {
      const height = row.strips.length > 1 ? MARKS_HEIGHT : LANE_HEIGHT;
      bands.push({ ...place(height), type: "marks", strip: strip.id });
    } else if (showsAllLanes || strip.layer || lane++ < fullLanes) {
      bands.push({ ...place(LANE_HEIGHT), type: "spans", strip: strip.id, layer: strip.layer });
    } else if (lane <= fullLanes + MOST_THIN_LANES) {
      bands.push({ ...place(THIN_LANE_HEIGHT), type: "spans", strip: strip.id });
    }
  }
  if (row.kind === "counters") {
    const counters = tree
      .children(row.id)
      .slice(0, MOST_OVERLAID)
      .flatMap((child) => child.strips.map((strip) => ({ row: child, strip })));
    bands.push({ ...place(COUNTERS_HEIGHT), type: "counters", counters });
  } else if (row.activity && !line.isOpen) {
    bands.push({ ...place(LANE_HEIGHT), type: "activity", strip: row.activity });
  }
  line.height = Math.max(bottom, LINE_MARGIN + LANE_HEIGHT) + LINE_MARGIN;
}

export class Layout {
  readonly lines: Line[] = [];
  readonly pinnedHeight: number;
  height = 0;
  private readonly lineOfRow = new Map<number, Line>();
  private readonly bandsOfStrip = new Map<number, Band[]>();

  constructor(
    private readonly tree: RowTree,
    private readonly choices: LayoutChoices,
  ) {
    for (const row of choices.pinned) this.add(row, "pinned", 0, false);
    this.pinnedHeight = this.height;
    this.addChildren(undefined, 0);
  }

  private shownChildren(id: number): readonly Row[] {
    const { only } = this.choices;
    const children = this.tree.children(id);
    const chosen = only ? children.filter((child) => only.has(child.id)) : [];
    return chosen.length || (only && !id) ? chosen : children;
  }

  private startsOpen(row: Row, hasChildren: boolean): boolean {
    const { only } = this.choices;
    if (!hasChildren) return laneCount(row) <= SHALLOW_LANES;
    return only ? this.tree.children(row.id).some(({ id }) => only.has(id)) : Boolean(row.open);
  }

  private add(row: Row, role: Line["role"], depth: number, hasChildren: boolean): Line {
    const key = `${role} ${row.id}`;
    const line: Line = { key, row, role, depth, top: this.height, height: 0, hidden: 0, bands: [] };
    if (role === "more") {
      line.height = LANE_HEIGHT + 2 * LINE_MARGIN;
    } else {
      if (hasChildren || laneCount(row) > 1)
        line.isOpen = this.choices.opened.get(row.id) ?? this.startsOpen(row, hasChildren);
      addBands(line, this.tree, line.isOpen ?? true);
      this.lineOfRow.set(row.id, line);
    }
    for (const band of line.bands)
      for (const id of stripsOf(band))
        this.bandsOfStrip.set(id, [...(this.bandsOfStrip.get(id) ?? []), band]);
    this.lines.push(line);
    this.height += line.height;
    return line;
  }

  private addChildren(parent: Row | undefined, depth: number): void {
    const children = this.shownChildren(parent?.id ?? 0);
    const isShortened =
      (parent?.kind === "kernels" || parent?.kind === "draws") &&
      children.length > KERNELS_LISTED + 1 &&
      !this.choices.only &&
      !this.choices.listedInFull.has(parent.id);
    for (const row of isShortened ? children.slice(0, KERNELS_LISTED) : children) {
      const hasChildren = this.tree.children(row.id).length > 0;
      if (this.add(row, "row", depth, hasChildren).isOpen) this.addChildren(row, depth + 1);
    }
    if (isShortened)
      this.add(parent, "more", depth, false).hidden = children.length - KERNELS_LISTED;
  }

  /** The index of the line at that distance from the top. */
  indexAt(y: number): number {
    let low = 0;
    for (let high = this.lines.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if ((this.lines[middle]?.top ?? 0) <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The row's line, or else that of the nearest row above it that has one. */
  nearestLine(row: number): Line | undefined {
    for (const { id } of this.tree.lineage(row)) {
      const line = this.lineOfRow.get(id);
      if (line) return line;
    }
    return undefined;
  }

  /** Every band that holds the event, its own first. In a closed row that is the summary. */
  bandsOf(mark: Mark): Band[] {
    const bands = mark.strips.flatMap((strip) => this.bandsOfStrip.get(strip) ?? []);
    const summary = this.nearestLine(mark.row)?.bands.find(({ type }) => type === "activity");
    return bands.length || !summary ? bands : [summary];
  }

  /** The one band that stands for the event. For device work it is the stream's. */
  homeOf(mark: Mark): Band | undefined {
    const bands = this.bandsOf(mark);
    return (
      bands.find(({ line }) => line.role === "pinned") ??
      bands.find(({ line }) => line.row.kind === "stream") ??
      bands[0]
    );
  }
}

export function stripsOf(band: Band): number[] {
  return band.type === "counters" ? band.counters.map(({ strip }) => strip.id) : [band.strip];
}

function withAncestors(tree: RowTree, ids: Iterable<number>): Set<number> {
  const rows = new Set<number>();
  for (const id of ids)
    for (let row = tree.get(id); row && !rows.has(row.id); row = tree.get(row.parent))
      rows.add(row.id);
  return rows;
}

/** The row above stands for kernels' own rows, if those are many. */
export function rowsInFocus(tree: RowTree, marks: readonly Mark[]): Set<number> {
  const rows = [...new Set(marks.map(({ row }) => row))].flatMap((id) => tree.get(id) ?? []);
  const areMany = rows.filter(({ kind }) => kind === "kernel").length > KERNELS_LISTED;
  return withAncestors(
    tree,
    rows.map((row) => (areMany && row.kind === "kernel" ? row.parent : row.id)),
  );
}

export function rowsMatching(tree: RowTree, text: string): Set<number> {
  const wanted = text.trim().toLowerCase();
  const matches = tree.rows.filter((row) =>
    `${row.name} ${detailOf(row)}`.toLowerCase().includes(wanted),
  );
  return withAncestors(
    tree,
    matches.map(({ id }) => id),
  );
}

import type { Row } from "../api/types";

export class RowTree {
  private readonly byId = new Map<number, Row>();
  private readonly byParent = new Map<number, Row[]>();

  constructor(readonly rows: readonly Row[]) {
    for (const row of rows) {
      this.byId.set(row.id, row);
      const siblings = this.byParent.get(row.parent);
      if (siblings) siblings.push(row);
      else this.byParent.set(row.parent, [row]);
    }
  }

  get(id: number): Row | undefined {
    return this.byId.get(id);
  }

  /** Row 0 holds those at the top. */
  children(id: number): readonly Row[] {
    return this.byParent.get(id) ?? [];
  }

  /** The row itself, its parent, and so on. */
  lineage(id: number): Row[] {
    const rows = [];
    for (let row = this.get(id); row; row = this.get(row.parent)) rows.push(row);
    return rows;
  }

  descendants(id: number): Row[] {
    const rows = [...this.children(id)];
    for (const row of rows) for (const child of this.children(row.id)) rows.push(child);
    return rows;
  }

  /** Where the row is, as in "python › Stream 7 › Kernels". */
  path(id: number): string {
    return this.lineage(id)
      .reverse()
      .filter((row) => row.kind !== "kernel")
      .map((row) =>
        row.kind === "device"
          ? detailOf(row) || row.name
          : row.rank === undefined
            ? row.name
            : `${row.name} (rank ${row.rank})`,
      )
      .join(" › ");
  }
}

/** What tells a row from its namesakes. */
export function detailOf(row: Row): string {
  const device = `Device ${row.device ?? ""}`;
  if (row.device !== undefined) return row.name === device ? "" : device;
  if (row.kind === "counters") return row.unit ?? "";
  const id = String(row.pid ?? row.tid ?? "");
  const rank = row.rank === undefined ? "" : `rank ${row.rank}`;
  return [rank, row.name.includes(id) ? "" : id].filter(Boolean).join(" · ");
}

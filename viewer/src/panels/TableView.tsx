// Any of the server's tables, formatted by the types of its columns and sortable by each.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Cell, Column, Table } from "../api/types";
import { formatCell } from "../format";
import { Grid, ShareBar, type GridColumn, type Order } from "./Grid";

const ROWS_MEASURED = 100;
const WIDEST_COLUMN = 2400;

/** Roughly, in pixels. */
const widthOf = (text: string): number =>
  6.6 * text.length + 1.4 * (text.match(/[\dA-Z%]/g)?.length ?? 0);

function describe({ name, type, help }: Column, cells: readonly Cell[]): GridColumn {
  // Each cell names its own unit.
  const title = type === "plain" ? name : name.replace(/ \((ns|MB|MB\/s)\)$/, "");
  const widest = Math.max(
    widthOf(title) + 6,
    ...cells.map((cell) => widthOf(formatCell(cell, type))),
  );
  const isNumeric = cells.some((cell) => typeof cell === "number");
  const width = 18 + Math.min(Math.ceil(widest), WIDEST_COLUMN);
  const track = isNumeric || width < 200 ? `${width}px` : `minmax(200px, ${width}px)`;
  return { title, help: help ?? undefined, isNumeric, width: track };
}

/** Empty cells come first, then numbers, then text. */
function compare(a: Cell | undefined, b: Cell | undefined): number {
  const rank = (cell: typeof a): number =>
    typeof cell === "string" ? 2 : Number(typeof cell === "number");
  if (typeof a === "string" && typeof b === "string")
    return a.localeCompare(b, "en", { numeric: true });
  return rank(a) - rank(b) || Number(a) - Number(b);
}

interface Props {
  label: string;
  table: Table;
  /** The columns to show, in order; all if it is not given. */
  shown?: readonly number[];
  activate?: (cells: Cell[]) => void;
}

export function TableView({ label, table, shown, activate }: Props): JSX.Element {
  const [order, setOrder] = useState<Order | null>(null);
  const indexes = shown ?? table.columns.map((_, index) => index);
  const typeOf = (index: number): Column["type"] => table.columns[index]?.type ?? "plain";
  const columns = useMemo(() => {
    const measured = [...table.rows.slice(0, ROWS_MEASURED), ...table.rows.slice(-ROWS_MEASURED)];
    return indexes.flatMap((index) => {
      const column = table.columns[index];
      return column
        ? describe(
            column,
            measured.map((cells) => cells[index] ?? null),
          )
        : [];
    });
  }, [table]);
  const rows = useMemo(() => {
    const index = order && indexes[order.column];
    if (typeof index !== "number") return table.rows;
    return [...table.rows].sort((a, b) => (order?.descends ? -1 : 1) * compare(a[index], b[index]));
  }, [table, order]);

  return (
    <Grid
      label={label}
      identity={rows}
      columns={columns}
      count={rows.length}
      order={order}
      sorter={(column) => () =>
        setOrder({
          column,
          descends:
            order?.column === column ? !order.descends : Boolean(columns[column]?.isNumeric),
        })
      }
      activate={(row, key) => {
        if (!key) activate?.(rows[row] ?? []);
      }}
      cellsOf={(row) =>
        indexes.map((index) => {
          const cell = rows[row]?.[index] ?? null;
          const text = formatCell(cell, typeOf(index));
          return typeOf(index) === "percent" && typeof cell === "number" ? (
            <ShareBar percent={cell} text={text} />
          ) : (
            text
          );
        })
      }
    />
  );
}

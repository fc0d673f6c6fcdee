// A table that makes elements only for the rows on the screen.
import { useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useSize } from "../shell/hooks";
import { Icon } from "../shell/Icon";
import { clamp } from "../state/range";

const ROW_HEIGHT = 22;
const SPARE_ROWS = 8;

export interface GridColumn {
  title: string;
  help?: string;
  /** As a track of a CSS grid. */
  width: string;
  isNumeric: boolean;
}

export interface Order {
  column: number;
  descends: boolean;
}

interface Props {
  label: string;
  columns: readonly GridColumn[];
  count: number;
  cellsOf: (row: number) => ComponentChildren[];
  order?: Order | null;
  /** For a column that can be sorted by, the function that does so. */
  sorter?: (column: number) => (() => void) | undefined;
  /** On a click or Enter. `key` is set for the left and right arrows. */
  activate?: (row: number, key?: string) => void;
  /** The table returns to its top when this changes. */
  identity: unknown;
}

function Head({ columns, order, sorter }: Props): JSX.Element {
  return (
    <div role="row" class="head">
      {columns.map(({ title, help, isNumeric }, index) => {
        const sort = sorter?.(index);
        const direction =
          order?.column === index ? (order.descends ? "descending" : "ascending") : undefined;
        return (
          <div
            role="columnheader"
            aria-sort={direction}
            title={help}
            class={isNumeric ? "numeric" : ""}
          >
            {sort ? (
              <button onClick={sort}>
                {title}
                {direction && <Icon name={order?.descends ? "down" : "up"} />}
              </button>
            ) : (
              title
            )}
          </div>
        );
      })}
    </div>
  );
}

export function Grid(props: Props): JSX.Element {
  const { label, columns, count, cellsOf, activate, identity } = props;
  const ref = useRef<HTMLDivElement>(null);
  const [height, scroll, current] = [useSignal(0), useSignal(0), useSignal(-1)];
  useSize(ref, "clientHeight", height);
  useLayoutEffect(() => {
    current.value = -1;
    ref.current?.scrollTo({ top: (scroll.value = 0) });
  }, [identity]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== ref.current) return;
    const page = Math.floor(height.value / ROW_HEIGHT) - 1;
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -count,
      End: count,
    };
    if (event.key in steps) {
      current.value = clamp(current.value + steps[event.key as keyof typeof steps], 0, count - 1);
      const top = current.value * ROW_HEIGHT;
      ref.current?.scrollTo({ top: clamp(scroll.value, top + 2 * ROW_HEIGHT - height.value, top) });
    } else if (
      current.value >= 0 &&
      current.value < count &&
      /^(Enter|ArrowLeft|ArrowRight)$/.test(event.key)
    ) {
      activate?.(current.value, event.key === "Enter" ? undefined : event.key);
      if (event.key !== "Enter") return;
    } else return;
    event.preventDefault();
  };

  const first = clamp(Math.floor(scroll.value / ROW_HEIGHT) - SPARE_ROWS, 0, count);
  const end = Math.min(first + Math.ceil(height.value / ROW_HEIGHT) + 2 * SPARE_ROWS, count);
  return (
    <div
      class="grid"
      role="grid"
      aria-label={label}
      aria-rowcount={count + 1}
      tabIndex={0}
      ref={ref}
      style={{ "--columns": columns.map(({ width }) => width).join(" ") }}
      onScroll={({ currentTarget }) => (scroll.value = currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <Head {...props} />
      <div
        role="rowgroup"
        style={{ height: `${count * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}
      >
        {Array.from({ length: end - first }, (_, offset) => first + offset).map((row) => (
          <div
            key={row}
            role="row"
            aria-rowindex={row + 2}
            aria-selected={row === current.value}
            onClick={() => {
              current.value = row;
              activate?.(row);
            }}
          >
            {cellsOf(row).map((cell, index) => (
              <div
                role="gridcell"
                class={columns[index]?.isNumeric ? "numeric" : ""}
                title={typeof cell === "string" && cell.length > 24 ? cell : undefined}
              >
                {cell}
              </div>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}

export function ShareBar({ percent, text }: { percent: number; text: string }): JSX.Element {
  return (
    <span class="share-bar" style={{ "--share": `${clamp(percent, 0, 100)}%` }}>
      {text}
    </span>
  );
}

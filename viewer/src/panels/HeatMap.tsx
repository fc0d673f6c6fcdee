// A grid of values as shades of one colour, with a cursor that the pointer and the arrow keys move.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../state/range";

const MOST_LABELS = 8;
const INK = [222, 59, 64];
const MOVES: Record<string, [number, number] | undefined> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

export interface Spot {
  row: number;
  column: number;
}

interface Props {
  title: string;
  /** By row and column; null where there is nothing. */
  values: (number | null)[][];
  rowLabels: string[];
  columnLabels: string[];
  format: (value: number) => string;
  describe: (spot: Spot) => string;
  activate: (spot: Spot) => void;
}

/** One warm-up step would make all the rest pale, so the scale ends a little short of the top. */
function topOf(values: Props["values"]): number {
  const sorted = values
    .flat()
    .filter((value) => value !== null)
    .sort((a, b) => a - b);
  const largest = sorted.at(-1) ?? 0;
  const rowTops = values.map((row) => {
    const own = row.filter((value) => value !== null).sort((a, b) => a - b);
    return own[Math.floor(0.8 * (own.length - 1))] ?? 0;
  });
  return Math.min(largest, 1.5 * Math.max(...rowTops)) || largest;
}

function Labels({ labels, side }: { labels: string[]; side: "top" | "left" }): JSX.Element {
  const every = 2 ** Math.max(Math.ceil(Math.log2(labels.length / MOST_LABELS)), 0);
  return (
    <div class={`heat-labels from-${side}`} aria-hidden>
      {labels.map(
        (label, index) =>
          index % every === 0 && (
            <span style={{ [side]: `${(100 * (index + 0.5)) / labels.length}%` }}>{label}</span>
          ),
      )}
    </div>
  );
}

export function HeatMap(props: Props): JSX.Element {
  const { values, rowLabels, columnLabels } = props;
  const [rows, columns] = [rowLabels.length, columnLabels.length];
  const canvas = useRef<HTMLCanvasElement>(null);
  const [wanted, moveTo] = useState<Spot | null>(null);
  const within = ({ row, column }: Spot): Spot => ({
    row: clamp(Math.floor(row), 0, rows - 1),
    column: clamp(Math.floor(column), 0, columns - 1),
  });
  const spot = wanted && within(wanted);
  const top = useMemo(() => topOf(values), [values]);
  useLayoutEffect(() => {
    const image = new ImageData(columns, rows);
    values.forEach((row, y) =>
      row.forEach((value, x) => {
        const alpha = value === null ? 0 : 12 + 243 * Math.min(value / (top || 1), 1);
        image.data.set([...INK, alpha], 4 * (y * columns + x));
      }),
    );
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [values]);

  const under = (event: MouseEvent & { currentTarget: HTMLElement }): Spot => {
    const box = event.currentTarget.getBoundingClientRect();
    return within({
      row: (rows * (event.clientY - box.top)) / box.height,
      column: (columns * (event.clientX - box.left)) / box.width,
    });
  };
  const press = (event: KeyboardEvent): void => {
    const move = MOVES[event.key];
    if (move)
      moveTo(
        spot ? { row: spot.row + move[0], column: spot.column + move[1] } : { row: 0, column: 0 },
      );
    else if (event.key === "Enter" && spot) props.activate(spot);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <figure class="heat-map">
      <figcaption>
        <span class="reading" aria-live="polite">
          {spot ? props.describe(spot) : props.title}
        </span>
        <span class="muted">
          0 <span class="heat-scale" /> {props.format(top)}
        </span>
      </figcaption>
      <Labels labels={rowLabels} side="top" />
      <div class="heat-cells">
        <canvas
          ref={canvas}
          width={columns}
          height={rows}
          tabIndex={0}
          role="img"
          aria-label={props.title}
          onMouseMove={(event) => moveTo(under(event))}
          onMouseLeave={() => moveTo(null)}
          onClick={(event) => props.activate(under(event))}
          onKeyDown={press}
        />
        {spot && (
          <span
            class="heat-cursor"
            style={{
              top: `${(100 * spot.row) / rows}%`,
              left: `${(100 * spot.column) / columns}%`,
              height: `${100 / rows}%`,
              width: `${100 / columns}%`,
            }}
          />
        )}
      </div>
      <Labels labels={columnLabels} side="left" />
    </figure>
  );
}

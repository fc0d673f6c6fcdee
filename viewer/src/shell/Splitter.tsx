import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { clamp } from "../state/range";
import { trackDrag } from "./drag";

const SMALLEST = 100;
const KEY_STEP = 24;

interface Props {
  label: string;
  size: Signal<number>;
  /** On which side of the splitter the sized part lies. */
  side: "left" | "right" | "below";
}

export function Splitter({ label, size, side }: Props): JSX.Element {
  const axis = side === "below" ? "clientY" : "clientX";
  const resize = (from: number, moved: number): void => {
    const room = side === "below" ? innerHeight : innerWidth;
    size.value = Math.round(clamp(from + (side === "left" ? moved : -moved), SMALLEST, 0.8 * room));
  };
  return (
    <div
      class={`splitter ${side}`}
      role="separator"
      aria-label={label}
      aria-orientation={side === "below" ? "horizontal" : "vertical"}
      aria-valuenow={size.value}
      tabIndex={0}
      onPointerDown={(down) => {
        const from = size.value;
        trackDrag(down, { move: (event) => resize(from, event[axis] - down[axis]) });
      }}
      onKeyDown={(event) => {
        if (!event.key.startsWith("Arrow")) return;
        resize(size.value, /Left|Up/.test(event.key) ? -KEY_STEP : KEY_STEP);
        event.preventDefault();
      }}
    />
  );
}

// Painting a canvas at the screen's density, in the page's colours, whenever what it shows changes.
import { computed, effect, signal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { isDark } from "../state/preferences";

const INKS = [
  "surface",
  "raised",
  "line",
  "grid",
  "text",
  "muted",
  "accent",
  "activity",
  "outlier",
  "match",
  "event-wait",
  "in-stream",
] as const;

export type Inks = Record<(typeof INKS)[number], string> & { isDark: boolean; font: string };

const inks = computed(() => {
  const style = getComputedStyle(document.documentElement);
  const colors = INKS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]);
  const font = `11px ${style.fontFamily}`;
  return { isDark: isDark.value, ...Object.fromEntries(colors), font } as Inks;
});

export interface Surface {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  inks: Inks;
}

const density = signal(devicePixelRatio);
function watchDensity(): void {
  density.value = devicePixelRatio;
  const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
  query.addEventListener("change", watchDensity, { once: true });
}
watchDensity();

function prepare(canvas: HTMLCanvasElement): Surface | undefined {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [columns, rows] = [Math.round(width * density.value), Math.round(height * density.value)];
  if (canvas.width !== columns || canvas.height !== rows)
    Object.assign(canvas, { width: columns, height: rows });
  const context = canvas.getContext("2d");
  if (!context || !width || !height) return undefined;
  context.setTransform(density.value, 0, 0, density.value, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = inks.value.font;
  context.textRendering = "optimizeSpeed"; // which leaves out ligatures
  context.textBaseline = "middle";
  context.imageSmoothingEnabled = false;
  return { context, width, height, inks: inks.value };
}

/** `paint` runs in the next frame after any signal that it read has changed. It returns false
 * while it lacks data, and the canvas is marked as busy until a paint is whole. */
export function usePainter(
  ref: RefObject<HTMLCanvasElement | null>,
  paint: (surface: Surface) => boolean,
  inputs: readonly unknown[],
): void {
  useLayoutEffect(() => {
    const canvas = ref.current;
    if (!canvas) return undefined;
    let frame = 0;
    let stopWatching: (() => void) | undefined;
    const paintNow = (): void => {
      let isPainted = false;
      cancelAnimationFrame(frame);
      stopWatching?.();
      stopWatching = effect(() => {
        const surface = isPainted ? undefined : prepare(canvas);
        if (isPainted) frame = requestAnimationFrame(paintNow);
        canvas.setAttribute("aria-busy", String(surface ? !paint(surface) : isPainted));
        isPainted = true;
      });
    };
    canvas.setAttribute("aria-busy", "true");
    // It also reports the first size, before the browser paints.
    const sizes = new ResizeObserver(paintNow);
    sizes.observe(canvas);
    return () => {
      sizes.disconnect();
      cancelAnimationFrame(frame);
      stopWatching?.();
    };
  }, inputs);
}

const textWidths = new Map<string, number>();
const MOST_WIDTHS_KEPT = 20000;
const NARROWEST_LABEL = 16;
const FEWEST_LETTERS = 5;

function widthOf(context: CanvasRenderingContext2D, text: string): number {
  let width = textWidths.get(text);
  if (width === undefined) {
    if (textWidths.size > MOST_WIDTHS_KEPT) textWidths.clear();
    textWidths.set(text, (width = context.measureText(text).width));
  }
  return width;
}

/** As much of the text as fits. */
export function fillFitted(
  context: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  room: number,
): void {
  if (room < NARROWEST_LABEL) return;
  const width = widthOf(context, text);
  const kept = Math.floor((text.length * (room - 10)) / width);
  if (width <= room) context.fillText(text, x, y);
  else if (kept >= FEWEST_LETTERS)
    context.fillText(`${text.slice(0, kept).replace(/[\ud800-\udbff]$/, "")}…`, x, y, room);
}

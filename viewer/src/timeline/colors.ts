// The colours of events. A kind has a family of hues, and a name keeps its own within that.
import type { Look } from "../api/types";

export type Rgb = readonly [number, number, number];

export interface Paint {
  fill: string;
  text: string;
  /** For what is only a pixel wide, which needs more contrast. */
  strong: Rgb;
  strongFill: string;
}

type Family = readonly [firstHue: number, hues: number, chroma: number, faintness?: number];

const ANY_HUE: Family = [0, 360, 0.06];
const GREY: Family = [260, 0, 0.012, 0.1];
const STATES = new Map<string, Family>([
  ["Running", [150, 0, 0.11]],
  ["Possibly running", [150, 0, 0.06, 0.05]],
  ["Unscheduled", [75, 0, 0.12]],
  ["In an OS call", [250, 0, 0.035, 0.07]],
]);
const FAMILIES = new Map<string, Family>([
  ["kernel", [205, 85, 0.095]],
  ["collective", [335, 25, 0.1]],
  ["graph", [180, 25, 0.08]],
  ["video", [345, 30, 0.1]],
  ["frame", [250, 0, 0.04]],
  ["api", [42, 44, 0.1]],
  ["library", [20, 40, 0.07]],
  ["python", [120, 90, 0.065]],
  ["os", [20, 60, 0.028]],
  ["overhead", [25, 0, 0.07]],
  ["cpu", [130, 70, 0.08]],
]);

/** From the OKLCH space, in which colours of one lightness look equally light. */
function fromOklch(lightness: number, chroma: number, hue: number): Rgb {
  const a = chroma * Math.cos((hue * Math.PI) / 180);
  const b = chroma * Math.sin((hue * Math.PI) / 180);
  const l = (lightness + 0.39634 * a + 0.2158 * b) ** 3;
  const m = (lightness - 0.10556 * a - 0.06385 * b) ** 3;
  const s = (lightness - 0.08948 * a - 1.29149 * b) ** 3;
  const encode = (linear: number): number =>
    Math.round(
      255 *
        (linear <= 0.0031
          ? 12.92 * Math.max(linear, 0)
          : 1.055 * Math.min(linear, 1) ** (1 / 2.4) - 0.055),
    );
  return [
    encode(4.07674 * l - 3.30771 * m + 0.23097 * s),
    encode(-1.26844 * l + 2.60976 * m - 0.34132 * s),
    encode(-0.0042 * l - 0.70342 * m + 1.70761 * s),
  ];
}

export const cssOf = (rgb: Rgb): string => `rgb(${rgb.join()})`;
export const rgbOf = (argb: number): Rgb => [(argb >>> 16) & 255, (argb >>> 8) & 255, argb & 255];

function chosenPaint(argb: number): Paint {
  const rgb = rgbOf(argb);
  const isLight = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2] > 140;
  return {
    fill: cssOf(rgb),
    text: isLight ? "#12161c" : "#fff",
    strong: rgb,
    strongFill: cssOf(rgb),
  };
}

function familyPaint(
  [firstHue, hues, chroma, faintness = 0]: Family,
  hash: number,
  isDark: boolean,
): Paint {
  const hue = firstHue + (hues * (hash % 32)) / 31;
  const shade = (((hash >> 5) % 3) - 1) * 0.025 + (isDark ? -1.5 : 1) * faintness;
  const strong = fromOklch((isDark ? 0.57 : 0.74) + shade, chroma * 1.05, hue);
  return {
    fill: cssOf(fromOklch((isDark ? 0.49 : 0.82) + shade, chroma * (isDark ? 0.95 : 0.85), hue)),
    text: isDark ? "#eef1f6" : "#1a2029",
    strong,
    strongFill: cssOf(strong),
  };
}

const paints = { light: new WeakMap<Look, Paint>(), dark: new WeakMap<Look, Paint>() };

export function paintOf(look: Look, isDark: boolean): Paint {
  const known = isDark ? paints.dark : paints.light;
  let paint = known.get(look);
  if (paint) return paint;
  if (look.color) paint = chosenPaint(look.color);
  else if (look.kind === "thread_state")
    paint = familyPaint(STATES.get(look.name) ?? GREY, 32, isDark);
  else if (look.kind === "core")
    paint = familyPaint(ANY_HUE, 11 * Number(look.name.replace(/\D/g, "")), isDark);
  else paint = familyPaint(FAMILIES.get(look.kind) ?? ANY_HUE, look.hash, isDark);
  known.set(look, paint);
  return paint;
}

/** For the counters of one chart, which are far apart in hue. */
export function seriesColor(index: number, isDark: boolean): string {
  return cssOf(fromOklch(isDark ? 0.72 : 0.6, 0.125, 255 + 137.5 * index));
}

export function hashOf(name: string): number {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x9e3779b1);
  return hash >>> 16;
}

// W, A, S and D move the view for as long as they are held.
import { covering, lengthOf } from "../state/range";
import type { Report } from "../state/report";
import { currentReport } from "../state/shelf";
import { pointerFraction } from "./command";

export const MOTIONS = { W: "Zoom in", S: "Zoom out", A: "Pan left", D: "Pan right" };

/** A tap moves as far as holding for this long. */
const TAP_MS = 70;
const DOUBLING_MS = 170;
const VIEW_WIDTH_MS = 700;
const LONGEST_STEP_MS = 100;

/** From when each key counts as held. */
const held = new Map<string, number>();

function anchorOf({ view, picks }: Report): number {
  const range = view.range.value;
  const picked = covering(picks.all.value);
  const middle = ((picked.from + picked.to) / 2 - range.from) / lengthOf(range);
  return pointerFraction.value ?? (middle >= 0 && middle <= 1 ? middle : 0.5);
}

function move(key: string, ms: number): void {
  const report = currentReport.value;
  const amount = key === "W" || key === "A" ? -ms : ms;
  if (key === "W" || key === "S") report?.view.zoom(2 ** (amount / DOUBLING_MS), anchorOf(report));
  else report?.view.pan((amount / VIEW_WIDTH_MS) * report.view.width.value);
}

function keepMoving(): void {
  const now = performance.now();
  for (const [key, since] of held) {
    if (now <= since) continue;
    move(key, Math.min(now - since, LONGEST_STEP_MS));
    held.set(key, now);
  }
  if (held.size) requestAnimationFrame(keepMoving);
}

export function startMotion(key: string): void {
  if (held.has(key)) return;
  if (!held.size) requestAnimationFrame(keepMoving);
  held.set(key, performance.now() + TAP_MS);
  move(key, TAP_MS);
}

/** Without a key, all of it. */
export function stopMotion(key?: string): void {
  if (key) held.delete(key);
  else held.clear();
}

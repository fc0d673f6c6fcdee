// The curves between linked events: where they run, and which one is under the pointer.
import type { Edge, LinkKind, Mark } from "../api/types";
import { clamp } from "../state/range";
import type { Report } from "../state/report";
import type { Inks, Surface } from "./canvas";
import { extentOf } from "./lines";

export interface Point {
  x: number;
  y: number;
}

export type Curve = readonly [Point, Point, Point, Point];

/** Further off the screen than this, a canvas loses its precision. */
const FAR = 20000;
const HIT_DISTANCE = 4;
const HIT_STEPS = 32;

function anchor(report: Report, mark: Mark, ts: number): Point | undefined {
  const band = report.rows.layout.value.homeOf(mark);
  if (!band) return undefined;
  const { y, height } = extentOf(report, band);
  return { x: clamp(report.view.scale.value.x(ts), -FAR, FAR), y: y + height / 2 };
}

/** From the end of the cause to the start of its effect; a wait on the host is freed at its end. */
export function curveBetween(
  report: Report,
  cause: Mark,
  effect: Mark,
  link: LinkKind,
): Curve | undefined {
  const reached = link === "sync" ? effect.ts + effect.dur : effect.ts;
  const from = anchor(report, cause, clamp(reached, cause.ts, cause.ts + cause.dur));
  const to = anchor(report, effect, reached);
  const { width } = report.view.scale.value;
  if (!from || !to || Math.max(from.x, to.x) < 0 || Math.min(from.x, to.x) > width)
    return undefined;
  if (from.y === to.y) {
    const [spread, lift] = [Math.max(14 - (to.x - from.x) / 2, 0), 24];
    const bend = (to.x - from.x) / 5 - spread;
    return [from, { x: from.x + bend, y: from.y + lift }, { x: to.x - bend, y: to.y + lift }, to];
  }
  const reach = clamp(Math.abs(to.x - from.x) / 2, 24, 200);
  return [from, { x: from.x + reach, y: from.y }, { x: to.x - reach, y: to.y }, to];
}

export function dependencyCurves(report: Report): [Edge, Curve][] {
  const graph = report.dependencies.shown.value?.graph;
  return (graph?.edges ?? []).flatMap((edge): [Edge, Curve][] => {
    const [cause, effect] = [graph?.events[edge.cause], graph?.events[edge.effect]];
    // Every event has its launch, and so many curves would hide those that matter.
    if (!cause || !effect || (edge.link === "launch" && edge.effect && edge.cause)) return [];
    const curve = curveBetween(report, cause, effect, edge.link);
    return curve ? [[edge, curve]] : [];
  });
}

function pointOn([a, b, c, d]: Curve, t: number): Point {
  const u = 1 - t;
  const mix = (axis: "x" | "y"): number =>
    u ** 3 * a[axis] + 3 * u * u * t * b[axis] + 3 * u * t * t * c[axis] + t ** 3 * d[axis];
  return { x: mix("x"), y: mix("y") };
}

function distanceToSegment(point: Point, a: Point, b: Point): number {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const t = clamp(((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return Math.hypot(a.x + t * dx - point.x, a.y + t * dy - point.y);
}

export function edgeAt(report: Report, point: Point): Edge | undefined {
  let nearest: Edge | undefined;
  let least = HIT_DISTANCE;
  for (const [edge, curve] of dependencyCurves(report)) {
    const xs = curve.map(({ x }) => x);
    if (point.x < Math.min(...xs) - least || point.x > Math.max(...xs) + least) continue;
    for (let step = 0; step < HIT_STEPS; step++) {
      const [a, b] = [pointOn(curve, step / HIT_STEPS), pointOn(curve, (step + 1) / HIT_STEPS)];
      const distance = distanceToSegment(point, a, b);
      if (distance < least) [nearest, least] = [edge, distance];
    }
  }
  return nearest;
}

export function inkOf(link: LinkKind, inks: Inks): string {
  if (link === "event_wait") return inks["event-wait"];
  return link === "stream_order" ? inks["in-stream"] : inks.muted;
}

export function paintCurve({ context }: Surface, curve: Curve, ink: string, width: number): void {
  const [a, b, c, d] = curve;
  context.strokeStyle = context.fillStyle = ink;
  context.lineWidth = width;
  context.beginPath();
  context.moveTo(a.x, a.y);
  context.bezierCurveTo(b.x, b.y, c.x, c.y, d.x, d.y);
  context.stroke();

  const angle = Math.atan2(d.y - c.y, d.x - c.x);
  const size = 4 + 1.5 * width;
  context.beginPath();
  context.moveTo(d.x, d.y);
  for (const side of [-0.45, 0.45])
    context.lineTo(d.x - size * Math.cos(angle + side), d.y - size * Math.sin(angle + side));
  context.fill();
}

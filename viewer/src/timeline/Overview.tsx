// The whole run in a strip: device work above, the host below, and a frame around the view.
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { binsOf } from "../api/tile";
import { trackDrag } from "../shell/drag";
import { between, lengthOf, Scale, shifted } from "../state/range";
import type { Report } from "../state/report";
import { Wants } from "../state/tiles";
import { usePainter, type Surface } from "./canvas";
import { pointIn, turnWheel } from "./gestures";

const NARROWEST_FRAME = 6;

/** By pixel: how busy the strip is, or for the host, whose ranges nest, how many events start. */
function loadOf(
  report: Report,
  strip: number,
  scale: Scale,
  wants: Wants,
  counts: boolean,
): Float32Array {
  const load = new Float32Array(Math.ceil(scale.width));
  const add = (from: number, to: number, amount: number): void => {
    const [left, right] = [Math.max(scale.x(from), 0), Math.min(scale.x(to), load.length)];
    for (let x = Math.floor(left); x < right; x++)
      load[x] = (load[x] ?? 0) + amount * (Math.min(right, x + 1) - Math.max(left, x));
  };
  for (const { tile, from, to } of strip ? report.tiles.pieces(strip, scale, wants) : []) {
    for (const { ts, dur } of tile.spans)
      if (ts < to && ts + dur > from)
        add(Math.max(ts, from), Math.min(ts + dur, to), counts ? 0.05 : 1);
    for (const { index, busy, count } of binsOf(tile)) {
      const ts = tile.start + index * tile.binWidth;
      if (ts >= from && ts < to) add(ts, ts + tile.binWidth, counts ? count : Math.max(busy, 0.01));
    }
  }
  return counts ? load.map(Math.sqrt) : load;
}

function paintLoads(surface: Surface, report: Report): boolean {
  const { context, inks, width, height } = surface;
  const { deviceOverview, hostOverview } = report.outline;
  const scale = new Scale(report.view.whole, width);
  const wants = new Wants();
  const middle = !deviceOverview ? 3 : !hostOverview ? height - 3 : Math.round(height * 0.55);
  for (const isHost of [false, true]) {
    const load = loadOf(report, isHost ? hostOverview : deviceOverview, scale, wants, isHost);
    const room = (isHost ? height - middle : middle) - 4;
    const most = Math.max(...load);
    context.fillStyle = isHost ? inks.activity : inks.accent;
    context.globalAlpha = isHost ? 1 : 0.7;
    load.forEach((amount, x) => {
      const bar = Math.ceil((room * amount) / most);
      const top = isHost ? (deviceOverview ? middle + 1 : height - bar) : middle - bar;
      if (bar > 0) context.fillRect(x, top, 1, bar);
    });
  }
  context.globalAlpha = 1;
  return report.tiles.request("overview", wants);
}

function frameOf(report: Report, scale: Scale): [left: number, right: number] {
  const { from, to } = report.view.range.value;
  const extra = Math.max(NARROWEST_FRAME - (to - from) / scale.nsPerPixel, 0) / 2;
  return [Math.round(scale.x(from) - extra), Math.round(scale.x(to) + extra)];
}

function paintFrame({ context, inks, width, height }: Surface, report: Report): boolean {
  const scale = new Scale(report.view.whole, width);
  const selection = report.window.value;
  context.fillStyle = inks.accent;
  if (selection)
    context.fillRect(
      scale.x(selection.from),
      height - 2,
      Math.max(lengthOf(selection) / scale.nsPerPixel, 2),
      2,
    );
  if (report.view.range.value === report.view.whole) return true;
  const [left, right] = frameOf(report, scale);
  context.globalAlpha = 0.5;
  context.fillStyle = inks.raised;
  context.fillRect(0, 0, left, height);
  context.fillRect(right, 0, width - right, height);
  context.globalAlpha = 1;
  context.strokeStyle = inks.text;
  context.beginPath();
  context.roundRect(left + 0.5, 1.5, right - left - 1, height - 3, 2);
  context.stroke();
  return true;
}

/** A drag moves the frame or draws a new one, and a click brings it there. */
function startDrag(report: Report, down: PointerEvent): void {
  const canvas = down.currentTarget as HTMLElement;
  const { view } = report;
  const scale = new Scale(view.whole, canvas.clientWidth);
  const timeOf = (event: PointerEvent): number => scale.ts(pointIn(canvas, event).x);
  const [before, [left, right], { x }] = [
    view.range.value,
    frameOf(report, scale),
    pointIn(canvas, down),
  ];
  const holdsFrame = before !== view.whole && x >= left && x <= right;
  trackDrag(down, {
    move: (event) =>
      view.move(
        holdsFrame
          ? shifted(before, timeOf(event) - timeOf(down))
          : between(timeOf(down), timeOf(event)),
      ),
    click: () => view.jump(shifted(before, timeOf(down) - (before.from + before.to) / 2)),
  });
}

export function Overview({ report }: { report: Report }): JSX.Element {
  const [loads, frame] = [useRef<HTMLCanvasElement>(null), useRef<HTMLCanvasElement>(null)];
  usePainter(loads, (surface) => paintLoads(surface, report), [report]);
  usePainter(frame, (surface) => paintFrame(surface, report), [report]);
  return (
    <div
      class="overview canvases"
      onPointerDown={(down) => startDrag(report, down)}
      onWheel={(event) => turnWheel(report, event, 0.5, true)}
    >
      <canvas ref={loads} />
      <canvas ref={frame} />
    </div>
  );
}

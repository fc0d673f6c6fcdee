// Marks the stutters on rows of frames, at every zoom.
import type { Band } from "../state/lines";
import type { Report } from "../state/report";
import { fillFitted, type Surface } from "./canvas";
import { boxOf, isInView } from "./spans";

const LEAST_WIDTH = 2;
const LABEL_MARGIN = 4;

export function paintStutters(
  { context, inks }: Surface,
  report: Report,
  band: Band,
  { y, height }: { y: number; height: number },
): void {
  const scale = report.view.scale.value;
  for (const stutter of report.stutters.value.get(band.line.row.id) ?? []) {
    const frame = { ts: stutter.start_ns, dur: stutter.end_ns - stutter.start_ns };
    if (!isInView(scale, frame)) continue;
    const { x, width } = boxOf(scale, frame, y, height);
    context.fillStyle = inks.outlier;
    context.fillRect(x, y, Math.max(width - 1, LEAST_WIDTH), height);
    const left = Math.max(x, 0) + LABEL_MARGIN;
    const room = x + width - LABEL_MARGIN - left;
    context.fillStyle = inks.surface;
    if (room > 4 * LABEL_MARGIN)
      fillFitted(context, `${stutter.cause} stutter`, left, y + height / 2 + 0.5, room);
  }
}

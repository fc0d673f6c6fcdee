// What lies under the pointer. One question is out at a time, and then the newest is asked.
import { computed, effect, signal } from "@preact/signals";
import type { Parameters } from "../api/client";
import type { EventReply } from "../api/types";
import type { Band } from "../state/lines";
import { start } from "../state/notice";
import type { Report } from "../state/report";
import { edgeAt, type Point } from "./curves";

/** Two for the width of a bin, and one for the rounding of its edge. */
const TOLERANCE_PIXELS = 3;

/** How to ask for the event at a point of the canvas. */
export function placeAt(report: Report, { x, y }: Point): Parameters | undefined {
  const band = report.rows.bandAt(y);
  if (!band || band.line.row.kind === "counters") return undefined;
  const scale = report.view.scale.value;
  const [ts, tolerance] = [
    Math.round(scale.ts(x)),
    Math.round(TOLERANCE_PIXELS * scale.nsPerPixel),
  ];
  const strip = band.type === "counters" ? band.counters[0]?.strip.id : band.strip;
  const focused = report.dependencies.focused.value;
  if (!focused || band.type === "counters") return { strip, ts, tolerance };
  const mark = focused.find(
    (each) =>
      each.strips.includes(band.strip) &&
      ts >= each.ts - tolerance &&
      ts <= each.ts + each.dur + tolerance,
  );
  return mark && { id: mark.id, ts: mark.ts };
}

export class Hover {
  readonly pointer = signal<Point | null>(null);
  readonly found = signal<(EventReply & { band: Band }) | null>(null);
  readonly edge = computed(() => {
    const pointer = this.pointer.value;
    return pointer ? edgeAt(this.report, pointer) : undefined;
  });
  private next?: { band: Band; parameters?: Parameters };
  private isAsking = false;

  constructor(private readonly report: Report) {}

  /** Returns the function that stops it. */
  follow(): () => void {
    return effect(() => {
      const pointer = this.edge.value ? null : this.pointer.value;
      const band = pointer && this.report.rows.bandAt(pointer.y);
      const place = pointer && placeAt(this.report, pointer);
      const parameters = place ? { ...place, ...this.report.selection.value } : undefined;
      this.next = band ? { band, parameters } : undefined;
      if (!band || !parameters) this.found.value = band ? { band } : null;
      else if (!this.isAsking) start(this.ask());
    });
  }

  private async ask(): Promise<void> {
    this.isAsking = true;
    try {
      for (let asked; this.next?.parameters && this.next !== asked;) {
        asked = this.next;
        const reply = await this.report.ask("event", this.next.parameters);
        const latest = this.next as typeof asked | undefined;
        if (latest?.band === asked.band && latest.parameters)
          this.found.value = { ...reply, band: asked.band };
      }
    } finally {
      this.isAsking = false;
    }
  }
}

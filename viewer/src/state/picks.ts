// The events that the user has selected.
import { computed, signal } from "@preact/signals";
import type { Parameters } from "../api/client";
import type { EventDetails, EventKey, Link } from "../api/types";
import { stripsOf, type Band } from "./lines";
import { covering } from "./range";
import type { Report } from "./report";

export class Picks {
  readonly all = signal<readonly EventDetails[]>([]);
  readonly last = computed(() => this.all.value.at(-1));
  /** Each step builds on the one before, however fast the keys come. */
  private steps: Promise<unknown> = Promise.resolve();

  constructor(private readonly report: Report) {}

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.steps.then(step);
    this.steps = done.catch(() => undefined);
    return done;
  }

  private async find(parameters: Parameters): Promise<EventDetails | undefined> {
    return (await this.report.ask("event", parameters)).event;
  }

  private put(event: EventDetails, adds: boolean): void {
    this.all.value = [...(adds ? this.all.value.filter(({ id }) => id !== event.id) : []), event];
  }

  /** What a click does. With `toggles` the others stay. */
  at(place: Parameters | undefined, toggles: boolean): Promise<void> {
    return this.inTurn(async () => {
      const event = place && (await this.find(place));
      const others = this.all.value.filter(({ id }) => id !== event?.id);
      if (toggles && others.length < this.all.value.length) this.all.value = others;
      else if (event) this.put(event, toggles);
      else if (!toggles) this.all.value = [];
    });
  }

  restore(keys: readonly EventKey[]): Promise<void> {
    return this.inTurn(async () => {
      const events = await Promise.all(keys.map(({ id, ts }) => this.find({ id, ts })));
      this.all.value = events.filter((event) => event !== undefined);
    });
  }

  /** Selects the event, and moves the view to it. */
  goTo({ id, ts }: EventKey): Promise<void> {
    return this.inTurn(async () => {
      const event = await this.find({ id, ts });
      if (!event) return;
      const { rows, view, dependencies } = this.report;
      if (dependencies.focused.value?.every((mark) => mark.id !== id)) dependencies.hide();
      this.put(event, false);
      rows.uncover([event]);
      const band = rows.layout.value.homeOf(event);
      if (band) rows.makeCurrent(band.line, band);
      view.bringIn(covering([event]), true);
    });
  }

  /** The selected event and its band, if the current line holds it. */
  private placeOnLine(): { band?: Band; event?: EventDetails } {
    const bands = this.report.rows.current.value?.bands ?? [];
    const event = this.last.value;
    const band = bands.find((each) => stripsOf(each).some((id) => event?.strips.includes(id)));
    return band
      ? { band, event }
      : { band: bands.find(({ type }) => type === "spans") ?? bands[0] };
  }

  /** To the next or previous event of the current line. */
  stepAlong(side: "before" | "after", adds: boolean): Promise<void> {
    return this.inTurn(async () => {
      const { band, event } = this.placeOnLine();
      if (!band) return;
      const { from, to } = this.report.view.range.value;
      const ts = event?.ts ?? (side === "after" ? Math.floor(from) - 1 : Math.ceil(to) + 1);
      const found = await this.find({ strip: stripsOf(band)[0], side, ts, id: event?.id });
      if (!found) return;
      this.put(found, adds);
      this.report.view.bringIn(covering([found]), false);
    });
  }

  /** To an event in the lane above or below. */
  stepAcross(direction: -1 | 1): Promise<void> {
    return this.inTurn(async () => {
      const { band, event } = this.placeOnLine();
      const next = band?.line.bands[band.line.bands.indexOf(band) + direction];
      if (!next || !event) return;
      const strip = stripsOf(next)[0];
      const tolerance = Math.floor(event.dur / 2);
      const found =
        (await this.find({ strip, ts: event.ts + tolerance, tolerance })) ??
        (await this.find({ strip, ts: event.ts, side: "after" })) ??
        (await this.find({ strip, ts: event.ts, side: "before" }));
      if (!found) return;
      this.put(found, false);
      this.report.rows.makeCurrent(next.line, next);
      this.report.view.bringIn(covering([found]), false);
    });
  }

  /** The device work that the selected event led to, or the call or range that led to it. */
  counterpart(side: "host" | "device"): Link | undefined {
    return this.last.value?.links.find(
      ({ link, outgoing }) =>
        (link === "launch" || link === "projection") && outgoing === (side === "device"),
    );
  }
}

import { signal } from "@preact/signals";
import type { EventKey, ListedEvent } from "../api/types";
import { tell } from "./notice";
import type { Report } from "./report";

export class Search {
  readonly text = signal("");
  readonly isRunning = signal(false);
  private request?: AbortController;
  private steps: Promise<unknown> = Promise.resolve();

  constructor(private readonly report: Report) {}

  setText(text: string): void {
    this.request?.abort();
    this.text.value = text;
  }

  private async first(descends: boolean, after?: EventKey): Promise<ListedEvent | undefined> {
    const parameters = {
      ...this.report.window.value,
      text: this.text.value,
      limit: 1,
      descends: Number(descends),
      id: after?.id,
      ts: after?.ts,
    };
    this.request = new AbortController();
    return (await this.report.run("events", parameters, this.request.signal)).rows[0];
  }

  private async goToMatch(descends: boolean): Promise<void> {
    if (!this.text.value) return;
    const current = this.report.picks.last.value;
    this.isRunning.value = true;
    try {
      const { from, to } = this.report.view.range.value;
      const origin = current ?? { id: 1, ts: descends ? Math.ceil(to) + 1 : Math.floor(from) };
      const next = await this.first(descends, origin);
      const match = next ?? (await this.first(descends));
      const where = this.report.window.value ? " in the selected range" : "";
      if (!match) tell(`No event's name${where} contains “${this.text.value}”.`);
      else await this.report.picks.goTo({ id: match[5], ts: match[1] });
    } finally {
      this.isRunning.value = false;
    }
  }

  /** From the selected event, or the edge of the view, to the next or previous match in the window, and around its end. */
  step(direction: -1 | 1): Promise<void> {
    const done = this.steps.then(() => this.goToMatch(direction < 0));
    this.steps = done.catch(() => undefined);
    return done;
  }
}

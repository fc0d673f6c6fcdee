import { signal } from "@preact/signals";
import { messageOf, outage } from "../api/client";
import { sentence } from "../format";

const SHOWN_MS = 5000;

/** A passing message. One with a `command` stays, so that it can be read and copied. */
export const notice = signal<{ text: string; command?: string } | null>(null);
let timer: number | undefined;

export function tell(text: string, command?: string): void {
  notice.value = { text, command };
  clearTimeout(timer);
  if (command === undefined) timer = setTimeout(() => (notice.value = null), SHOWN_MS);
}

/** Lets a task run on, and tells the user if it fails. */
export function start(task: Promise<unknown>): void {
  task.catch((error: unknown) => {
    const wasCancelled = error instanceof DOMException && error.name === "AbortError";
    if (!wasCancelled && !outage.peek()) tell(sentence(messageOf(error)));
  });
}

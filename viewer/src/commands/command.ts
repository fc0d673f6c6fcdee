import { signal } from "@preact/signals";
import type { Report } from "../state/report";

/** One table of these drives the keys, the menus and the help. */
export interface Command {
  title: string;
  /** As in "Shift+F". The first is the one that is shown. */
  keys: readonly string[];
  /** What it would do now; nothing if it does not apply. */
  action: (report: Report) => (() => unknown) | false | null | undefined;
  isChecked?: (report: Report) => boolean;
  /** Its keys mean something else in a table or on a button. */
  needsTimeline?: boolean;
}

/** The fraction of the view at which the pointer is, if it is on the timeline. */
export const pointerFraction = signal<number | null>(null);
export const showsHelp = signal(false);

export function focusOn(id: "timeline" | "search" | "row-filter" | "panel"): void {
  const element = document.getElementById(id);
  element?.focus();
  if (element instanceof HTMLInputElement) element.select();
}

const KEY_SIGNS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

export function shownKey(key: string): string {
  return key.replace(/Arrow\w+|Escape/, (name) => KEY_SIGNS[name as keyof typeof KEY_SIGNS]);
}

import { switchTheme } from "../state/preferences";
import type { Report } from "../state/report";
import { currentReport, currentTab, shelf } from "../state/shelf";
import { focusOn, showsHelp, type Command } from "./command";
import { events } from "./events";
import { openTimelineMenu, run } from "./menus";
import { MOTIONS, startMotion, stopMotion } from "./motion";
import { page, panels } from "./page";
import { rows } from "./rows";
import { time } from "./time";

function stepTab(step: number): void {
  const count = shelf.value.length || 1;
  currentTab.value = (currentTab.value + step + count) % count;
}

/** These also work on a tab whose report is not open. */
export const ANYWHERE = [
  { title: "Previous report", keys: ["<"], run: (): void => stepTab(-1) },
  { title: "Next report", keys: [">"], run: (): void => stepTab(1) },
  { title: "Light or dark", keys: ["T"], run: switchTheme },
  { title: "These keys", keys: ["?"], run: (): void => void (showsHelp.value = true) },
];

export const contextMenu: Command = {
  title: "Menu",
  keys: [".", "ContextMenu", "Shift+F10"],
  action: (report: Report) => () => {
    const near = document.querySelector(".label.current") ?? document.getElementById("timeline");
    const box = near?.getBoundingClientRect();
    openTimelineMenu(report, { x: (box?.left ?? 0) + 120, y: (box?.top ?? 0) + 20 });
  },
};

const COMMANDS: Command[] = [
  ...[time, rows, events, page].flatMap((group: Record<string, Command>) => Object.values(group)),
  ...panels,
  contextMenu,
];

/** On a keyboard with other than Latin letters, a key counts by its place. */
function nameOf({ key, code }: KeyboardEvent): string {
  if (key === " ") return "Space";
  if (key.length > 1) return key;
  return key > "~" && code.startsWith("Key") ? code.slice(3) : key.toUpperCase();
}

function handle(event: KeyboardEvent): boolean {
  const target = event.target as HTMLElement;
  const name = nameOf(event);
  const key = event.shiftKey && /^[A-Z]/.test(name) ? `Shift+${name}` : name;
  const isOnTimeline = target === document.body || target.id === "timeline";
  if (key === "Escape" && !isOnTimeline && !target.matches("button")) {
    target.blur();
    focusOn("timeline");
    return true;
  }
  if (target.matches("input, textarea")) return false;

  const general = ANYWHERE.find(({ keys }) => keys.includes(key));
  general?.run();
  const report = currentReport.value;
  if (general || !report) return Boolean(general);
  if (name in MOTIONS) startMotion(name);
  return (
    name in MOTIONS ||
    COMMANDS.some(
      (command) =>
        command.keys.includes(key) &&
        (isOnTimeline || !command.needsTimeline) &&
        run(command, report),
    )
  );
}

export function listenToKeys(): void {
  addEventListener("keydown", (event) => {
    // Some layouts need AltGr or Option for brackets.
    const isShortcut =
      event.metaKey || ((event.ctrlKey || event.altKey) && !/^[[\]]$/.test(event.key));
    if (!isShortcut && !event.defaultPrevented && !showsHelp.value && handle(event))
      event.preventDefault();
  });
  addEventListener("keyup", (event) =>
    stopMotion(event.key === "Meta" ? undefined : nameOf(event)),
  );
  addEventListener("blur", () => stopMotion());
}

import { menu, type MenuItem } from "../shell/Menu";
import { start } from "../state/notice";
import type { Report } from "../state/report";
import { shownKey, type Command } from "./command";
import { events } from "./events";
import { page } from "./page";
import { rows } from "./rows";
import { time } from "./time";

interface Point {
  x: number;
  y: number;
}

/** Returns whether it applied. */
export function run(command: Command, report: Report): boolean {
  const action = command.action(report);
  if (action) start(Promise.resolve(action()));
  return Boolean(action);
}

/** Of those commands that apply now. */
export function itemsOf(report: Report, commands: readonly Command[]): MenuItem[] {
  return commands
    .filter((command) => command.action(report))
    .map((command) => ({
      title: command.title,
      shortcut: shownKey(command.keys[0] ?? ""),
      isChecked: command.isChecked?.(report),
      run: () => void run(command, report),
    }));
}

function open(report: Report, at: Point, groups: (readonly Command[])[]): void {
  menu.value = { ...at, groups: groups.map((group) => itemsOf(report, group)) };
}

export const EVENT_COMMANDS = [
  events.goToHost,
  events.goToDevice,
  events.goToThread,
  events.curves,
  events.focus,
  events.ncu,
  events.sim,
];
const ROW_COMMANDS = [rows.pin, rows.stack, rows.listEvents, rows.listFunctions];

export function openTimelineMenu(report: Report, at: Point): void {
  open(report, at, [
    EVENT_COMMANDS,
    [
      time.zoomToSelection,
      time.selectEvents,
      time.filter,
      time.removeFilter,
      time.undoZoom,
      time.showAll,
    ],
    ROW_COMMANDS,
  ]);
}

export function openRowMenu(report: Report, at: Point): void {
  open(report, at, [ROW_COMMANDS, [rows.openAll, rows.closeAll]]);
}

export function openOptionsMenu(report: Report, at: Point): void {
  open(report, at, [[events.criticalPath, events.nameLaunches, page.togglePanels]]);
}

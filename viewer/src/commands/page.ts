// Commands for the page as a whole.
import { notice } from "../state/notice";
import { showsPanels } from "../state/preferences";
import { PANELS, type Panel, type Report } from "../state/report";
import { focusOn, type Command } from "./command";

export function showPanel(report: Report, panel: Panel, scope = report.scope.value): void {
  report.panel.value = panel;
  report.scope.value = scope;
  showsPanels.value = true;
}

/** One thing at a time, the most passing first. */
function clearSomething(report: Report): void {
  const { criticalPath, dependencies, selection, picks, filter, rows } = report;
  if (notice.value?.command) notice.value = null;
  else if (dependencies.chosen.value) dependencies.chosen.value = null;
  else if (dependencies.shown.value) dependencies.hide();
  else if (selection.value) selection.value = null;
  else if (picks.all.value.length) picks.all.value = [];
  else if (criticalPath.shown.value) criticalPath.hide();
  else if (filter.value) filter.value = null;
  else rows.currentKey.value = "";
}

const DIGIT_KEYS = 9;

export const panels: Command[] = PANELS.slice(0, DIGIT_KEYS).map((panel, index) => ({
  title: panel,
  keys: [String(index + 1)],
  action: (report) => () => {
    showPanel(report, panel);
    setTimeout(() => focusOn("panel"));
  },
}));

export const page = {
  togglePanels: {
    title: "Show the panels",
    keys: ["B"],
    action: () => () => (showsPanels.value = !showsPanels.value),
    isChecked: () => showsPanels.value,
  },
  clear: {
    title: "Back to the timeline, or clear the selection",
    keys: ["Escape"],
    action: (report) => () => clearSomething(report),
  },
} satisfies Record<string, Command>;

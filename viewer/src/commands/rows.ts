// Commands for the tree of rows. Most act on the current row.
import type { Report } from "../state/report";
import { toggled } from "../state/rows";
import { focusOn, type Command } from "./command";
import { showPanel } from "./page";

function mover(title: string, key: string, to: (at: number, report: Report) => number): Command {
  return {
    title,
    keys: [key],
    needsTimeline: true,
    action: (report) => () => {
      const { rows } = report;
      const { lines } = rows.layout.value;
      const top = rows.layout.value.indexAt(rows.scroll.value);
      const at = rows.current.value ? lines.indexOf(rows.current.value) : undefined;
      const wanted = to(at ?? top - Number(key === "ArrowDown"), report);
      const line = lines[Math.min(Math.max(wanted, 0), lines.length - 1)];
      if (line) rows.makeCurrent(line);
      if (line && rows.sticks(line)) rows.wantedScroll.value = 0;
    },
  };
}

function pageFrom(at: number, { rows }: Report, direction: -1 | 1): number {
  const layout = rows.layout.value;
  const reached = layout.indexAt((layout.lines[at]?.top ?? 0) + direction * rows.height.value);
  return reached === at ? at + direction : reached;
}

export const rows = {
  up: mover("Row above", "ArrowUp", (at) => at - 1),
  down: mover("Row below", "ArrowDown", (at) => at + 1),
  pageUp: mover("A page up", "PageUp", (at, report) => pageFrom(at, report, -1)),
  pageDown: mover("A page down", "PageDown", (at, report) => pageFrom(at, report, 1)),
  first: mover("First row", "Home", () => 0),
  last: mover("Last row", "End", () => Infinity),
  toggle: {
    title: "Open or close",
    keys: ["Enter", "Space"],
    needsTimeline: true,
    action: (report) => {
      const line = report.rows.current.value;
      return line && (() => report.rows.toggle(line));
    },
  },
  openAll: {
    title: "Open all below",
    keys: ["+", "="],
    action: (report) => () => report.rows.setAllOpen(report.rows.current.value?.row.id ?? 0, true),
  },
  closeAll: {
    title: "Close all below",
    keys: ["-"],
    action: (report) => () => report.rows.setAllOpen(report.rows.current.value?.row.id ?? 0, false),
  },
  pin: {
    title: "Pin to the top",
    keys: ["P"],
    action: (report) => {
      const line = report.rows.current.value;
      return line && line.role !== "more" && (() => report.rows.togglePin(line.row.id));
    },
    isChecked: (report) =>
      report.rows.pinned.value.includes(report.rows.current.value?.row.id ?? 0),
  },
  stack: {
    title: "Stack counters",
    keys: ["O"],
    action: ({ rows: { current, stacked } }) => {
      const row = current.value?.row;
      return row?.kind === "counters" && (() => (stacked.value = toggled(stacked.value, row.id)));
    },
    isChecked: ({ rows: { current, stacked } }) => stacked.value.has(current.value?.row.id ?? 0),
  },
  listEvents: {
    title: "List the row's events",
    keys: ["E"],
    action: (report) => {
      const row = report.rows.current.value?.row;
      return row && !row.kind.startsWith("counter") && (() => showPanel(report, "Events", row.id));
    },
  },
  listFunctions: {
    title: "Show the row's functions",
    keys: ["Shift+E"],
    action: (report) => {
      const row = report.rows.current.value?.row;
      return (
        row && !row.kind.startsWith("counter") && (() => showPanel(report, "Functions", row.id))
      );
    },
  },
  filter: { title: "Filter rows by name", keys: ["R"], action: () => () => focusOn("row-filter") },
} satisfies Record<string, Command>;

// Commands for the view and the selected range.
import { between, covering, lengthOf, padded } from "../state/range";
import type { Report } from "../state/report";
import { pointerFraction, type Command } from "./command";

/** Where the pointer is, or else the selected event's edge, or else the middle of the view. */
function setEdge(report: Report, edge: "from" | "to"): void {
  const range = report.view.range.value;
  const picks = report.picks.all.value;
  const ts =
    pointerFraction.value === null && picks.length
      ? covering(picks)[edge]
      : range.from + (pointerFraction.value ?? 0.5) * lengthOf(range);
  report.select(between(ts, (report.selection.value ?? range)[edge === "from" ? "to" : "from"]));
}

export const time = {
  zoomToSelection: {
    title: "Zoom to selection",
    keys: ["F"],
    action: ({ selection, picks, view }) => {
      const range = selection.value ?? (picks.last.value && covering(picks.all.value));
      return range && (() => view.jump(padded(range, 0.04)));
    },
  },
  undoZoom: {
    title: "Undo zoom",
    keys: ["U", "Backspace"],
    action: ({ view }) => view.history.value.length > 0 && (() => view.undo()),
  },
  showAll: {
    title: "Show the whole run",
    keys: ["0"],
    action: ({ view }) => view.range.value !== view.whole && (() => view.jump(view.whole)),
  },
  selectView: {
    title: "Select the time in view",
    keys: ["V"],
    action: (report) => () =>
      report.select(between(report.view.range.value.from, report.view.range.value.to)),
  },
  selectEvents: {
    title: "Select the events' time",
    keys: ["M"],
    action: (report) => {
      const range = covering(report.picks.all.value);
      return range.to > range.from && (() => report.select(range));
    },
  },
  setStart: {
    title: "Start the selection here",
    keys: ["["],
    action: (report) => () => setEdge(report, "from"),
  },
  setEnd: {
    title: "End the selection here",
    keys: ["]"],
    action: (report) => () => setEdge(report, "to"),
  },
  filter: {
    title: "Filter to selection",
    keys: ["Shift+F"],
    action: ({ selection, filter }) =>
      selection.value &&
      (() => {
        filter.value = selection.value;
        selection.value = null;
      }),
  },
  removeFilter: {
    title: "Remove the filter",
    keys: ["Shift+F"],
    action: ({ filter }) => filter.value && (() => (filter.value = null)),
  },
} satisfies Record<string, Command>;

// Commands for events. Most act on the one that was selected last.
import type { EventDetails, Row } from "../api/types";
import { copy } from "../shell/clipboard";
import type { DependencyMode } from "../state/dependencies";
import { tell } from "../state/notice";
import { namesLaunches } from "../state/preferences";
import type { Report } from "../state/report";
import { focusOn, type Command } from "./command";

const DEVICE_KINDS = new Set([
  "kernel",
  "memcpy",
  "memset",
  "graph",
  "video",
  "collective",
  "draw",
]);

async function copyCommand(
  report: Report,
  route: "ncu" | "sim",
  { id, ts, source }: EventDetails,
): Promise<void> {
  const { command } = await report.run(route, { id, ts });
  const tool = route === "ncu" ? "Nsight Compute" : "The simulator";
  const use =
    source === "CUDA"
      ? "It profiles just that launch:"
      : `${tool} needs a CUDA build of the program, and this kernel ran on ${source || "another API"}.`;
  tell(`${(await copy(command)) ? "Copied." : "Copy this."} ${use}`, command);
}

function copier(title: string, key: string, route: "ncu" | "sim"): Command {
  const action: Command["action"] = (report) => {
    const event = report.picks.last.value;
    return event?.kind === "kernel" && (() => copyCommand(report, route, event));
  };
  return { title, keys: [key], action };
}

function stepper(title: string, key: string, step: (report: Report) => Promise<void>): Command {
  const action: Command["action"] = (report) => report.rows.current.value && (() => step(report));
  return { title, keys: [key], needsTimeline: true, action };
}

function goer(title: string, side: "host" | "device"): Command {
  const action: Command["action"] = ({ picks }) => {
    const link = picks.counterpart(side);
    return link && (() => picks.goTo(link));
  };
  return { title, keys: ["G"], action };
}

function shower(title: string, key: string, mode: DependencyMode): Command {
  const isChecked = ({ dependencies, picks }: Report): boolean => {
    const [shown, event] = [dependencies.shown.value, picks.last.value];
    const root = shown?.graph.events[0]?.id;
    return (
      shown?.mode === mode && (!event || [event.id, picks.counterpart("device")?.id].includes(root))
    );
  };
  const action: Command["action"] = (report) => {
    const { dependencies, picks } = report;
    const event = picks.last.value;
    if (isChecked(report)) return () => dependencies.hide();
    const isLinked = event?.links.some(({ link }) => link !== "projection");
    return (
      event && (isLinked || DEVICE_KINDS.has(event.kind)) && (() => dependencies.show(event, mode))
    );
  };
  return { title, keys: [key], action, isChecked };
}

/** The thread that ran in a stretch of a CPU's row. After an exec, two rows have its id. */
function threadOf({ rows }: Report, event: EventDetails | undefined): Row | undefined {
  if (event?.kind !== "cpu") return undefined;
  const tid = event.args.find(([name]) => name === "tid")?.[1];
  const threads = rows.all.rows.filter((row) => row.kind === "thread" && row.tid === tid);
  return threads.find(({ name }) => name === event.name) ?? threads[0];
}

export const events = {
  goToThread: {
    title: "Go to thread row",
    keys: ["G"],
    action: (report) => {
      const thread = threadOf(report, report.picks.last.value);
      return thread && (() => report.rows.goTo(thread.id));
    },
  },
  previous: stepper("Previous event of the row", "ArrowLeft", ({ picks }) =>
    picks.stepAlong("before", false),
  ),
  next: stepper("Next event of the row", "ArrowRight", ({ picks }) =>
    picks.stepAlong("after", false),
  ),
  addPrevious: stepper("Add the previous event", "Shift+ArrowLeft", ({ picks }) =>
    picks.stepAlong("before", true),
  ),
  addNext: stepper("Add the next event", "Shift+ArrowRight", ({ picks }) =>
    picks.stepAlong("after", true),
  ),
  above: stepper("Event in the lane above", "Shift+ArrowUp", ({ picks }) => picks.stepAcross(-1)),
  below: stepper("Event in the lane below", "Shift+ArrowDown", ({ picks }) => picks.stepAcross(1)),
  goToHost: goer("Go to host API", "host"),
  goToDevice: goer("Go to device activity", "device"),
  curves: shower("Show dependencies", "X", "curves"),
  focus: shower("Focus on ancestors and descendants", "Shift+X", "focus"),
  nextCurve: {
    title: "Next dependency and its path",
    keys: ["C"],
    action: ({ dependencies }) => dependencies.shown.value && (() => dependencies.chooseNext(1)),
  },
  previousCurve: {
    title: "Previous dependency",
    keys: ["Shift+C"],
    action: ({ dependencies }) => dependencies.shown.value && (() => dependencies.chooseNext(-1)),
  },
  criticalPath: {
    title: "Show the critical path",
    keys: ["H"],
    action:
      ({ criticalPath }) =>
      () =>
        criticalPath.shown.value ? criticalPath.hide() : criticalPath.show(),
    isChecked: ({ criticalPath }: Report) => criticalPath.shown.value !== null,
  },
  nextOnPath: {
    title: "Next on the critical path",
    keys: ["J"],
    action:
      ({ criticalPath }) =>
      () =>
        criticalPath.step(1),
  },
  previousOnPath: {
    title: "Previous on the critical path",
    keys: ["Shift+J"],
    action:
      ({ criticalPath }) =>
      () =>
        criticalPath.step(-1),
  },
  ncu: copier("Copy ncu command", "K", "ncu"),
  sim: copier("Copy tutti sim command", "Shift+K", "sim"),
  nameLaunches: {
    title: "Label launches by kernel name",
    keys: ["L"],
    action: () => () => (namesLaunches.value = !namesLaunches.value),
    isChecked: () => namesLaunches.value,
  },
  search: { title: "Search", keys: ["/"], action: () => () => focusOn("search") },
  nextMatch: {
    title: "Next match",
    keys: ["N"],
    action: ({ search }) => search.text.value !== "" && (() => search.step(1)),
  },
  previousMatch: {
    title: "Previous match",
    keys: ["Shift+N"],
    action: ({ search }) => search.text.value !== "" && (() => search.step(-1)),
  },
} satisfies Record<string, Command>;

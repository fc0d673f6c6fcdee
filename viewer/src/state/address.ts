// Holds a view in the part of the address after "#". Whatever cannot be read there is ignored.
import { batch } from "@preact/signals";
import { start } from "./notice";
import { between, keptWithin, type Range } from "./range";
import { FUNCTION_VIEWS, type Report } from "./report";

const MOST_EVENTS = 50;

const writeRange = (range: Range | null): string =>
  range ? `${Math.round(range.from)}_${Math.round(range.to)}` : "";

function readNumbers(text: string | null): number[] {
  return (text ?? "").split("_").filter(Boolean).map(Number).filter(Number.isSafeInteger);
}

function readRange(text: string | null): Range | null {
  const [from, to] = readNumbers(text);
  return from !== undefined && to !== undefined && from !== to ? between(from, to) : null;
}

export function writeAddress(report: Report): URLSearchParams {
  const { view, rows, picks, dependencies } = report;
  const rowsThatAre = (isOpen: boolean): string =>
    [...rows.opened.value].flatMap(([id, state]) => (state === isOpen ? id : [])).join("_");
  const shown = dependencies.shown.value;
  const root = shown?.graph.events[0];
  const fields = {
    report: report.index || "",
    view: view.range.value === view.whole ? "" : writeRange(view.range.value),
    selection: writeRange(report.selection.value),
    filter: writeRange(report.filter.value),
    open: rowsThatAre(true),
    closed: rowsThatAre(false),
    full: [...rows.listedInFull.value].join("_"),
    pinned: rows.pinned.value.join("_"),
    stacked: [...rows.stacked.value].join("_"),
    rows: rows.nameFilter.value,
    scroll: Math.round(rows.wantedScroll.value) || "",
    events: picks.all.value
      .slice(-MOST_EVENTS)
      .flatMap(({ id, ts }) => [id, ts])
      .join("_"),
    [shown?.mode ?? "curves"]: root ? `${root.id}_${root.ts}` : "",
    path: report.criticalPath.shown.value ? 1 : "",
    whatif: report.whatIf.value,
    baseline: report.baseline.value || "",
    search: report.search.text.value,
    panel: report.panel.value,
    scope: report.scope.value || "",
    table: report.panel.value === "Statistics" ? report.statsTable.value : "",
    functions: report.panel.value === "Functions" ? report.functionView.value : "",
    stacks: report.stackSet.value || "",
    sql: report.panel.value === "SQL" ? (report.sql.value ?? "") : "",
  };
  return new URLSearchParams(
    Object.entries(fields).flatMap(([name, value]) =>
      value === "" ? [] : [[name, String(value)]],
    ),
  );
}

function readRows({ rows, scope }: Report, address: URLSearchParams): void {
  const ids = (name: string): number[] =>
    readNumbers(address.get(name)).filter((id) => rows.all.get(id));
  rows.opened.value = new Map([
    ...ids("open").map((id) => [id, true] as const),
    ...ids("closed").map((id) => [id, false] as const),
  ]);
  rows.listedInFull.value = new Set(ids("full"));
  rows.pinned.value = [...new Set(ids("pinned"))];
  rows.stacked.value = new Set(ids("stacked"));
  rows.nameFilter.value = address.get("rows") ?? "";
  rows.wantedScroll.value = readNumbers(address.get("scroll"))[0] ?? 0;
  scope.value = ids("scope")[0] ?? 0;
}

function readPanels(report: Report, address: URLSearchParams): void {
  const { panel, statsTable, functionView } = report;
  panel.value = report.panels.find((name) => name === address.get("panel")) ?? panel.value;
  statsTable.value =
    report.outline.tables.find(({ name }) => name === address.get("table"))?.name ??
    statsTable.value;
  functionView.value =
    FUNCTION_VIEWS.find((name) => name === address.get("functions")) ?? functionView.value;
  report.stackSet.value = Math.max(readNumbers(address.get("stacks"))[0] ?? 0, 0);
  report.sql.value = address.get("sql") ?? report.sql.value;
  report.whatIf.value = address.get("whatif") ?? "";
  report.baseline.value = readNumbers(address.get("baseline"))[0] ?? 0;
  if (!address.get("path")) report.criticalPath.hide();
  else if (!report.criticalPath.shown.value) start(report.criticalPath.show());
  report.search.setText(address.get("search") ?? "");
}

function readEvents({ picks, dependencies }: Report, address: URLSearchParams): void {
  const keys = (name: string): { id: number; ts: number }[] =>
    readNumbers(address.get(name))
      .slice(0, 2 * MOST_EVENTS)
      .flatMap((id, at, all) => (at % 2 ? [] : { id, ts: all[at + 1] ?? 0 }));
  start(picks.restore(keys("events")));
  dependencies.hide();
  for (const mode of ["curves", "focus"] as const)
    for (const root of keys(mode).slice(0, 1)) start(dependencies.load(root, mode));
}

export function readAddress(report: Report, address: URLSearchParams): void {
  const { view } = report;
  batch(() => {
    view.range.value = keptWithin(readRange(address.get("view")) ?? view.whole, view.whole);
    report.selection.value = readRange(address.get("selection"));
    report.filter.value = readRange(address.get("filter"));
    readRows(report, address);
    readPanels(report, address);
    readEvents(report, address);
  });
}

// One open report, and all that the user has done to its view.
import { computed, effect, signal } from "@preact/signals";
import { ask, runJob, type Parameters } from "../api/client";
import type { Stutter } from "../api/graphics";
import type { JobRoutes, Outline, QuickRoutes, Table } from "../api/types";
import { CriticalPath } from "./criticalPath";
import { Dependencies } from "./dependencies";
import { start } from "./notice";
import { Picks } from "./picks";
import type { Range } from "./range";
import { Rows } from "./rows";
import { RowTree } from "./rowTree";
import { Search } from "./search";
import { TileCache } from "./tiles";
import { View } from "./view";

export const PANELS = [
  "Analysis",
  "Statistics",
  "Events",
  "Functions",
  "Counters",
  "SQL",
  "Diagnostics",
  "Run",
  "Compare",
  "Frames",
  "Pipelines",
  "Console",
  "Ranks",
  "Hot spots",
] as const;
export type Panel = (typeof PANELS)[number];

/** These panels are only offered where the report has a row of that kind. */
const ROWS_NEEDED: Partial<Record<Panel, string>> = {
  Frames: "frames",
  Pipelines: "pipelines",
  Console: "console",
};
const TABLES_NEEDED: Partial<Record<Panel, string>> = {
  Ranks: "rank_sum",
  "Hot spots": "sim_kernel_sum",
};

export const FUNCTION_VIEWS = ["Flame graph", "Icicle", "Top-down", "Bottom-up", "Flat"] as const;
export type FunctionView = (typeof FUNCTION_VIEWS)[number];

const FIRST_TABLES = ["rank_sum", "frame_sum", "gpu_sum", "nvtx_sum", "cpu_sum"];

/** Beyond this a summary takes seconds, so it waits to be asked for. */
const EVENTS_SCANNED_UNASKED = 20e6;

/** A query that was submitted. Its result waits while other panels are shown. */
export interface SqlRun {
  sql: string;
  result?: { window: Range | null; table: Table };
}

export class Report {
  readonly view: View;
  readonly rows: Rows;
  readonly picks = new Picks(this);
  readonly dependencies = new Dependencies(this);
  readonly criticalPath = new CriticalPath(this);
  readonly search = new Search(this);
  readonly tiles = new TileCache(this);

  readonly selection = signal<Range | null>(null);
  /** The range whose work decides the shares and order of device rows. */
  readonly filter = signal<Range | null>(null);
  /** The range that panels follow; null for all. */
  readonly window = computed(() => this.selection.value ?? this.filter.value);

  /** By the row of their frames. */
  readonly stutters = signal<ReadonlyMap<number, Stutter[]>>(new Map());

  readonly panels: readonly Panel[];
  readonly panel = signal<Panel>("Events");
  /** The row to which events and functions are limited; 0 for all. */
  readonly scope = signal(0);
  readonly statsTable = signal("");
  readonly whatIf = signal("");
  /** The report that this one is compared with. */
  readonly baseline = signal(0);
  readonly functionView = signal<FunctionView>("Flame graph");
  readonly stackSet = signal(0);
  /** Null until the user has typed. */
  readonly sql = signal<string | null>(null);
  readonly sqlRun = signal<SqlRun | null>(null);
  readonly consoleText = signal("");
  /** Empty for both. */
  readonly consoleStream = signal("");
  readonly eventOrder = signal({ column: 1, descends: false });

  constructor(
    readonly index: number,
    readonly outline: Outline,
  ) {
    this.view = new View({ from: outline.start, to: outline.end });
    this.rows = new Rows(outline.rows, this.dependencies);
    const kinds = new Set<string | undefined>([undefined, ...outline.rows.map(({ kind }) => kind)]);
    const tables = outline.tables.filter((table) => table.applies).map(({ name }) => name);
    this.panels = PANELS.filter((panel) => {
      const table = TABLES_NEEDED[panel];
      return table ? tables.includes(table) : kinds.has(ROWS_NEEDED[panel]);
    });
    if (kinds.has("frames")) start(this.findStutters());

    this.statsTable.value = FIRST_TABLES.find((name) => tables.includes(name)) ?? tables[0] ?? "";
    if (!outline.events) this.panel.value = "Diagnostics";
    else if (this.panels.includes("Hot spots")) this.panel.value = "Hot spots";
    else if (outline.rows.every(({ kind, strips }) => kind === "samples" || !strips.length))
      this.panel.value = "Functions";
    else if (tables.length && outline.events <= EVENTS_SCANNED_UNASKED)
      this.panel.value = "Analysis";
    effect(() => this.criticalPath.follow(this.view.range.value));
    effect(() => this.followFilter());
  }

  private async findStutters(): Promise<void> {
    const { rows } = await this.run("frames", { bars: 1 });
    this.stutters.value = new Map(rows.map(({ row, stutters }) => [row, stutters]));
  }

  private followFilter(): () => void {
    const filter = this.filter.value;
    const request = new AbortController();
    if (!filter) this.rows.filtered.value = null;
    else
      start(
        this.run("filtered-outline", { ...filter }, request.signal).then(({ rows }) => {
          this.rows.filtered.value = new RowTree(rows);
        }),
      );
    return () => request.abort();
  }

  ask<Route extends keyof QuickRoutes>(
    route: Route,
    parameters: Parameters,
  ): Promise<QuickRoutes[Route]> {
    return ask(route, { ...parameters, report: this.index });
  }

  run<Route extends keyof JobRoutes>(
    route: Route,
    parameters: Parameters,
    abort?: AbortSignal,
  ): Promise<JobRoutes[Route]> {
    return runJob(route, { ...parameters, report: this.index }, abort);
  }

  /** An empty range clears the selection. */
  select(range: Range | null): void {
    this.selection.value = range && range.to > range.from ? range : null;
  }
}

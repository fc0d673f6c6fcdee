// The server's replies. Times are nanoseconds from the report's origin.
import type { Analysis, Comparison, Piece } from "./answers";
import type { FrameRow, Pipeline } from "./graphics";
import type { Ranks } from "./ranks";
import type { KernelProfile } from "./simulation";

export interface ShelvedReport {
  path: string;
  state: "waiting" | "importing" | "ready" | "failed";
  step: string;
  done: number;
  /** 0 if it is unknown; `done` is then in bytes. */
  total: number;
  failure: string;
}

/** One lane of a row, and the unit that tiles are asked for. */
export interface Strip {
  id: number;
  type: "spans" | "marks" | "counter";
  layer?: string;
  low?: number | null;
  high?: number | null;
}

export interface Row {
  id: number;
  parent: number;
  kind: string;
  name: string;
  strips: Strip[];
  unit?: string;
  open?: boolean;
  /** The strip that sums up the rows below. */
  activity?: number;
  pid?: number;
  rank?: number;
  tid?: number;
  device?: number;
  color?: number;
  busy?: number;
  share?: number | null;
}

export interface StatsTable {
  name: string;
  title: string;
  help: string;
  applies: boolean;
}

export interface Outline {
  start: number;
  end: number;
  events: number;
  hostOverview: number;
  deviceOverview: number;
  meta: [string, string][];
  troubles: number;
  tables: StatsTable[];
  /** Each comes before its children. */
  rows: Row[];
}

export interface Look {
  name: string;
  hash: number;
  /** ARGB, or 0 if neither the program nor the report chose one. */
  color: number;
  kind: string;
}

export type PackedTile =
  | { strip: number; spans: number[]; bins: number[] }
  | { strip: number; before: number | null; values: (number | null)[] };

export interface TileColumn {
  tiles: PackedTile[];
  looks: Look[];
}

export interface EventKey {
  id: number;
  ts: number;
}

/** Enough to draw an event on every strip that shows it. */
export interface Mark extends Look, EventKey {
  dur: number;
  row: number;
  strips: number[];
}

export type LinkKind =
  | "launch"
  | "event_wait"
  | "sync"
  | "wakeup"
  | "message"
  | "parent"
  | "projection"
  | "stream_order";

export interface Link extends Mark {
  link: LinkKind;
  outgoing: boolean;
}

export interface StackFrame {
  name: string;
  module: string | null;
  file: string | null;
  line: number;
  /** Within its module, where the function has no name. */
  address: Cell;
}

export type Cell = string | number | null;

export interface EventDetails extends Mark {
  shape: "span" | "instant" | "counter" | "sample";
  fullName: string;
  source: string;
  value?: number | null;
  unfinished: boolean;
  clipped: boolean;
  args: [string, Cell][];
  /** From the leaf. */
  stack: StackFrame[];
  links: Link[];
}

export interface EventReply {
  event?: EventDetails;
  /** Of the strip, within the window. */
  total?: { count: number; busy: number; covered: number | null };
}

export interface Edge {
  cause: number;
  effect: number;
  link: LinkKind;
}

export interface Graph {
  cut: boolean;
  /** The first is the one asked about. */
  events: Mark[];
  edges: Edge[];
}

export interface Column {
  name: string;
  type: "plain" | "text" | "tree" | "count" | "ns" | "percent" | "timestamp" | "bytes" | "rate";
  help?: string | null;
}

export interface Table<Cells extends Cell[] = Cell[]> {
  columns: Column[];
  rows: Cells[];
  cut: boolean;
}

export type ListedEvent = [
  name: string,
  ts: number,
  dur: number,
  kind: string,
  row: number,
  id: number,
];

export type ConsoleLine = [ts: number, stream: string, text: string, id: number];

export type CounterStats = [
  name: string,
  unit: string | null,
  min: number | null,
  mean: number | null,
  max: number | null,
  values: number,
  row: number,
  /** The time over which the mean is taken. */
  covered: number,
];

export type FunctionRow = [parent: number | null, name: string, self: number, total: number];

export interface StackSet {
  title: string;
  /** Null for nanoseconds. */
  unit: string | null;
}

/** Those that answer at once. */
export interface LiveSession {
  name: string;
  pid: number;
  command: string;
  state: "initialising" | "ready" | "waiting" | "tracing" | "unavailable" | "ended";
  detail: string;
  isCapturing: boolean;
  keepsWindow: boolean;
  isCompiling: boolean;
  isWriting: boolean;
  /** The latest, newest first. */
  reports: string[];
}

export interface QuickRoutes {
  sessions: { sessions: LiveSession[] };
  order: object;
  open: { report: number };
  reports: { reports: ShelvedReport[] };
  cancel: object;
  outline: Outline;
  tiles: TileColumn;
  event: EventReply;
}

/** Those that may scan the report, and can be cancelled. */
export interface JobRoutes {
  "filtered-outline": Outline;
  dependencies: Graph;
  ncu: { command: string };
  sim: { command: string };
  "hot-spots": KernelProfile;
  events: Table<ListedEvent> & { total?: number | null };
  stats: Table;
  console: Table<ConsoleLine> & { total: number };
  sql: Table;
  counters: Table<CounterStats>;
  analysis: Analysis;
  "critical-path": { pieces: Piece[]; coarse: boolean };
  diff: Comparison;
  frames: { rows: FrameRow[] };
  ranks: Ranks;
  pipeline: Pipeline;
  functions: Table<FunctionRow> & { sets: StackSet[] };
}

// What `tutti analyze -f json` and `tutti diff -f json` print, and the path itself.
import type { Mark, Table } from "./types";

export type Bound =
  "host" | "device" | "transfers" | "communication" | "io" | "locks" | "presentation";

interface Period {
  start_ns: number;
  end_ns: number;
}

/** A name's time, with the period of its best example. */
export interface Entry extends Period {
  name: string;
  kind: string;
  /** With its sampled function or its caller. */
  label: string;
  time_ns: number;
  track_id: number;
  event_id?: number;
}

export interface Finding {
  kind: string;
  title: string;
  cost_ns: number;
  /** Only of a finding about the ranks of a job. */
  rank?: number | null;
  detail: string;
  advice: string;
  evidence: Entry[];
}

export interface Step extends Period {
  index: number;
  kind: number;
  state: "warm-up" | "slow" | "steady";
}

export interface Steps {
  count: number;
  stand_for_run: boolean;
  kinds: { name: string; count: number; median_ns: number; min_ns: number; max_ns: number }[];
  slowest: (Step & { more_of: string; excess_ns: number })[];
  each: Step[];
}

export interface Analysis {
  verdict: Bound;
  summary: string;
  recorded_ns: number;
  predicted_ns: number | null;
  recorded_step_ns?: number;
  predicted_step_ns?: number;
  path_changes?: boolean;
  findings: Finding[];
  scope: Period;
  bound_ns: Record<Bound, number>;
  critical_path: Entry[];
  start_up_ns: number;
  start_up: Entry[];
  steps: Steps | null;
  notes: string[];
  /** Null unless there are several ranks. */
  job: { clocks: string; notes: string[] } | null;
}

/** A stretch of the critical path. Its id is 0 where it has no event, and else that has `start`. */
export interface Piece extends Mark {
  actor: number;
  start?: number;
}

export interface ComparedRun {
  verdict: Bound;
  recorded_ns: number;
  kernel_ns: number;
  step_ns?: number;
}

export interface Comparison extends Table {
  per: "step" | "run";
  before: ComparedRun;
  after: ComparedRun;
  summary: string[];
}

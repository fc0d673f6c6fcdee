// Frames and pipelines.
import type { Cell } from "./types";

export type FrameBound = "cpu" | "gpu" | "presentation";

export interface Placed {
  id: number;
  ts: number;
  dur: number;
}

/** The frame that stands for one or more. */
export interface FrameBar extends Placed {
  frame: number;
  bound: FrameBound;
  /** Null unless it is a stutter. */
  cause: string | null;
}

export interface Stutter {
  frame: number;
  start_ns: number;
  end_ns: number;
  excess_ns: number;
  cause: string;
  evidence: string;
  event_id: number;
  event_start_ns: number;
}

/** The frames on one row. Only the worst of very many stutters are listed. */
export interface FrameRow {
  row: number;
  count: number;
  fps: number;
  p50_ns: number;
  p95_ns: number;
  p99_ns: number;
  max_ns: number;
  bound_counts: Record<FrameBound, number>;
  stutter_count: number;
  stutters: Stutter[];
  frames_per_bar: number;
  bars: FrameBar[];
}

export type Pairs = [key: string, value: Cell][];

export interface Stage {
  stage: string;
  entry_point: string | null;
  hash: string | null;
  file: string | null;
  language: string | null;
  local_size: string | null;
  bytes: number | null;
  compile_ns: number | null;
  sources: Pairs[];
}

export interface Pipeline {
  name: string;
  compilation?: Placed;
  longest?: Placed;
  next?: Placed;
  stages: Stage[];
  executables: Pairs[];
}

// The profile of a simulated kernel.

/** An instruction, or a source line. */
export interface HotSpot {
  text: string;
  file: string;
  line: number;
  why: string;
  executed: number;
  sectors: number;
  ideal_sectors: number;
  turns: number;
  ideal_turns: number;
  /** Cycles, in the order of `stall_names`. */
  stalls: number[];
}

type Total =
  | "launches"
  | "sampled_launches"
  | "time"
  | "instructions"
  | "blocks"
  | "timed_blocks"
  | "occupancy"
  | "dram_peak"
  | "l1_bytes"
  | "l1_read_bytes"
  | "l1_hit_bytes"
  | "l2_bytes"
  | "l2_hit_bytes"
  | "dram_read_bytes"
  | "dram_write_bytes";

export interface KernelProfile {
  kernels: { row: number; name: string }[];
  stall_names: string[];
  row: number;
  busiest: string;
  busy: number;
  warp_cycles: number;
  totals: Record<Total, number>;
  /** The hottest first. */
  lines: HotSpot[];
  instructions: HotSpot[];
  sources: { file: string; text: string }[];
}

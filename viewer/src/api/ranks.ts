// The ranks of a job.
import type { Table } from "./types";

export type RankStep = [
  step: number,
  from: number,
  to: number,
  compute: number,
  comm: number,
  wait: number,
];

export interface Rank {
  rank: number;
  host: string;
  row: number;
  steps: RankStep[];
}

export interface Ranks {
  /** Whether the steps are ranges; otherwise each ends with a collective or a message. */
  named: boolean;
  /** How many steps each one stands for. */
  stride: number;
  clocks: string;
  ranks: Rank[];
  /** Sender, receiver, messages and bytes. */
  traffic: Table;
}

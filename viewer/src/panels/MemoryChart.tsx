// A GPU's memory hierarchy, with the traffic between its levels. Only what was measured is drawn.
import type { JSX } from "preact";
import type { CounterStats, Row } from "../api/types";
import { formatBytes, formatPercent, formatValue } from "../format";
import type { RowTree } from "../state/rowTree";

interface Mean {
  value: number;
  seconds: number;
}

/** By the counters' names. */
type Means = ReadonlyMap<string, Mean>;

interface Level {
  name: string;
  /** The counter that fills its gauge, and the word for that. */
  gauge?: readonly [counter: string, word: string];
  /** Towards the multiprocessors, between this level and the one before. The first found counts. */
  inward?: readonly string[];
  outward?: readonly string[];
  /** Where directions are not told apart. */
  both?: readonly string[];
}

const WITHIN: readonly Level[] = [
  { name: "Multiprocessors", gauge: ["SM active", "active"] },
  { name: "L1 caches", gauge: ["L1 hit rate", "hits"], both: ["L1 throughput"] },
  { name: "L2 cache", gauge: ["L2 hit rate", "hits"], both: ["L2 throughput"] },
  {
    name: "Device memory",
    gauge: ["DRAM bandwidth", "of peak"],
    inward: ["DRAM read"],
    outward: ["DRAM write"],
  },
];
const BEYOND: readonly Level[] = [
  {
    name: "Host",
    inward: ["PCIe in", "Copies to device"],
    outward: ["PCIe out", "Copies to host"],
  },
  { name: "NVLink peers", inward: ["NVLink in"], outward: ["NVLink out"] },
];

function flowsOf(level: Level, means: Means): (Mean & { way: string; counter: string })[] {
  return (["inward", "outward", "both"] as const).flatMap((way) => {
    const counter = level[way]?.find((name) => means.has(name)) ?? "";
    const mean = means.get(counter);
    return mean ? [{ way, counter, ...mean }] : [];
  });
}

const hasTraffic = (level: Level, means: Means): boolean => flowsOf(level, means).length > 0;

/** The GPUs that have any traffic to draw. */
export function meansByGpu(rows: RowTree, stats: readonly CounterStats[]): [Row, Means][] {
  const all = new Map<Row, Map<string, Mean>>();
  for (const [name, , , value, , , row, covered] of stats) {
    const gpu = rows.lineage(row).find(({ kind }) => kind === "gpu_metrics");
    if (!gpu || value === null) continue;
    const means = all.get(gpu) ?? new Map<string, Mean>();
    all.set(gpu, means.set(name, { value, seconds: covered / 1e9 }));
  }
  return [...all].filter(([, means]) =>
    [...WITHIN, ...BEYOND].some((level) => hasTraffic(level, means)),
  );
}

function Step({ level, means }: { level: Level; means: Means }): JSX.Element {
  const share = level.gauge && means.get(level.gauge[0])?.value;
  return (
    <div class="step" role="group" aria-label={level.name}>
      <div class="flows">
        {flowsOf(level, means).map(({ way, counter, value, seconds }) => (
          <div key={way} class={`flow ${way}`} title={counter}>
            {formatValue(value, "bytes/s")}{" "}
            <span class="muted">· {formatBytes(value * seconds)}</span>
          </div>
        ))}
      </div>
      <div class="level" style={{ "--filled": `${Math.min(share ?? 0, 100)}%` }}>
        <b>{level.name}</b>
        {share !== undefined && ` ${formatPercent(share)} ${level.gauge?.[1] ?? ""}`}
      </div>
    </div>
  );
}

export function MemoryChart({ title, means }: { title: string; means: Means }): JSX.Element {
  const isDrawn = (level: Level, index: number): boolean =>
    level === WITHIN.at(-1) ||
    hasTraffic(level, means) ||
    means.has(level.gauge?.[0] ?? "") ||
    (index === 0 && WITHIN.some((other) => hasTraffic(other, means)));
  const step = (level: Level): JSX.Element => <Step key={level.name} level={level} means={means} />;
  return (
    <figure class="memory-chart" aria-label="Memory traffic">
      <figcaption class="muted">{title}</figcaption>
      <div class="steps">
        {WITHIN.filter(isDrawn).map(step)}
        <div class="beyond">{BEYOND.filter((level) => hasTraffic(level, means)).map(step)}</div>
      </div>
    </figure>
  );
}

// A simulated kernel's source and PTX side by side, with what each line cost.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { HotSpot, KernelProfile } from "../api/simulation";
import { formatCount, formatDuration, formatPercent, plural } from "../format";
import { useAnswer } from "../shell/hooks";
import type { Report } from "../state/report";
import { cyclesOf, HotSpotList, isAt, type Listed } from "./HotSpotList";
import { MemoryChart } from "./MemoryChart";
import { Pane } from "./Pane";

/** Of a long file or kernel, only this many lines on either side of the chosen one are drawn. */
const NEARBY = 1500;

const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1) || "no source";

function near(items: Listed[], chosen: HotSpot | undefined): Listed[] {
  const first = Math.max(items.findIndex(({ spot }) => isAt(spot, chosen)) - NEARBY, 0);
  return items.length > 2 * NEARBY ? items.slice(first, first + 2 * NEARBY) : items;
}

function sourceOf({ lines, sources }: KernelProfile, file: string): Listed[] {
  const spots = new Map(
    lines.filter((spot) => spot.file === file).map((spot) => [spot.line, spot]),
  );
  const texts = sources.find((source) => source.file === file)?.text.split(/\r?\n/) ?? [];
  const numbers = new Set([...texts.map((_, index) => index + 1), ...spots.keys()]);
  return [...numbers]
    .sort((a, b) => a - b)
    .map((line) => ({ label: String(line), text: texts[line - 1] ?? "", spot: spots.get(line) }));
}

function Traffic({ totals }: KernelProfile): JSX.Element {
  const seconds = totals.time / 1e9;
  const dram = totals.dram_read_bytes + totals.dram_write_bytes;
  const values = Object.entries({
    "L1 hit rate": (100 * totals.l1_hit_bytes) / (totals.l1_read_bytes || 1),
    "L2 hit rate": (100 * totals.l2_hit_bytes) / (totals.l2_bytes || 1),
    "L1 throughput": totals.l1_bytes / seconds,
    "L2 throughput": totals.l2_bytes / seconds,
    "DRAM read": totals.dram_read_bytes / seconds,
    "DRAM write": totals.dram_write_bytes / seconds,
    "DRAM bandwidth": (100 * dram) / seconds / totals.dram_peak,
  });
  const means = new Map(values.map(([name, value]) => [name, { value, seconds }]));
  return <MemoryChart title="Simulated traffic" means={means} />;
}

function describe({ totals, busiest, busy }: KernelProfile): string {
  const sample = `timed on ${formatCount(totals.timed_blocks)} of ${plural(totals.blocks, "block")}`;
  return [
    `${formatDuration(totals.time)} in ${totals.launches} launch${totals.launches === 1 ? "" : "es"}`,
    `${busiest} ${formatPercent(busy)} busy`,
    `occupancy ${formatPercent(totals.occupancy)}`,
    ...(totals.sampled_launches ? [sample] : []),
  ].join(" · ");
}

function Listings({ profile }: { profile: KernelProfile }): JSX.Element {
  const [picked, choose] = useState(profile.lines[0]);
  const chosen = profile.lines.find((line) => isAt(line, picked)) ?? picked;
  const file = chosen?.file ?? "";
  const source = useMemo(() => sourceOf(profile, file), [profile, file]);
  const ptx = profile.instructions.map((spot) => ({
    label: String(spot.line),
    text: spot.text,
    spot,
  }));
  const common = { profile, chosen, choose };
  return (
    <div class="hot-spots">
      <div class="hot-bar">
        <select
          aria-label="Hottest lines"
          value={chosen && profile.lines.indexOf(chosen)}
          onChange={({ currentTarget }) => choose(profile.lines[Number(currentTarget.value)])}
        >
          {profile.lines.map((line, index) => (
            <option key={index} value={index}>
              {formatPercent((100 * cyclesOf(line)) / profile.warp_cycles)} {baseName(line.file)}:
              {line.line}
            </option>
          ))}
        </select>
        <span role="status">{chosen?.why}</span>
        {profile.stall_names.map(
          (name, stall) =>
            chosen &&
            (chosen.stalls[stall] ?? 0) > cyclesOf(chosen) / 100 && (
              <span key={name} class="stall-key muted" data-stall={stall}>
                {name}
              </span>
            ),
        )}
      </div>
      <HotSpotList title={baseName(file)} items={near(source, chosen)} {...common} />
      <HotSpotList title="PTX" items={near(ptx, chosen)} {...common} />
    </div>
  );
}

export function HotSpots({ report }: { report: Report }): JSX.Element {
  const [row, setRow] = useState(0);
  const [showsMemory, showMemory] = useState(false);
  const answer = useAnswer((abort) => report.run("hot-spots", { row }, abort), [row]);
  const profile = answer.value;
  const tools = profile && (
    <>
      <select
        aria-label="Kernel"
        value={profile.row}
        onChange={({ currentTarget }) => setRow(Number(currentTarget.value))}
      >
        {profile.kernels.map((kernel) => (
          <option key={kernel.row} value={kernel.row}>
            {kernel.name}
          </option>
        ))}
      </select>
      <button aria-pressed={showsMemory} onClick={() => showMemory(!showsMemory)}>
        Memory
      </button>
      <span class="muted">{describe(profile)}</span>
    </>
  );
  return (
    <Pane answer={answer} tools={tools}>
      {profile &&
        (showsMemory ? <Traffic {...profile} /> : <Listings key={profile.row} profile={profile} />)}
    </Pane>
  );
}

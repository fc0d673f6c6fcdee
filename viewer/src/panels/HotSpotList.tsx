// Lines of source or of PTX, each with its share of the cycles.
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { HotSpot, KernelProfile } from "../api/simulation";
import { formatCount, formatPercent } from "../format";

export interface Listed {
  label: string;
  text: string;
  spot: HotSpot | undefined;
}

interface Props {
  title: string;
  profile: KernelProfile;
  items: readonly Listed[];
  chosen: HotSpot | undefined;
  choose: (spot: HotSpot) => void;
}

export const cyclesOf = (spot: HotSpot): number => spot.stalls.reduce((sum, part) => sum + part, 0);

export const isAt = (spot: HotSpot | undefined, other: HotSpot | undefined): boolean =>
  spot !== undefined && spot.file === other?.file && spot.line === other.line;

function Excess({ actual, ideal }: { actual: number; ideal: number }): JSX.Element {
  const ratio = ideal ? actual / ideal : 0;
  return <td class="excess">{ratio > 1.05 && `${Number(ratio.toPrecision(2))}×`}</td>;
}

function Costs({
  profile,
  spot,
  most,
}: {
  profile: KernelProfile;
  spot: HotSpot;
  most: number;
}): JSX.Element {
  const share = (100 * cyclesOf(spot)) / profile.warp_cycles;
  return (
    <>
      <td>{share >= 0.05 && formatPercent(share)}</td>
      <td class="stalls">
        {spot.stalls.map(
          (cycles, stall) =>
            cycles > most / 200 && (
              <i key={stall} data-stall={stall} style={{ width: `${(100 * cycles) / most}%` }} />
            ),
        )}
      </td>
      <Excess actual={spot.sectors} ideal={spot.ideal_sectors} />
      <Excess actual={spot.turns} ideal={spot.ideal_turns} />
    </>
  );
}

export function HotSpotList({ title, profile, items, chosen, choose }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const costs = items.map(({ spot }) => (spot ? cyclesOf(spot) : 0));
  const most = costs.reduce((top, cycles) => Math.max(top, cycles), 1);
  useEffect(() => {
    const rows = [
      ...(frame.current?.querySelectorAll<HTMLTableRowElement>("tr[aria-selected=true]") ?? []),
    ];
    const [row] = rows.sort((a, b) => Number(b.dataset["cycles"]) - Number(a.dataset["cycles"]));
    if (!frame.current || !row || frame.current.contains(document.activeElement)) return;
    frame.current.scrollTop = row.offsetTop - frame.current.clientHeight / 2;
  }, [chosen]);
  return (
    <div class="hot-list" ref={frame}>
      <table role="grid" aria-label={title}>
        <thead>
          <tr>
            <th title="Share of all warps' cycles">Cycles</th>
            <th>Stalls</th>
            <th title="Sectors of global memory, against coalesced accesses">Sectors</th>
            <th title="Turns of shared memory, against accesses without bank conflicts">Banks</th>
            <th />
            <th class="code">{title}</th>
            <th title="Warp instructions">Executed</th>
          </tr>
        </thead>
        <tbody>
          {items.map(({ label, text, spot }, index) => (
            <tr
              key={index}
              aria-selected={isAt(spot, chosen)}
              data-cycles={costs[index]}
              title={spot?.why}
              tabIndex={spot && 0}
              onFocus={() => spot && choose(spot)}
            >
              {spot ? <Costs profile={profile} spot={spot} most={most} /> : <td colSpan={4} />}
              <td class="muted">{label}</td>
              <td class="code">{text}</td>
              <td class="muted">{spot && formatCount(spot.executed)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

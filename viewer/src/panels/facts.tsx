// What tooltips and the properties panel both say about events and dependencies.
import type { ComponentChildren, JSX } from "preact";
import type { Cell, Edge, EventDetails, Graph, Look, StackFrame } from "../api/types";
import { formatBytes, formatDuration, formatTime, formatValue } from "../format";
import { LINK_WORDS } from "../state/dependencies";
import { isDark } from "../state/preferences";
import type { Report } from "../state/report";
import { paintOf } from "../timeline/colors";

export type Fact = readonly [name: string, value: ComponentChildren];

export function Facts({ facts }: { facts: readonly Fact[] }): JSX.Element {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Heading({ look }: { look: Look }): JSX.Element {
  return (
    <h3>
      <span class="swatch" style={{ background: paintOf(look, isDark.value).strongFill }} />
      <span>
        {("shape" in look && look.shape === "sample") || !look.name ? "Sample" : look.name}
      </span>
    </h3>
  );
}

function formatArgument(name: string, value: Cell): string {
  const isSize = name === "bytes" && typeof value === "number" && value >= 1000;
  if (name === "address" && typeof value === "number") return `0x${value.toString(16)}`;
  return isSize ? `${value} (${formatBytes(value)})` : String(value ?? "");
}

export function factsOf(report: Report, event: EventDetails): Fact[] {
  const facts: Fact[] = [];
  const bytes = event.args.find(([name]) => name === "bytes")?.[1];
  if (event.shape === "span") {
    const caveat = event.unfinished
      ? ", and had not ended"
      : event.clipped
        ? ", as far as recorded"
        : "";
    facts.push(["Duration", formatDuration(event.dur) + caveat]);
  }
  if (event.shape === "sample") facts.push(["Weight", formatValue(event.value, event.fullName)]);
  else if (event.value !== undefined)
    facts.push(["Value", formatValue(event.value, report.rows.all.get(event.row)?.unit)]);
  if (event.shape === "span") facts.push(["Start", formatTime(event.ts)]);
  else facts.push(["Time", event.clipped ? "before the capture" : formatTime(event.ts)]);
  if (typeof bytes === "number" && event.dur && event.kind.startsWith("mem"))
    facts.push(["Throughput", `${formatBytes((bytes / event.dur) * 1e9)}/s`]);
  facts.push(["Row", report.rows.all.path(event.row)]);
  return facts;
}

export function argumentsOf(event: EventDetails): Fact[] {
  return event.args.map(([name, value]) => [name, formatArgument(name, value)]);
}

export function Stack({
  frames,
  most,
}: {
  frames: readonly StackFrame[];
  most: number;
}): JSX.Element {
  const placeOf = ({ file, line, module, address }: StackFrame): string => {
    const offset = typeof address === "number" && !file ? `+0x${address.toString(16)}` : "";
    return ((file ?? module ?? "").split("/").at(-1) ?? "") + (file && line ? `:${line}` : offset);
  };
  return (
    <ol class="stack" aria-label="Stack">
      {frames.slice(0, most).map((frame) => (
        <li title={[frame.name, frame.file, frame.module].filter(Boolean).join("\n")}>
          <span class="name">{frame.name}</span> <span class="muted">{placeOf(frame)}</span>
        </li>
      ))}
      {frames.length > most && <li class="muted">{frames.length - most} more</li>}
    </ol>
  );
}

export function EdgeFacts(props: { report: Report; graph: Graph; edge: Edge }): JSX.Element | null {
  const { report, graph, edge } = props;
  const [cause, effect] = [graph.events[edge.cause], graph.events[edge.effect]];
  if (!cause || !effect) return null;
  const gap = effect.ts + (edge.link === "sync" ? effect.dur : 0) - (cause.ts + cause.dur);
  const facts: Fact[] = [
    ["From", cause.name],
    ["on", report.rows.all.path(cause.row)],
    ["To", effect.name],
    ["on", report.rows.all.path(effect.row)],
    [gap < 0 ? "Overlap" : "Gap", formatDuration(Math.abs(gap))],
  ];
  return (
    <>
      <h3>{LINK_WORDS[edge.link].title}</h3>
      <Facts facts={facts} />
    </>
  );
}

import type { JSX, RefObject } from "preact";
import { useRef } from "preact/hooks";
import type { CounterStats, EventReply } from "../api/types";
import { formatDuration, formatPercent, formatValue, plural } from "../format";
import { argumentsOf, EdgeFacts, Facts, factsOf, Heading, Stack, type Fact } from "../panels/facts";
import { usePlacement } from "../shell/hooks";
import { menu } from "../shell/Menu";
import { lengthOf } from "../state/range";
import type { Report } from "../state/report";
import { Wants } from "../state/tiles";
import { counterValues, type CounterBand } from "./counters";
import type { Hover } from "./hover";
import { counterSummary } from "./Labels";

const MOST_ARGUMENTS = 6;
const MOST_FRAMES = 10;

interface Props {
  report: Report;
  hover: Hover;
  counters: readonly CounterStats[];
}

function CounterGroup({
  report,
  hover,
  counters,
  band,
}: Props & { band: CounterBand }): JSX.Element {
  const x = Math.floor(hover.pointer.value?.x ?? 0);
  const facts = band.counters.map(({ row, strip }): Fact => {
    const value = formatValue(counterValues(report, strip.id, new Wants()).mean[x], row.unit);
    const stats = counters.find((each) => each[6] === row.id);
    return [row.name, stats ? `${value} (${counterSummary(stats)})` : value];
  });
  return <Facts facts={facts} />;
}

function shareOf(
  { count, busy, covered }: NonNullable<EventReply["total"]>,
  length: number,
): string {
  const share = `${formatPercent((100 * (covered ?? busy)) / length)} of the selection`;
  const caveat = covered === null ? ", counting overlaps twice" : "";
  return `${share}${caveat}; ${formatDuration(busy)} in ${plural(count, "event")}`;
}

function contentOf(props: Props): JSX.Element | null {
  const { report, hover, counters } = props;
  const [edge, graph] = [hover.edge.value, report.dependencies.shown.value?.graph];
  if (edge && graph) return <EdgeFacts report={report} graph={graph} edge={edge} />;
  if (!hover.found.value) return null;
  const { band, event, total } = hover.found.value;
  if (band.type === "counters" && band.line.row.kind === "counters")
    return <CounterGroup {...props} band={band} />;

  const selection = report.selection.value;
  const stats = counters.find((each) => each[6] === band.line.row.id);
  const name = (band.type !== "counters" && band.layer) || band.line.row.name;
  const inSelection = stats
    ? counterSummary(stats)
    : total && selection && `${name}: ${shareOf(total, lengthOf(selection))}`;
  if (!event && !inSelection) return null;
  return (
    <>
      {event && <Heading look={event} />}
      {event && (
        <Facts
          facts={[...factsOf(report, event), ...argumentsOf(event).slice(0, MOST_ARGUMENTS)]}
        />
      )}
      {event && event.stack.length > 0 && <Stack frames={event.stack} most={MOST_FRAMES} />}
      {inSelection && <p>{inSelection}</p>}
    </>
  );
}

export function Tooltip(
  props: Props & { canvas: RefObject<HTMLElement | null> },
): JSX.Element | null {
  const ref = useRef<HTMLDivElement>(null);
  const pointer = props.hover.pointer.value;
  const origin = props.canvas.current?.getBoundingClientRect();
  usePlacement(
    ref,
    pointer && origin && { x: origin.left + pointer.x, y: origin.top + pointer.y },
    14,
  );
  const content = pointer && !menu.value && contentOf(props);
  return content ? (
    <div class="tooltip floating" role="tooltip" ref={ref}>
      {content}
    </div>
  ) : null;
}

// All about what was clicked. It stays until something else is.
import type { JSX } from "preact";
import type { EventDetails, Link, Mark } from "../api/types";
import { focusOn } from "../commands/command";
import { EVENT_COMMANDS, itemsOf } from "../commands/menus";
import { formatCount, formatDuration, formatTime, plural } from "../format";
import { LINK_WORDS } from "../state/dependencies";
import { start } from "../state/notice";
import { covering, lengthOf } from "../state/range";
import type { Report } from "../state/report";
import { argumentsOf, EdgeFacts, Facts, factsOf, Heading, Stack, type Fact } from "./facts";

const FEW_LINKS = 3;
const MOST_LINKS_SENT = 5000;
const LONGEST_PATH = 20;

function EventLink({ report, mark }: { report: Report; mark: Mark }): JSX.Element {
  return (
    <button class="link" onClick={() => start(report.picks.goTo(mark))}>
      {mark.name}
    </button>
  );
}

/** Each by name, or for many of one kind their number and time. */
function linkFacts(report: Report, { links }: EventDetails): Fact[] {
  const wordOf = ({ link, outgoing }: Link): string =>
    LINK_WORDS[link][outgoing ? "causes" : "follows"];
  return [...new Set(links.map(wordOf))].flatMap((word): Fact[] => {
    const own = links.filter((link) => wordOf(link) === word);
    if (own.length <= FEW_LINKS)
      return own.map((link) => [word, <EventLink report={report} mark={link} />]);
    const time = formatDuration(own.reduce((sum, { dur }) => sum + dur, 0));
    const atLeast = links.length >= MOST_LINKS_SENT ? "at least " : "";
    return [[word, `${atLeast}${plural(own.length, "event")}, ${time} in all`]];
  });
}

function OneEvent({ report, event }: { report: Report; event: EventDetails }): JSX.Element {
  const links = linkFacts(report, event);
  const kind: Fact[] =
    event.shape === "counter"
      ? []
      : [["Kind", [event.kind, event.source].filter(Boolean).join(", ")]];
  const fullName: Fact[] =
    event.fullName && event.fullName !== event.name ? [["Full name", event.fullName]] : [];
  return (
    <>
      <Heading look={event} />
      <Facts facts={[...factsOf(report, event), ...links]} />
      <div class="actions" onClick={() => focusOn("timeline")}>
        {itemsOf(report, EVENT_COMMANDS).map(({ title, shortcut, isChecked, run }) => (
          <button title={shortcut} aria-pressed={isChecked} onClick={run}>
            {title}
          </button>
        ))}
      </div>
      <Facts facts={[...kind, ...argumentsOf(event), ...fullName]} />
      {event.stack.length > 0 && <Stack frames={event.stack} most={Infinity} />}
    </>
  );
}

function SeveralEvents({
  report,
  events,
}: {
  report: Report;
  events: readonly EventDetails[];
}): JSX.Element {
  const total = events.reduce((sum, { dur }) => sum + dur, 0);
  const facts: Fact[] = [
    ["Sum", formatDuration(total)],
    ["Mean", formatDuration(total / events.length)],
    ["First to last", formatDuration(lengthOf(covering(events)))],
  ];
  return (
    <>
      <h3>{plural(events.length, "event")}</h3>
      <Facts facts={facts} />
      <Facts
        facts={events.map((event) => [
          formatDuration(event.dur),
          <EventLink report={report} mark={event} />,
        ])}
      />
    </>
  );
}

function Overall({ report }: { report: Report }): JSX.Element {
  const window = report.window.value;
  const range = window ?? report.view.recorded;
  const facts: Fact[] = [["Length", formatDuration(lengthOf(range))]];
  if (window) facts.push(["From", formatTime(range.from)], ["To", formatTime(range.to)]);
  else facts.push(["Events", formatCount(report.outline.events)]);
  return (
    <>
      <h3>{window ? "Selected range" : "Whole run"}</h3>
      <Facts facts={facts} />
      <p class="muted">
        Click an event to keep its properties here. Drag to select a range, which every panel then
        follows. <kbd>W</kbd> <kbd>A</kbd> <kbd>S</kbd> <kbd>D</kbd> move, and <kbd>?</kbd> lists
        all keys.
      </p>
    </>
  );
}

function Content({ report }: { report: Report }): JSX.Element {
  const events = report.picks.all.value;
  const { shown, chosen, path } = report.dependencies;
  if (shown.value && chosen.value) {
    const { graph } = shown.value;
    const indexes = new Set(
      [...(path.value ?? [])].flatMap(({ cause, effect }) => [cause, effect]),
    );
    const marks = graph.events.filter((_, index) => indexes.has(index)).sort((a, b) => a.ts - b.ts);
    return (
      <>
        <EdgeFacts report={report} graph={graph} edge={chosen.value} />
        <h4>Path</h4>
        <Facts
          facts={marks
            .slice(0, LONGEST_PATH)
            .map((mark) => [formatTime(mark.ts), <EventLink report={report} mark={mark} />])}
        />
      </>
    );
  }
  if (events.length > 1) return <SeveralEvents report={report} events={events} />;
  return events[0] ? <OneEvent report={report} event={events[0]} /> : <Overall report={report} />;
}

export function Properties({ report }: { report: Report }): JSX.Element {
  return (
    <aside class="properties scrolls" aria-label="Properties" tabIndex={0}>
      <Content report={report} />
    </aside>
  );
}

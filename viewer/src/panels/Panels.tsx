import type { JSX } from "preact";
import { run } from "../commands/menus";
import { showPanel } from "../commands/page";
import { time } from "../commands/time";
import { formatDuration, plural } from "../format";
import { IconButton } from "../shell/Icon";
import { Splitter } from "../shell/Splitter";
import { Tabs } from "../shell/Tabs";
import { panelHeight, propertiesWidth, showsPanels } from "../state/preferences";
import { lengthOf } from "../state/range";
import type { Report } from "../state/report";
import { Analysis } from "./Analysis";
import { Compare } from "./Compare";
import { Console } from "./Console";
import { Counters } from "./Counters";
import { Diagnostics } from "./Diagnostics";
import { Events } from "./Events";
import { Frames } from "./Frames";
import { Functions } from "./Functions";
import { HotSpots } from "./HotSpots";
import { Chip } from "./Pane";
import { Pipelines } from "./Pipelines";
import { Properties } from "./Properties";
import { Ranks } from "./Ranks";
import { Run } from "./Run";
import { Sql } from "./Sql";
import { Statistics } from "./Statistics";

const CONTENTS = {
  Analysis,
  Statistics,
  Events,
  Functions,
  Counters,
  SQL: Sql,
  Diagnostics,
  Run,
  Compare,
  Frames,
  Pipelines,
  Console,
  Ranks,
  "Hot spots": HotSpots,
};

/** What narrows the view now, each with the way out. */
function Narrowings({ report }: { report: Report }): JSX.Element {
  const [selection, filter, shown] = [
    report.selection.value,
    report.filter.value,
    report.dependencies.shown.value,
  ];
  const piece = report.criticalPath.current.value;
  return (
    <div class="narrowings">
      {shown && (
        <Chip label="Hide dependencies" remove={() => report.dependencies.hide()}>
          {shown.mode === "focus" ? "Focus on " : "Dependencies: "}
          {shown.graph.cut && "the nearest "}
          {plural(shown.graph.events.length, "event")}
        </Chip>
      )}
      {report.criticalPath.shown.value && (
        <Chip label="Hide the critical path" remove={() => report.criticalPath.hide()}>
          Critical path{piece && `: ${formatDuration(piece.dur)} in ${piece.name}`}
        </Chip>
      )}
      {filter && (
        <Chip label={time.removeFilter.title} remove={() => run(time.removeFilter, report)}>
          Filtered to {formatDuration(lengthOf(filter))}
        </Chip>
      )}
      {selection && (
        <>
          <Chip label="Clear the selection" remove={() => report.select(null)}>
            Selected {formatDuration(lengthOf(selection))}
          </Chip>
          {[time.zoomToSelection, time.filter].map((command) => (
            <button title={command.keys[0]} onClick={() => run(command, report)}>
              {command.title}
            </button>
          ))}
        </>
      )}
    </div>
  );
}

export function Panels({ report }: { report: Report }): JSX.Element {
  const [panel, isShown] = [report.panel.value, showsPanels.value];
  const Content = CONTENTS[panel];
  const { troubles } = report.outline;
  const tabs = report.panels.map((name) => (
    <>
      {name}
      {name === "Diagnostics" && troubles > 0 && <span class="badge">{troubles}</span>}
    </>
  ));
  return (
    <section class="panels">
      {isShown && <Splitter label="Height of the panels" size={panelHeight} side="below" />}
      <div class="bar">
        <Tabs
          label="Panels"
          tabs={tabs}
          current={report.panels.indexOf(panel)}
          choose={(index) => showPanel(report, report.panels[index] ?? panel)}
        />
        <Narrowings report={report} />
        <IconButton
          icon={isShown ? "down" : "up"}
          label={isShown ? "Hide the panels" : "Show the panels"}
          onClick={() => (showsPanels.value = !isShown)}
        />
      </div>
      {isShown && (
        <div
          class="body"
          style={{
            height: `min(${panelHeight.value}px, 100vh - 220px)`,
            "--properties-width": `min(${propertiesWidth.value}px, 40vw)`,
          }}
        >
          <div id="panel" role="tabpanel" aria-label={panel} tabIndex={-1}>
            <Content report={report} />
          </div>
          <Splitter label="Width of the properties" size={propertiesWidth} side="right" />
          <Properties report={report} />
        </div>
      )}
    </section>
  );
}

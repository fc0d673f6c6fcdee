import type { JSX } from "preact";
import type { Pairs, Pipeline, Placed, Stage } from "../api/graphics";
import type { Cell } from "../api/types";
import { formatBytes, formatCell, formatDuration } from "../format";
import { useAnswer } from "../shell/hooks";
import { start } from "../state/notice";
import type { Report } from "../state/report";
import { Pane } from "./Pane";

export interface PipelineKey {
  pid: number;
  number: number;
}

interface Props {
  report: Report;
  which: PipelineKey;
}

const textIn = (pairs: Pairs, key: string): string =>
  String(pairs.find(([name]) => name === key)?.[1] ?? "");

function List({ pairs }: { pairs: [string, Cell][] }): JSX.Element {
  return (
    <dl>
      {pairs
        .filter(([, value]) => value !== null)
        .map(([key, value]) => (
          <>
            <dt>{key}</dt>
            <dd>{formatCell(value, "plain")}</dd>
          </>
        ))}
    </dl>
  );
}

function Source({ source, isOpen }: { source: Pairs; isOpen: boolean }): JSX.Element {
  const [text, origin] = [textIn(source, "source"), textIn(source, "found_in")];
  const numbers = text
    .trimEnd()
    .split("\n")
    .map((_, index) => index + 1);
  return (
    <details open={isOpen}>
      <summary>
        {textIn(source, "file") || "Source"}{" "}
        <span class="muted">{origin ? `from ${origin}` : "embedded"}</span>
      </summary>
      <div class="shader-source">
        <pre aria-hidden="true">{numbers.join("\n")}</pre>
        <pre>{text}</pre>
      </div>
    </details>
  );
}

function StageDetails({ stage }: { stage: Stage }): JSX.Element {
  return (
    <>
      <h3>{stage.stage} shader</h3>
      <List
        pairs={[
          ["Entry point", stage.entry_point],
          ["Local size", stage.local_size],
          ["Language", stage.language],
          ["SPIR-V", stage.bytes === null ? null : formatBytes(stage.bytes)],
          ["Compiled in", stage.compile_ns ? formatDuration(stage.compile_ns) : null],
          ["SHA-256", stage.hash],
        ]}
      />
      {stage.sources.map((source, index) => (
        <Source source={source} isOpen={!index} />
      ))}
      {!stage.sources.length && (
        <p class="muted">
          No source{stage.file && ` of ${stage.file}`}. Compile with debug information, or record
          with --shader-search-path.
        </p>
      )}
    </>
  );
}

function Ways({ report, which, pipeline }: Props & { pipeline: Pipeline }): JSX.Element {
  const goToNext = async (): Promise<void> => {
    const after = report.picks.last.value?.ts ?? Math.floor(report.view.range.value.from);
    const question = { ...which, ...report.window.value, after };
    const next = (await report.run("pipeline", question)).next ?? pipeline.next;
    if (next) await report.picks.goTo(next);
  };
  const way = (title: string, event?: Placed): JSX.Element => (
    <button disabled={!event} onClick={() => event && start(report.picks.goTo(event))}>
      {title}
    </button>
  );
  return (
    <>
      <b class="grow">{pipeline.name}</b>
      {way("Compilation", pipeline.compilation)}
      {way("Longest use", pipeline.longest)}
      <button disabled={!pipeline.next} onClick={() => start(goToNext())}>
        Next use
      </button>
    </>
  );
}

export function PipelineDetails({ report, which }: Props): JSX.Element {
  const window = report.window.value;
  const answer = useAnswer(
    (abort) => report.run("pipeline", { ...which, ...window }, abort),
    [window],
  );
  const pipeline = answer.value;
  return (
    <Pane
      answer={answer}
      tools={pipeline && <Ways report={report} which={which} pipeline={pipeline} />}
      emptiness={
        !which.number &&
        "These passes use several pipelines, or none. --time-every-action tells them apart."
      }
    >
      <section class="pipeline" tabIndex={0} aria-label="Shaders">
        {pipeline?.executables.map((pairs) => (
          <>
            <h3>Executable: {textIn(pairs, "executable")}</h3>
            <List pairs={pairs.filter(([key]) => key !== "pipeline" && key !== "executable")} />
          </>
        ))}
        {pipeline?.stages.map((stage) => (
          <StageDetails stage={stage} />
        ))}
      </section>
    </Pane>
  );
}

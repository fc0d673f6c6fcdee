// The answer of `tutti analyze`. Each name in it leads to its best example on the timeline.
import type { JSX } from "preact";
import type { Analysis as Answer, Bound, Entry, Finding } from "../api/answers";
import { events } from "../commands/events";
import { run } from "../commands/menus";
import { formatDuration, formatPercent, sentence } from "../format";
import { useAnswer } from "../shell/hooks";
import { IconButton } from "../shell/Icon";
import { start } from "../state/notice";
import { padded } from "../state/range";
import type { Report } from "../state/report";
import { ShareBar } from "./Grid";
import { Pane } from "./Pane";
import { StepChart } from "./StepChart";

export const BOUND_TITLES: Record<Bound, string> = {
  host: "Host",
  device: "Device",
  transfers: "Transfers",
  communication: "Communication",
  io: "I/O and sleeping",
  locks: "Locks",
  presentation: "Presentation",
};

interface Props {
  report: Report;
  answer: Answer;
}

const percentOf = ({ scope }: Answer, time: number): number =>
  (100 * time) / Math.max(scope.end_ns - scope.start_ns, 1);

function EntryLink({ report, entry }: { report: Report; entry: Entry }): JSX.Element {
  const go = (): void => {
    report.view.jump(padded({ from: entry.start_ns, to: entry.end_ns }, 1));
    if (entry.event_id) start(report.picks.goTo({ id: entry.event_id, ts: entry.start_ns }));
    else report.rows.goTo(entry.track_id);
  };
  return (
    <button class="link" title={entry.name} onClick={go}>
      {entry.label}
    </button>
  );
}

function Verdict({ answer }: { answer: Answer }): JSX.Element {
  const parts = (Object.entries(answer.bound_ns) as [Bound, number][])
    .filter(([, time]) => percentOf(answer, time) >= 0.5)
    .sort(([, a], [, b]) => b - a);
  return (
    <>
      <p class="verdict">{answer.summary}</p>
      <div class="bounds">
        {parts.map(([bound, time]) => {
          const text = `${BOUND_TITLES[bound]} ${percentOf(answer, time).toFixed(0)}%`;
          return (
            <span key={bound} data-bound={bound} title={text} style={{ flexGrow: time }}>
              {percentOf(answer, time) >= 15 && text}
            </span>
          );
        })}
      </div>
    </>
  );
}

function FindingCard({ report, answer, finding }: Props & { finding: Finding }): JSX.Element {
  const isOfWholeRun = finding.rank !== undefined;
  const share = isOfWholeRun
    ? (100 * finding.cost_ns) / Math.max(answer.recorded_ns, 1)
    : percentOf(answer, finding.cost_ns);
  return (
    <li class="finding">
      <b>{finding.title}</b>{" "}
      <span class="muted" hidden={!finding.cost_ns}>
        {formatDuration(finding.cost_ns)} · {formatPercent(share)}
      </span>
      <p>{finding.detail}</p>
      <p class="advice">{finding.advice}</p>
      <p class="evidence">
        {finding.evidence.length > 0 && <span class="muted">See</span>}
        {finding.evidence.map((entry) => (
          <EntryLink report={report} entry={entry} />
        ))}
      </p>
    </li>
  );
}

/** A kernel and the range around its launch often share a name. */
function nameWithKind({ kind, name }: { kind: string; name: string }): string {
  return kind === "kernel" || kind === "range" ? `${kind}:${name}` : name;
}

function PathTable({ report, answer }: Props): JSX.Element {
  return (
    <table class="path" aria-label="Critical path">
      {answer.critical_path.map((entry) => (
        <tr>
          <td>
            <ShareBar
              percent={percentOf(answer, entry.time_ns)}
              text={formatPercent(percentOf(answer, entry.time_ns))}
            />
          </td>
          <td>{formatDuration(entry.time_ns)}</td>
          <td>
            <EntryLink report={report} entry={entry} />
          </td>
          <td>
            {entry.name !== "Other" && (
              <button
                class="link"
                title={`What if ${entry.name} took half its time?`}
                onClick={() => (report.whatIf.value = `${nameWithKind(entry)}=0.5`)}
              >
                Halve
              </button>
            )}
          </td>
        </tr>
      ))}
    </table>
  );
}

function predictionOf(answer: Answer): string {
  const change = (before = 0, after = 0): string =>
    `${formatDuration(before)} → ${formatDuration(after)} (${after > before ? "+" : "−"}${formatPercent(Math.abs((100 * (after - before)) / Math.max(before, 1)))})`;
  const step =
    answer.predicted_step_ns === undefined
      ? ""
      : `, a step ${change(answer.recorded_step_ns, answer.predicted_step_ns)}`;
  const turn = answer.path_changes ? " Another path takes over." : "";
  return `The run ${change(answer.recorded_ns, answer.predicted_ns ?? 0)}${step}.${turn}`;
}

function WhatIf({ report }: { report: Report }): JSX.Element {
  const [changes, window] = [report.whatIf.value, report.window.value];
  const answer = useAnswer(
    (abort) =>
      changes ? report.run("analysis", { "what-if": changes, ...window }, abort) : undefined,
    [changes, window],
  );
  const text = answer.error ? sentence(answer.error) : answer.value && predictionOf(answer.value);
  return (
    <>
      <label class="field what-if">
        <input
          aria-label="What if"
          placeholder="What if NAME=0.5"
          value={changes}
          onChange={({ currentTarget }) => (report.whatIf.value = currentTarget.value.trim())}
        />
      </label>
      <span
        class={`prediction grow ${answer.error ? "error" : ""}`}
        aria-busy={answer.isAwaited}
        title={text}
      >
        {answer.isAwaited ? "Working…" : text}
      </span>
    </>
  );
}

export function Analysis({ report }: { report: Report }): JSX.Element {
  const window = report.window.value;
  const reply = useAnswer((abort) => report.run("analysis", { ...window }, abort), [window]);
  const answer = reply.value;
  const tools = (
    <>
      <button
        aria-pressed={events.criticalPath.isChecked(report)}
        title="H"
        onClick={() => run(events.criticalPath, report)}
      >
        Show critical path
      </button>
      <IconButton
        icon="left"
        label={events.previousOnPath.title}
        onClick={() => run(events.previousOnPath, report)}
      />
      <IconButton
        icon="right"
        label={events.nextOnPath.title}
        onClick={() => run(events.nextOnPath, report)}
      />
      <WhatIf report={report} />
    </>
  );
  return (
    <Pane
      answer={reply}
      tools={tools}
      emptiness={answer?.critical_path.length === 0 && answer.summary}
    >
      {answer && (
        <div class="analysis">
          <section>
            <Verdict answer={answer} />
            {!answer.findings.length && <p class="muted">No findings.</p>}
            <ol>
              {answer.findings.map((finding) => (
                <FindingCard key={finding.kind} report={report} answer={answer} finding={finding} />
              ))}
            </ol>
            {answer.job && (
              <p class="muted">
                {answer.job.clocks}{" "}
                <button class="link" onClick={() => (report.panel.value = "Ranks")}>
                  Compare the ranks
                </button>
              </p>
            )}
            {[...(answer.job?.notes.map(sentence) ?? []), ...answer.notes].map((note) => (
              <p class="muted">{note}</p>
            ))}
          </section>
          <section>
            {answer.steps && <StepChart report={report} steps={answer.steps} />}
            {answer.start_up[0] && answer.start_up_ns > answer.recorded_ns / 50 && (
              <p class="evidence">
                <span class="muted">
                  Start-up took {formatDuration(answer.start_up_ns)}, most in
                </span>
                <EntryLink report={report} entry={answer.start_up[0]} />
              </p>
            )}
            <h3>Critical path{answer.steps?.stand_for_run && " of the steady steps"}</h3>
            <PathTable report={report} answer={answer} />
          </section>
        </div>
      )}
    </Pane>
  );
}

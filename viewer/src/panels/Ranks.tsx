// A job's ranks: their time step by step, and their traffic. Each cell leads into the timeline.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Ranks as Job, RankStep } from "../api/ranks";
import { formatBytes, formatCount, formatDuration, plural } from "../format";
import { useAnswer } from "../shell/hooks";
import { padded } from "../state/range";
import type { Report } from "../state/report";
import { HeatMap, type Spot } from "./HeatMap";
import { Pane, whereIn } from "./Pane";

const MOST_STEPS = 200;
const MEASURES = { Compute: 3, Comm: 4, Wait: 5 } as const;
type Measure = keyof typeof MEASURES;

interface Props {
  report: Report;
  job: Job;
}

/** Opens the rank's thread, and scrolls to its process, which bears the rank's number. */
function goToRank({ report, job }: Props, index: number): void {
  const lineage = report.rows.all.lineage(job.ranks[index]?.row ?? 0);
  for (const row of [lineage[0], lineage.find(({ kind }) => kind === "process")])
    if (row) report.rows.goTo(row.id);
}

function Steps({ report, job, measure }: Props & { measure: Measure }): JSX.Element {
  const longest = job.ranks.reduce((a, b) => (b.steps.length > a.steps.length ? b : a)).steps;
  const values = useMemo(
    () =>
      job.ranks.map(({ steps }) => longest.map((_, at) => steps[at]?.[MEASURES[measure]] ?? null)),
    [job, measure],
  );
  const stepAt = ({ row, column }: Spot): RankStep | undefined => job.ranks[row]?.steps[column];
  const describe = (spot: Spot): string => {
    const [rank, step] = [job.ranks[spot.row], stepAt(spot)];
    const name = `Rank ${rank?.rank ?? ""}${rank?.host ? ` on ${rank.host}` : ""}`;
    if (!step) return `${name} has no such step`;
    const times = Object.entries(MEASURES).map(
      ([title, at]) => `${title.toLowerCase()} ${formatDuration(step[at])}`,
    );
    return `${name}, ${job.stride > 1 ? "from " : ""}step ${step[0]}: ${times.join(", ")}`;
  };
  const go = (spot: Spot): void => {
    const step = stepAt(spot);
    if (step) report.view.jump(padded({ from: step[1], to: step[2] }, 0.1));
    goToRank({ report, job }, spot.row);
  };
  return (
    <HeatMap
      title={`${measure} time, by rank and step`}
      values={values}
      rowLabels={job.ranks.map(({ rank }) => `Rank ${rank}`)}
      columnLabels={longest.map(([step]) => formatCount(step))}
      format={formatDuration}
      describe={describe}
      activate={go}
    />
  );
}

function Traffic({ report, job }: Props): JSX.Element {
  const pairs = useMemo(
    () =>
      new Map(job.traffic.rows.map((row) => [row.slice(0, 2).join(), row.slice(2).map(Number)])),
    [job],
  );
  const numbers = job.ranks.map(({ rank }) => rank);
  const between = ({ row, column }: Spot): number[] | undefined =>
    pairs.get([numbers[row], numbers[column]].join());
  const values = useMemo(
    () =>
      numbers.map((_, row) => numbers.map((__, column) => between({ row, column })?.[1] ?? null)),
    [job],
  );
  const describe = (spot: Spot): string => {
    const [messages = 0, bytes = 0] = between(spot) ?? [];
    const ends = [numbers[spot.row], numbers[spot.column]].join(" to ");
    return `Rank ${ends}: ${formatBytes(bytes)} in ${plural(messages, "message")}`;
  };
  return (
    <HeatMap
      title={`Bytes, by sender and receiver${job.traffic.cut ? " (the first pairs only)" : ""}`}
      values={values}
      rowLabels={numbers.map((rank) => `From ${rank}`)}
      columnLabels={numbers.map(String)}
      format={formatBytes}
      describe={describe}
      activate={({ row }) => goToRank({ report, job }, row)}
    />
  );
}

function stepsOf({ named, stride }: Job): string {
  const origin = named ? "Steps are ranges" : "Each step ends with an exchange";
  return `${origin}${stride > 1 ? `, ${formatCount(stride)} to a cell` : ""}.`;
}

export function Ranks({ report }: { report: Report }): JSX.Element {
  const window = report.window.value;
  const [measure, choose] = useState<Measure>("Compute");
  const answer = useAnswer(
    (abort) => report.run("ranks", { steps: MOST_STEPS, ...window }, abort),
    [window],
  );
  const job = answer.value;
  const hasSteps = job?.ranks.some(({ steps }) => steps.length);
  const tools = job && (
    <>
      <select
        aria-label="Time shown"
        value={measure}
        onChange={({ currentTarget }) => choose(currentTarget.value as Measure)}
      >
        {Object.keys(MEASURES).map((name) => (
          <option>{name}</option>
        ))}
      </select>
      <span class="muted grow">
        {plural(job.ranks.length, "rank")}. {stepsOf(job)} {job.clocks}
      </span>
    </>
  );
  return (
    <Pane
      answer={answer}
      tools={tools}
      emptiness={hasSteps === false && `No steps, collectives or messages ${whereIn(report)}.`}
    >
      {job && hasSteps && (
        <div class="ranks">
          <Steps report={report} job={job} measure={measure} />
          {job.traffic.rows.length > 0 && <Traffic report={report} job={job} />}
        </div>
      )}
    </Pane>
  );
}

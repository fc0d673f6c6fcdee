// What was run, and on which machine.
import type { JSX } from "preact";
import { formatCount, formatDuration } from "../format";
import { lengthOf } from "../state/range";
import type { Report } from "../state/report";
import { shelf } from "../state/shelf";
import { Facts, type Fact } from "./facts";

const RUN_KEYS = {
  command: "Command",
  exit_status: "Exit status",
  sources: "Traced",
  format: "Imported from",
};
const MACHINE_KEYS = { host: "Host", kernel: "Kernel", cpu_count: "CPUs" };

export function Run({ report }: { report: Report }): JSX.Element {
  const { meta, events, rows } = report.outline;
  const named = (titles: Record<string, string>): Fact[] =>
    Object.entries(titles).flatMap(([key, title]) =>
      meta
        .filter(([name]) => name === key)
        .map(([, value]): Fact => [title, key === "command" ? <code>{value}</code> : value]),
    );
  const devices = new Set(
    rows
      .filter(({ kind }) => kind === "device")
      .map(({ device, name }) => `${device ?? ""}: ${name}`),
  );
  const groups: [string, Fact[]][] = [
    [
      "Run",
      [
        ...named(RUN_KEYS),
        ["Length", formatDuration(lengthOf(report.view.recorded))],
        ["Events", formatCount(events)],
        ["File", shelf.value[report.index]?.path],
      ],
    ],
    ["Machine", [...named(MACHINE_KEYS), ...[...devices].map((name): Fact => ["Device", name])]],
    [
      "Also recorded",
      meta.filter(([key]) => !Object.hasOwn({ ...RUN_KEYS, ...MACHINE_KEYS }, key)),
    ],
  ];
  return (
    <div class="run scrolls" tabIndex={0}>
      {groups.map(([title, facts]) => (
        <section>
          <h4>{title}</h4>
          {facts.length ? <Facts facts={facts} /> : <p class="muted">The file does not say.</p>}
        </section>
      ))}
    </div>
  );
}

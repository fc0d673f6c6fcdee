import type { JSX } from "preact";
import type { ShelvedReport } from "../api/types";
import { showsHelp } from "../commands/command";
import { events } from "../commands/events";
import { openOptionsMenu, run } from "../commands/menus";
import { formatCount } from "../format";
import { switchTheme } from "../state/preferences";
import type { Report } from "../state/report";
import { currentReport, currentTab, shelf, tabNames } from "../state/shelf";
import { useAnswer } from "./hooks";
import { Icon, IconButton } from "./Icon";
import { SessionsButton } from "./Live";
import { Tabs } from "./Tabs";

const TYPING_PAUSE_MS = 150;

function SearchBox({ report }: { report: Report }): JSX.Element {
  const { search } = report;
  const [text, window] = [search.text.value, report.window.value];
  const count = useAnswer(
    (abort) =>
      text
        ? new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS)).then(() =>
            report.run("events", { ...window, text, limit: 1, count: 1 }, abort),
          )
        : undefined,
    [text, window],
  );
  const total = count.value?.total;
  const found =
    typeof total === "number" ? formatCount(total) : count.value?.rows.length ? "some" : "0";
  return (
    <div class="field search" role="search" aria-busy={count.isAwaited || search.isRunning.value}>
      <Icon name="search" />
      <input
        id="search"
        placeholder="Search events"
        aria-label="Search events"
        spellcheck={false}
        autocomplete="off"
        value={text}
        onInput={({ currentTarget }) => search.setText(currentTarget.value)}
        onKeyDown={({ key, shiftKey }) => {
          if (key === "Enter") run(shiftKey ? events.previousMatch : events.nextMatch, report);
        }}
      />
      {text ? (
        <>
          <span class="muted" role="status">
            {count.isAwaited || search.isRunning.value ? "…" : `${found} found`}
          </span>
          <IconButton
            icon="up"
            label={events.previousMatch.title}
            onClick={() => run(events.previousMatch, report)}
          />
          <IconButton
            icon="down"
            label={events.nextMatch.title}
            onClick={() => run(events.nextMatch, report)}
          />
        </>
      ) : (
        <kbd>/</kbd>
      )}
    </div>
  );
}

function stateOf({ state, done, total }: ShelvedReport): string {
  if (state === "importing" && total) return `${Math.floor((100 * done) / total)}%`;
  return state === "ready" ? "" : state;
}

export function Header(): JSX.Element {
  const report = currentReport.value;
  const tabs = shelf.value.map((shelved, index) => (
    <>
      <span class="name" title={shelved.path}>
        {tabNames.value[index]}
      </span>
      {stateOf(shelved) && <span class="muted"> {stateOf(shelved)}</span>}
    </>
  ));
  return (
    <header class="masthead">
      <h1>
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d="M1 2h14v3H1zM4 6.5h8v3H4zM6 11h4v3H6z" />
        </svg>
        Tutti
      </h1>
      <Tabs
        class="reports grow"
        label="Reports"
        tabs={tabs}
        current={currentTab.value}
        choose={(index) => (currentTab.value = index)}
      />
      {tabs.length > 0 && <SessionsButton />}
      {report && <SearchBox key={report.index} report={report} />}
      {report && (
        <IconButton
          icon="options"
          label="Options"
          onClick={({ currentTarget }) => {
            const { right, bottom } = (currentTarget as Element).getBoundingClientRect();
            openOptionsMenu(report, { x: right, y: bottom + 4 });
          }}
        />
      )}
      <IconButton icon="theme" label="Light or dark" onClick={switchTheme} />
      <IconButton icon="help" label="Keys" onClick={() => (showsHelp.value = true)} />
    </header>
  );
}

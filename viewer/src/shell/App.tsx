import type { ComponentChildren, JSX } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { damagedReports, messageOf, outage } from "../api/client";
import { showsHelp } from "../commands/command";
import { formatBytes, sentence } from "../format";
import { Panels } from "../panels/Panels";
import { showsSessions } from "../state/live";
import { notice } from "../state/notice";
import type { Report } from "../state/report";
import { currentContent, currentTab, isShelfEmpty, shelf, tabNames } from "../state/shelf";
import { Timeline } from "../timeline/Timeline";
import { Header } from "./Header";
import { Help } from "./Help";
import { IconButton } from "./Icon";
import { SessionList, SessionsDialog } from "./Live";
import { Menu } from "./Menu";

function Message({
  title,
  children,
}: {
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <main class="message">
      <h2>{title}</h2>
      {children}
    </main>
  );
}

function WhyNoTimeline({ report }: { report: Report }): JSX.Element {
  return (
    <p class="no-timeline muted">
      {report.outline.events
        ? "These stacks have no times, so there is no timeline."
        : "This report holds no events. Diagnostics may say why."}
    </p>
  );
}

function Content(): JSX.Element {
  const [error] = useErrorBoundary((cause: unknown) => reportError(cause)) as [unknown, unknown];
  const [content, shelved] = [currentContent.value, shelf.value[currentTab.value]];
  const name = tabNames.value[currentTab.value] ?? "the report";
  const failure = error
    ? messageOf(error)
    : typeof content === "string"
      ? content
      : shelved?.failure;
  if (failure)
    return (
      <Message title={`Cannot show ${name}`}>
        <p role="alert">{sentence(failure)}</p>
      </Message>
    );
  if (typeof content === "object")
    return (
      <main>
        {content.outline.rows.length ? (
          <Timeline report={content} />
        ) : (
          <WhyNoTimeline report={content} />
        )}
        <Panels report={content} />
      </main>
    );
  if (isShelfEmpty.value)
    return (
      <Message title="Recordings">
        <SessionList />
      </Message>
    );
  if (outage.value) return <Message title={`Cannot open ${name}`} />;
  if (!shelved || shelved.state === "ready") return <Message title={`Opening ${name}`} />;
  const { state, step, done, total } = shelved;
  const amount = total ? `${Math.floor((100 * done) / total)}%` : formatBytes(done);
  return (
    <Message title={`Importing ${name}`}>
      {total ? <progress key="known" value={done} max={total} /> : <progress />}
      <p role="status">
        {state === "waiting" ? "Waiting for other imports" : `${step || "Reading"}: ${amount}`}
      </p>
    </Message>
  );
}

function Notice(): JSX.Element | null {
  const shown = notice.value;
  return (
    shown && (
      <div class="notice floating" role="status">
        <div>
          {shown.text}
          {shown.command && <code>{shown.command}</code>}
        </div>
        <IconButton icon="close" label="Dismiss" onClick={() => (notice.value = null)} />
      </div>
    )
  );
}

const DAMAGED = "Part of this report is damaged and cannot be read, so some events are missing.";

export function App(): JSX.Element {
  const trouble = outage.value || (damagedReports.value.has(currentTab.value) && DAMAGED);
  return (
    <>
      <Header />
      {trouble && (
        <p class="banner" role="alert">
          {trouble}
        </p>
      )}
      <Content key={currentTab.value} />
      <Notice />
      <Menu />
      {showsSessions.value && <SessionsDialog />}
      {showsHelp.value && <Help />}
    </>
  );
}

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LiveSession } from "../api/types";
import { openReport, order, pollSessions, sessions, showsSessions } from "../state/live";
import { start } from "../state/notice";
import { IconButton } from "./Icon";

function Session({ session }: { session: LiveSession }): JSX.Element {
  const { name, state, detail, isCapturing, keepsWindow, reports } = session;
  const isUsable = state !== "ended" && state !== "unavailable";
  const hasEvents = keepsWindow || (isCapturing && state === "tracing");
  const remarks = [
    `${state} ${detail.replaceAll("`", "")}`,
    session.isCompiling && "compiling pipelines",
    session.isWriting && "writing a report",
  ];
  return (
    <section class="session" aria-label={name}>
      <header>
        <span class={`dot ${state}`} />
        <h3 class="grow">{name}</h3>
        {isUsable && isCapturing && (
          <button onClick={() => start(order(name, "stop"))}>Stop</button>
        )}
        <button
          disabled={!isUsable || (isCapturing && !hasEvents)}
          title={hasEvents ? "Write what it holds now" : "Begin a capture"}
          onClick={() => start(order(name, hasEvents ? "snapshot" : "start"))}
        >
          Collect
        </button>
      </header>
      <code>{session.command}</code>
      <p class="muted" role="status">
        {remarks.filter(Boolean).join(" · ")}
      </p>
      <ul>
        {reports.map((path) => (
          <li key={path}>
            <button title={path} onClick={() => start(openReport(path))}>
              {path.slice(path.lastIndexOf("/") + 1)}
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function SessionList(): JSX.Element {
  return (
    <div class="sessions">
      {sessions.value.map((session) => (
        <Session key={`${session.name} ${session.pid}`} session={session} />
      ))}
      {!sessions.value.length && (
        <p class="muted">
          None is running. <code>tutti launch PROGRAM</code> starts one.
        </p>
      )}
    </div>
  );
}

export function SessionsButton(): JSX.Element | null {
  const running = sessions.value.filter(({ state }) => state !== "ended");
  const show = (): void => {
    showsSessions.value = true;
    void pollSessions();
  };
  return sessions.value.length ? (
    <button class="live" title="Running recordings" onClick={show}>
      <span class={`dot ${running[0]?.state ?? "ended"}`} />
      {running.length} live
    </button>
  ) : null;
}

export function SessionsDialog(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog
      class="help recordings floating"
      aria-label="Recordings"
      ref={dialog}
      onClose={() => (showsSessions.value = false)}
      onKeyDown={(event) => event.stopPropagation()}
      onClick={({ target }) => target === dialog.current && close()}
    >
      <header>
        <h2 class="grow">Recordings</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <SessionList />
    </dialog>
  );
}

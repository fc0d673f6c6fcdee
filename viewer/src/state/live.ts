// The user's running recordings.
import { signal } from "@preact/signals";
import { ask } from "../api/client";
import type { LiveSession } from "../api/types";
import { currentTab, refreshShelf, shelf } from "./shelf";

const WATCHED_POLL_MS = 250;
const IDLE_POLL_MS = 3000;

export const sessions = signal<readonly LiveSession[]>([]);
export const showsSessions = signal(false);
let timer: number | undefined;

export async function pollSessions(): Promise<void> {
  const reply = await ask("sessions").catch(() => undefined);
  if (reply && JSON.stringify(reply.sessions) !== JSON.stringify(sessions.peek()))
    sessions.value = reply.sessions;
  const isWatched = showsSessions.peek() || !shelf.peek().length;
  clearTimeout(timer);
  timer = setTimeout(() => void pollSessions(), isWatched ? WATCHED_POLL_MS : IDLE_POLL_MS);
}

export async function order(session: string, action: "start" | "stop" | "snapshot"): Promise<void> {
  await ask("order", { session, action });
  await pollSessions();
}

export async function openReport(path: string): Promise<void> {
  const { report } = await ask("open", { path });
  await refreshShelf();
  currentTab.value = report;
  showsSessions.value = false;
}

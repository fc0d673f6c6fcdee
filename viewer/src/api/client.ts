import { signal } from "@preact/signals";
import type { JobRoutes, QuickRoutes } from "./types";

export type Parameters = Record<string, string | number | undefined>;

const STOPPED =
  "The server has stopped, or the connection to it is lost. Start tutti view again, and open " +
  "the address that it prints.";

/** Why the server cannot be used; empty while it can. */
export const outage = signal("");
/** The reports in which a block could not be read. */
export const damagedReports = signal<ReadonlySet<number>>(new Set());

const token = new URLSearchParams(location.search).get("token") ?? "";

function addressOf(route: string, parameters: Parameters): string {
  const query = new URLSearchParams({ token });
  for (const [name, value] of Object.entries(parameters))
    if (value !== undefined) query.set(name, String(value));
  // Relative, so that a proxy's prefix and port carry over.
  return `api/${route}?${query.toString()}`;
}

function giveUp(reason: string): never {
  outage.value = reason;
  throw new Error(reason);
}

async function get(route: string, parameters: Parameters, abort?: AbortSignal): Promise<unknown> {
  let response, text;
  try {
    response = await fetch(addressOf(route, parameters), { signal: abort });
    text = await response.text();
  } catch (error) {
    if (abort?.aborted) throw error;
    giveUp(STOPPED);
  }
  if (response.status === 414 || response.status === 431)
    throw new Error("that is too long to send");
  // A proxy answers in its own way for a server that is gone.
  if (!response.headers.get("Content-Type")?.includes("json")) giveUp(STOPPED);
  const reply = JSON.parse(text) as { error?: string; damaged?: boolean };
  if (response.status === 403) giveUp(`The server refuses this page: ${reply.error ?? ""}.`);
  if (!response.ok) throw new Error(reply.error ?? response.statusText);
  outage.value = "";
  const report = Number(parameters.report);
  if (reply.damaged && !damagedReports.peek().has(report))
    damagedReports.value = new Set(damagedReports.peek()).add(report);
  return reply;
}

export async function ask<Route extends keyof QuickRoutes>(
  route: Route,
  parameters: Parameters = {},
): Promise<QuickRoutes[Route]> {
  return (await get(route, parameters)) as QuickRoutes[Route];
}

export async function runJob<Route extends keyof JobRoutes>(
  route: Route,
  parameters: Parameters,
  abort?: AbortSignal,
): Promise<JobRoutes[Route]> {
  const job = Math.random().toString(36).slice(2);
  // Not every proxy passes on that a request was dropped.
  const cancel = (): void => void ask("cancel", { job }).catch(() => undefined);
  abort?.addEventListener("abort", cancel);
  try {
    return (await get(route, { ...parameters, job }, abort)) as JobRoutes[Route];
  } finally {
    abort?.removeEventListener("abort", cancel);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

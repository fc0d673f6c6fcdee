// The reports that the server has, one to a tab, and the address that follows the current one.
import { computed, effect, signal } from "@preact/signals";
import { ask, messageOf, outage } from "../api/client";
import type { ShelvedReport } from "../api/types";
import { readAddress, writeAddress } from "./address";
import { notice } from "./notice";
import { Report } from "./report";

const IMPORT_POLL_MS = 100;
const HEARTBEAT_MS = 2000;
/** Browsers limit how often a page may change its address. */
const ADDRESS_DELAY_MS = 120;

export const shelf = signal<readonly ShelvedReport[]>([]);
/** False until the server has said so. */
export const isShelfEmpty = signal(false);
export const currentTab = signal(0);
/** A string says why a report could not be opened. */
const opened = signal<ReadonlyMap<number, Report | string>>(new Map());
export const currentContent = computed(() => opened.value.get(currentTab.value));
export const currentReport = computed(() =>
  currentContent.value instanceof Report ? currentContent.value : undefined,
);

const opening = new Set<number>();
/** Views from the address, for reports that are not open yet. */
const waitingViews = new Map<number, URLSearchParams>();

async function open(index: number): Promise<void> {
  opening.add(index);
  let content;
  try {
    content = new Report(index, await ask("outline", { report: index }));
    const view = waitingViews.get(index);
    if (view) readAddress(content, view);
  } catch (error) {
    if (outage.value) return;
    content = messageOf(error);
  } finally {
    opening.delete(index);
  }
  opened.value = new Map(opened.value).set(index, content);
}

export async function refreshShelf(): Promise<readonly ShelvedReport[]> {
  const { reports } = await ask("reports");
  if (currentTab.value >= reports.length) currentTab.value = 0;
  if (JSON.stringify(reports) !== JSON.stringify(shelf.value)) shelf.value = reports;
  isShelfEmpty.value = !reports.length;
  return reports;
}

async function poll(): Promise<void> {
  const reports = await refreshShelf().catch(() => undefined);
  const isImporting = reports?.some(({ state }) => state !== "ready" && state !== "failed");
  setTimeout(() => void poll(), isImporting ? IMPORT_POLL_MS : HEARTBEAT_MS);
}

function followAddress(): void {
  const address = new URLSearchParams(location.hash.slice(1));
  const index = Number(address.get("report"));
  const isKnown = Number.isInteger(index) && index >= 0 && index < (shelf.value.length || Infinity);
  currentTab.value = isKnown ? index : 0;
  if (currentReport.value) readAddress(currentReport.value, address);
  else waitingViews.set(currentTab.value, address);
}

function keepAddress(): (() => void) | undefined {
  if (!currentReport.value) return undefined;
  const address = writeAddress(currentReport.value).toString();
  const timer = setTimeout(() => history.replaceState(null, "", `#${address}`), ADDRESS_DELAY_MS);
  return () => clearTimeout(timer);
}

/** The end of each path that tells it from the others. */
export const tabNames = computed(() => {
  const paths = shelf.value.map(({ path }) =>
    path === "-" ? ["standard input"] : path.split("/"),
  );
  return paths.map((parts) => {
    const others = paths.filter((other) => other.join() !== parts.join());
    let count = 1;
    const end = (of: string[]): string => of.slice(-count).join("/");
    while (count < parts.length && others.some((other) => end(other) === end(parts))) count++;
    return end(parts);
  });
});

export function openShelf(): void {
  followAddress();
  addEventListener("hashchange", followAddress);
  effect(keepAddress);
  currentTab.subscribe(() => (notice.value = null));
  effect(() => {
    const index = currentTab.value;
    const isReady = shelf.value[index]?.state === "ready" && !outage.value;
    if (isReady && !currentContent.value && !opening.has(index)) void open(index);
  });
  effect(() => {
    document.title = [tabNames.value[currentTab.value], "Tutti"].filter(Boolean).join(" – ");
  });
  void poll();
}

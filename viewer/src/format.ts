import type { Cell, Column } from "./api/types";

type Units = readonly (readonly [size: number, name: string])[];

const TIME_UNITS: Units = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];
const BYTE_UNITS: Units = [
  [1e12, "TB"],
  [1e9, "GB"],
  [1e6, "MB"],
  [1e3, "kB"],
  [1, "B"],
];

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const precise = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });

function unitFor(value: number, units: Units): Units[number] {
  return units.find(([size]) => Math.abs(value) >= size * 0.99995) ?? units.at(-1) ?? [1, ""];
}

function scaled(value: number, units: Units): string {
  const [size, name] = unitFor(value, units);
  const amount = Math.abs(value / size);
  const decimals = size === 1 || amount >= 999.95 ? 0 : amount >= 99.995 ? 1 : 2;
  return `${(value / size).toFixed(decimals)} ${name}`;
}

export const formatCount = (count: number): string => grouped.format(count);
export const formatDuration = (ns: number): string => scaled(ns, TIME_UNITS);
export const formatBytes = (bytes: number): string => scaled(bytes, BYTE_UNITS);

export function formatPercent(percent: number): string {
  if (percent > 9999) return ">9999%";
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

/** With as many digits as tell apart two times that lie `step` apart, in the unit of `scale`. */
export function formatTime(ns: number, step = 1, scale = ns): string {
  const [size, name] = unitFor(scale, TIME_UNITS);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  const digits = (ns / size).toFixed(decimals);
  return `${digits.replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u202f")} ${name}`;
}

export function formatValue(value: number | null | undefined, unit?: string | null): string {
  if (value === null || value === undefined || Number.isNaN(value)) return "–";
  if (unit === "ns") return formatDuration(value);
  if (unit === "bytes" || unit === "B") return formatBytes(value);
  if (unit === "bytes/s" || unit === "B/s") return `${formatBytes(value)}/s`;
  const size = Math.abs(value);
  const number =
    size >= 1e15 || (size > 0 && size < 1e-4)
      ? value.toExponential(3)
      : (size >= 1e4 ? grouped : precise).format(value);
  return unit ? `${number}${unit === "%" ? "" : " "}${unit}` : number;
}

export function formatCell(cell: Cell, type: Column["type"]): string {
  if (typeof cell !== "number") return cell ?? "";
  switch (type) {
    case "count":
      return formatCount(cell);
    case "ns":
      return formatDuration(cell);
    case "timestamp":
      return formatTime(cell);
    case "percent":
      return formatPercent(cell);
    case "bytes":
      return formatBytes(cell);
    case "rate":
      return `${formatBytes(cell)}/s`;
    default:
      return String(cell);
  }
}

/** The server's messages are clauses. */
export function sentence(clause: string): string {
  return clause.charAt(0).toUpperCase() + clause.slice(1) + (clause.endsWith(".") ? "" : ".");
}

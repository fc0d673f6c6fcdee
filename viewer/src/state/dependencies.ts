// What a piece of work waited for and what waited for it, while that is shown.
import { batch, computed, signal } from "@preact/signals";
import type { Edge, EventKey, Graph, LinkKind } from "../api/types";
import { tell } from "./notice";
import { covering, padded } from "./range";
import type { Report } from "./report";

export type DependencyMode = "curves" | "focus";

/** Events on each side. */
const LIMITS = { curves: 12, focus: 5000 };

export const LINK_WORDS: Record<LinkKind, { title: string; causes: string; follows: string }> = {
  launch: { title: "Launch", causes: "Launched", follows: "Launched by" },
  event_wait: { title: "Wait for an event", causes: "Awaited by", follows: "Waited for" },
  sync: { title: "Wait on the host", causes: "Awaited by", follows: "Waited for" },
  stream_order: { title: "Order within a stream", causes: "Followed by", follows: "Follows" },
  wakeup: { title: "Wake-up", causes: "Woke", follows: "Woken by" },
  message: { title: "Message", causes: "Leads to", follows: "Comes from" },
  parent: { title: "Parent and child", causes: "Parent of", follows: "Child of" },
  projection: { title: "Projection", causes: "On the device", follows: "On the host" },
};

/** The shortest chain from an event to the first one, along edges from their `near` end. */
function chainToRoot(graph: Graph, event: number, near: "cause" | "effect"): Edge[] | undefined {
  const leaving = new Map<number, Edge[]>();
  for (const edge of graph.edges)
    leaving.set(edge[near], [...(leaving.get(edge[near]) ?? []), edge]);
  const reachedBy = new Map<number, Edge | undefined>([[event, undefined]]);
  for (const at of reachedBy.keys())
    for (const edge of leaving.get(at) ?? []) {
      const far = near === "cause" ? edge.effect : edge.cause;
      if (!reachedBy.has(far)) reachedBy.set(far, edge);
    }
  if (!reachedBy.has(0)) return undefined;
  const chain = [];
  for (let edge = reachedBy.get(0); edge; edge = reachedBy.get(edge[near])) chain.push(edge);
  return chain;
}

export class Dependencies {
  readonly shown = signal<{ graph: Graph; mode: DependencyMode } | null>(null);
  readonly chosen = signal<Edge | null>(null);
  readonly focused = computed(() =>
    this.shown.value?.mode === "focus" ? this.shown.value.graph.events : null,
  );

  /** The chosen edge, and those that join it to the event that was asked about. */
  readonly path = computed(() => {
    const [graph, edge] = [this.shown.value?.graph, this.chosen.value];
    if (!graph || !edge) return null;
    const chain =
      chainToRoot(graph, edge.effect, "cause") ??
      chainToRoot(graph, edge.cause, "effect") ??
      chainToRoot(graph, edge.effect, "effect");
    return new Set([edge, ...(chain ?? [])]);
  });

  private request?: AbortController;

  constructor(private readonly report: Report) {}

  hide(): void {
    this.request?.abort();
    this.shown.value = this.chosen.value = null;
  }

  async load({ id, ts }: EventKey, mode: DependencyMode): Promise<Graph | undefined> {
    this.request?.abort();
    this.request = new AbortController();
    const parameters = { id, ts, limit: LIMITS[mode] };
    const graph = await this.report.run("dependencies", parameters, this.request.signal);
    if (!graph.edges.length) {
      tell("The report has no dependencies for this event.");
      return undefined;
    }
    batch(() => {
      this.shown.value = { graph, mode };
      this.chosen.value = null;
    });
    return graph;
  }

  /** Also moves the view to the event and to what it directly depends on. */
  async show(event: EventKey, mode: DependencyMode): Promise<void> {
    const graph = await this.load(event, mode);
    if (!graph) return;
    const { rows, view } = this.report;
    const near = graph.edges
      .filter(
        ({ cause, effect, link }) => (!cause || !effect) && link !== "launch" && link !== "sync",
      )
      .flatMap(({ cause, effect }) => graph.events[cause + effect] ?? []);
    const wanted = covering([...graph.events.slice(0, 1), ...near]);
    rows.uncover([...graph.events.slice(0, 1), ...near]);
    const { from, to } = view.range.value;
    const fits = wanted.from >= from && wanted.to <= to;
    if (!fits || wanted.to - wanted.from < (to - from) / 20) view.jump(padded(wanted, 0.4));
    const band = graph.events[0] && rows.layout.value.homeOf(graph.events[0]);
    if (band) rows.makeCurrent(band.line, band);
  }

  chooseNext(direction: -1 | 1): void {
    const edges = this.shown.value?.graph.edges ?? [];
    const at = this.chosen.value ? edges.indexOf(this.chosen.value) : Math.min(-direction, 0);
    this.chosen.value = edges.at((at + direction) % edges.length) ?? null;
  }
}

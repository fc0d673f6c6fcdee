// A flame graph, which grows from the bottom, or an icicle, which hangs from the top.
import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { formatPercent } from "../format";
import { usePlacement, useSize } from "../shell/hooks";
import { LANE_HEIGHT } from "../state/lines";
import { clamp } from "../state/range";
import { usePainter } from "../timeline/canvas";
import { hashOf } from "../timeline/colors";
import { pointIn } from "../timeline/gestures";
import { outline, paintSpan, type Box } from "../timeline/spans";
import { lineageOf, type CallNode } from "./callTree";
import { Facts } from "./facts";

interface Block {
  node: CallNode;
  left: number;
  right: number;
}

/** The chosen function takes the full width, and so do its callers. */
function layOut(chosen: CallNode, width: number): Block[] {
  const blocks = [{ node: chosen, left: 0, right: width }];
  for (const { node, left } of blocks) {
    let x = left;
    for (const child of node.children) {
      const right = x + (width * child.total) / chosen.total;
      if (right - x < 0.5) break;
      blocks.push({ node: child, left: x, right });
      x = right;
    }
  }
  return [
    ...lineageOf(chosen)
      .slice(1)
      .map((node) => ({ node, left: 0, right: width })),
    ...blocks,
  ];
}

function neighbour(node: CallNode, key: string, hangs: boolean): CallNode | undefined {
  const siblings = node.parent?.children ?? [];
  if (key === "ArrowLeft" || key === "ArrowRight")
    return siblings[siblings.indexOf(node) + (key === "ArrowLeft" ? -1 : 1)];
  return (key === "ArrowDown") === hangs ? node.children[0] : node.parent;
}

interface Props {
  root: CallNode;
  hangs: boolean;
  sought: string;
  format: (weight: number) => string;
}

export function Flame({ root, hangs, sought, format }: Props): JSX.Element {
  const [scroller, canvas, tooltip] = [
    useRef<HTMLDivElement>(null),
    useRef<HTMLCanvasElement>(null),
    useRef<HTMLDivElement>(null),
  ];
  const [width, height, scroll, chosen] = [
    useSignal(0),
    useSignal(0),
    useSignal(0),
    useSignal(root),
  ];
  const pointed = useSignal<{ node: CallNode; x: number; y: number } | null>(null);
  useSize(scroller, "clientWidth", width);
  useSize(scroller, "clientHeight", height);
  usePlacement(tooltip, pointed.value, 14);
  const blocks = useMemo(() => layOut(chosen.value, width.value), [chosen.value, width.value]);
  const depth = blocks.reduce((deepest, { node }) => Math.max(deepest, node.depth), 0);
  const fullHeight = Math.max((depth + 1) * LANE_HEIGHT, height.value);
  const topOf = (node: CallNode): number =>
    hangs ? node.depth * LANE_HEIGHT : fullHeight - (node.depth + 1) * LANE_HEIGHT;
  const boxOf = ({ node, left, right }: Block): Box => {
    const x = Math.round(left);
    return {
      x,
      y: topOf(node) - scroll.value,
      width: Math.max(Math.round(right) - x, 1),
      height: LANE_HEIGHT - 1,
    };
  };
  const scrollTo = (top: number): void => {
    scroller.current?.scrollTo({ top });
    scroll.value = Math.round(scroller.current?.scrollTop ?? 0);
  };
  useLayoutEffect(
    () => scrollTo(topOf(chosen.value) - (hangs ? LANE_HEIGHT : height.value - 2 * LANE_HEIGHT)),
    [chosen.value, fullHeight],
  );
  usePainter(
    canvas,
    (surface) => {
      for (const block of blocks) {
        const [{ name }, box] = [block.node, boxOf(block)];
        if (box.y < -LANE_HEIGHT || box.y > surface.height) continue;
        paintSpan(
          surface,
          { look: { name, hash: hashOf(name), color: 0, kind: block.node.parent ? "api" : "os" } },
          box,
        );
        if (block.node === pointed.value?.node) outline(surface, box, surface.inks.text, 1);
        else if (sought && name.toLowerCase().includes(sought))
          outline(surface, box, surface.inks.accent, 2);
      }
      return true;
    },
    [blocks, fullHeight, sought],
  );

  const nodeAt = (event: MouseEvent): CallNode | undefined => {
    const { x, y } = pointIn(canvas.current, event);
    return blocks.find(
      (block) =>
        x >= block.left &&
        x < block.right &&
        y >= boxOf(block).y &&
        y < boxOf(block).y + LANE_HEIGHT,
    )?.node;
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const at = pointed.value?.node ?? chosen.value;
    if (event.key === "Enter") {
      chosen.value = at === chosen.value ? root : at;
      pointed.value = null;
    } else if (event.key.startsWith("Arrow")) {
      const block = blocks.find(({ node }) => node === neighbour(at, event.key, hangs));
      const origin = scroller.current?.getBoundingClientRect();
      if (block && origin) {
        scrollTo(
          clamp(scroll.value, topOf(block.node) + LANE_HEIGHT - height.value, topOf(block.node)),
        );
        pointed.value = {
          node: block.node,
          x: origin.left + block.left,
          y: origin.top + boxOf(block).y + 4,
        };
      }
    } else return;
    event.preventDefault();
  };
  const node = pointed.value?.node;
  const weigh = (weight: number): string =>
    `${format(weight)}, ${formatPercent((100 * weight) / root.total)}`;
  return (
    <div
      class="flame scrolls"
      role="application"
      aria-label={`${hangs ? "Icicle" : "Flame graph"} of ${chosen.value.name}`}
      tabIndex={0}
      ref={scroller}
      onKeyDown={onKeyDown}
      onBlur={() => (pointed.value = null)}
      onScroll={({ currentTarget }) => (scroll.value = Math.round(currentTarget.scrollTop))}
    >
      <div style={{ height: `${fullHeight}px` }}>
        <canvas
          ref={canvas}
          style={{ height: `${height.value}px` }}
          onPointerMove={(event) => {
            const found = nodeAt(event);
            pointed.value = found ? { node: found, x: event.clientX, y: event.clientY } : null;
          }}
          onPointerLeave={() => (pointed.value = null)}
          onClick={(event) => (chosen.value = nodeAt(event) ?? chosen.value)}
        />
      </div>
      {node && (
        <div class="tooltip floating" role="tooltip" ref={tooltip}>
          <h3>{node.name}</h3>
          <Facts
            facts={[
              ["Total", weigh(node.total)],
              ["Self", weigh(node.self)],
            ]}
          />
        </div>
      )}
    </div>
  );
}

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatPercent } from "../format";
import { Icon } from "../shell/Icon";
import { toggled } from "../state/rows";
import type { CallNode } from "./callTree";
import { Grid, ShareBar, type GridColumn, type Order } from "./Grid";

const COLUMNS: GridColumn[] = [
  { title: "Function", width: "minmax(260px, 1fr)", isNumeric: false },
  {
    title: "Total",
    width: "120px",
    isNumeric: true,
    help: "in the function and all that it called",
  },
  { title: "Total (%)", width: "96px", isNumeric: true },
  { title: "Self", width: "120px", isNumeric: true, help: "in the function itself" },
  { title: "Self (%)", width: "96px", isNumeric: true },
];
const INDENT = 12;

/** The heaviest chain, for as long as it holds most of its parent's weight. */
function hotPath(root: CallNode): Set<CallNode> {
  const path = new Set<CallNode>();
  for (let node = root.children[0]; node; node = node.children[0]) {
    path.add(node);
    if ((node.children[0]?.total ?? 0) < node.total / 2) break;
  }
  return path;
}

function listRows(
  root: CallNode,
  opened: ReadonlySet<CallNode>,
  { column, descends }: Order,
): CallNode[] {
  const compare = (a: CallNode, b: CallNode): number =>
    column === 0 ? a.name.localeCompare(b.name) : column < 3 ? a.total - b.total : a.self - b.self;
  const rows = [];
  const waiting = [root];
  for (let node; (node = waiting.pop());) {
    if (node !== root) rows.push(node);
    if (node !== root && !opened.has(node)) continue;
    const children = [...node.children].sort((a, b) => (descends ? -1 : 1) * compare(a, b));
    waiting.push(...children.reverse());
  }
  return rows;
}

interface Props {
  view: "Top-down" | "Bottom-up" | "Flat";
  root: CallNode;
  format: (weight: number) => string;
}

export function FunctionTable({ view, root, format }: Props): JSX.Element {
  const [order, setOrder] = useState<Order>({ column: view === "Flat" ? 3 : 1, descends: true });
  const [opened, setOpened] = useState(() =>
    view === "Top-down" ? hotPath(root) : new Set<CallNode>(),
  );
  const rows = useMemo(() => listRows(root, opened, order), [root, opened, order]);
  const weigh = (weight: number): (JSX.Element | string)[] => {
    const percent = (100 * weight) / root.total;
    return [format(weight), <ShareBar percent={percent} text={formatPercent(percent)} />];
  };
  return (
    <Grid
      label={view}
      identity={order}
      columns={COLUMNS}
      count={rows.length}
      order={order}
      sorter={(column) => () =>
        setOrder({ column, descends: order.column === column ? !order.descends : column > 0 })
      }
      activate={(index, key) => {
        const node = rows[index];
        if (node && (!key || opened.has(node) === (key === "ArrowLeft")))
          setOpened(toggled(opened, node));
      }}
      cellsOf={(index) => {
        const node = rows[index] ?? root;
        const name = (
          <span
            class="branch"
            title={node.name}
            data-open={opened.has(node)}
            style={{ paddingLeft: `${INDENT * (node.depth - 1)}px` }}
          >
            {view !== "Flat" && (
              <span class="twisty">{node.children.length > 0 && <Icon name="chevron" />}</span>
            )}
            {node.name}
          </span>
        );
        return [name, ...weigh(node.total), ...weigh(node.self)];
      }}
    />
  );
}

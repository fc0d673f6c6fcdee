import type { FunctionRow } from "../api/types";

export interface CallNode {
  name: string;
  self: number;
  total: number;
  depth: number;
  parent?: CallNode;
  /** Greatest total first. */
  children: CallNode[];
}

/** The rows come by total, so each follows its parent. The first stands for all. */
export function buildCallTree(rows: readonly FunctionRow[]): CallNode | undefined {
  const nodes: CallNode[] = [];
  for (const [parentIndex, name, self, total] of rows) {
    const parent = nodes[parentIndex ?? -1];
    const node = { name, self, total, parent, depth: parent ? parent.depth + 1 : 0, children: [] };
    parent?.children.push(node);
    nodes.push(node);
  }
  return nodes[0];
}

export function lineageOf(node: CallNode): CallNode[] {
  const lineage = [];
  for (let at: CallNode | undefined = node; at; at = at.parent) lineage.push(at);
  return lineage;
}

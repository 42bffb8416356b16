/** Differences between two scenes, by element id. Element order and key order are ignored. */

import { TEXT_FIELDS } from "./change";
import type { CanvasEdge, CanvasNode, JsonObject } from "./elements";
import { getIds } from "./ids";
import { sanitizeEdge, sanitizeNode } from "./sanitize";
import type { Edit, Patch, Scene } from "./scene";

export interface ElementDiff<Element extends CanvasNode | CanvasEdge = CanvasNode | CanvasEdge> {
  id: string;
  status: "added" | "removed" | "updated";
  before?: Element;
  after?: Element;
  /** The keys whose values differ, if `status` is "updated". */
  fields: string[];
}

export interface SceneDiff {
  nodes: ElementDiff<CanvasNode>[];
  edges: ElementDiff<CanvasEdge>[];
}

const isSameValue = (a: unknown, b: unknown) => a === b || JSON.stringify(a) === JSON.stringify(b);

function diffElements<Element extends CanvasNode | CanvasEdge>(
  beforeElements: ReadonlyMap<string, Element>,
  afterElements: ReadonlyMap<string, Element>,
): ElementDiff<Element>[] {
  if (beforeElements === afterElements) return [];
  const diffs: ElementDiff<Element>[] = [];
  for (const [id, after] of afterElements) {
    const before = beforeElements.get(id);
    if (!before) diffs.push({ id, status: "added", after, fields: [] });
    else if (before.raw !== after.raw) {
      const keys = Object.keys({ ...before.raw, ...after.raw });
      const fields = keys.filter((key) => !isSameValue(before.raw[key], after.raw[key]));
      if (fields.length) diffs.push({ id, status: "updated", before, after, fields });
    }
  }
  for (const [id, before] of beforeElements) {
    if (!afterElements.has(id)) diffs.push({ id, status: "removed", before, fields: [] });
  }
  return diffs;
}

export function diffScenes(before: Scene, after: Scene): SceneDiff {
  return { nodes: diffElements(before.nodes, after.nodes), edges: diffElements(before.edges, after.edges) };
}

/** Returns the ids of the elements that were added, updated or removed. */
export function getChangedIds(before: Scene, after: Scene): string[] {
  const { nodes, edges } = diffScenes(before, after);
  return [...getIds(nodes), ...getIds(edges)];
}

/**
 * Returns the edit that reverts the change to the element `id` in `diff` on the `current` scene. Text fields are
 * reverted by merging, so submit the edit against the scene after `diff`. Other fields that have changed again since
 * keep their current value. A removed node is restored with the edges that were removed with it.
 */
export function createRevertEdit(diff: SceneDiff, id: string, current: Scene): Edit {
  const revertFields = ({ before, after, fields }: ElementDiff, currentElement?: { raw: JsonObject }): Patch[] => {
    const isRevertible = (key: string) =>
      currentElement && (TEXT_FIELDS.includes(key) || isSameValue(currentElement.raw[key], after!.raw[key]));
    const getOldValue = (key: string) => {
      const value = before!.raw[key] ?? null;
      return typeof value === "number" && /^(x|y|width|height)$/.test(key) ? Math.round(value) : value;
    };
    const entries = fields.filter(isRevertible).map((key) => [key, getOldValue(key)] as const);
    return entries.length ? [{ ...Object.fromEntries(entries), id }] : [];
  };
  const node = diff.nodes.find((candidate) => candidate.id === id);
  if (node?.status === "added") return { remove_node_ids: [id] };
  if (node?.status === "updated") return { update_nodes: revertFields(node, current.nodes.get(id)) };
  if (node) {
    const removedEdges = diff.edges.flatMap(({ before, after }) => (after ? [] : before!));
    const attachedEdges = removedEdges.filter(({ fromNode, toNode }) => fromNode === id || toNode === id);
    return { add_nodes: [sanitizeNode(node.before!)], add_edges: attachedEdges.map(sanitizeEdge) };
  }
  const edge = diff.edges.find((candidate) => candidate.id === id)!;
  if (edge.status === "added") return { remove_edge_ids: [id] };
  if (edge.status === "updated") return { update_edges: revertFields(edge, current.edges.get(id)) };
  return { add_edges: [sanitizeEdge(edge.before!)] };
}

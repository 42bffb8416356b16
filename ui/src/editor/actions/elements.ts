/** Edits of the selected nodes and edges. Each makes one revision. */

import { batch } from "@preact/signals";
import {
  createChange,
  createMoveEdit,
  findFreeOffset,
  generateId,
  getCenter,
  getIds,
  getOccupiedRect,
  getOutermostNodes,
  getStyleAttributes,
  isGroup,
  sanitizeEdge,
  sanitizeNode,
  Scene,
  toText,
  translateAlong,
  translateRect,
  type CanvasEdge,
  type CanvasNode,
  type Edit,
  type JsonObject,
  type Patch,
  type Point,
} from "../../model";
import type { RequestOf } from "../../protocol/call";
import { measureRenderedCardHeight, parseSafeUrl } from "../../render";
import { openFile } from "../open-file";
import {
  inProgressChange,
  localScene,
  openFilename,
  recordOwnWrite,
  submitChange,
  submitEdit,
  submitTask,
} from "../session";
import {
  baseScene,
  dragPreview,
  revealElements,
  selectedEdges,
  selectedNodes,
  selection,
  setSelection,
  view,
} from "../state";
import { showError } from "../toasts";
import { startTyping } from "../typing/typing";
import { vault } from "../vault";

/** Returns the selected nodes, the members of the selected groups, and the edges between them. */
export function getSelectedFragment(): Scene {
  const scene = baseScene.peek();
  const nodes = new Map(scene.getNodesWithMembers(selection.peek()).map((node) => [node.id, node]));
  const edges = [...scene.edges].filter(([, edge]) => nodes.has(edge.fromNode) && nodes.has(edge.toNode));
  return new Scene(nodes, new Map(edges));
}

/** Assigns new ids to `fragment`, and returns a function that gives the edit that adds it at an offset. */
export function prepareCopy(fragment: Scene): (offset: Point) => Edit {
  const newIds = new Map([...fragment.nodes.keys()].map((id) => [id, generateId()]));
  const nodes = [...fragment.nodes.values()].map((node) => ({ ...sanitizeNode(node), id: newIds.get(node.id)! }));
  const add_edges = fragment.routedEdges.map(({ edge, from, to }) => ({
    ...sanitizeEdge(edge),
    id: generateId(),
    fromNode: newIds.get(from.id),
    toNode: newIds.get(to.id),
  }));
  return (offset) => ({
    add_nodes: nodes.map((node) => ({ ...node, x: Math.round(node.x + offset.x), y: Math.round(node.y + offset.y) })),
    add_edges,
  });
}

export function submitAndSelect(edit: Edit): void {
  batch(() => {
    submitEdit(edit);
    setSelection(getIds(edit.add_nodes));
  });
}

/** Adds a copy of `fragment` in the free space nearest to its position plus `offset`. */
export function insertFragment(fragment: Scene, offset: Point = { x: 0, y: 0 }): void {
  const rect = getOccupiedRect(fragment.nodes.values());
  if (!rect) return;
  const shift = findFreeOffset(baseScene.peek(), translateRect(rect, offset));
  submitAndSelect(prepareCopy(fragment)({ x: offset.x + shift.x, y: offset.y + shift.y }));
  revealElements(selection.peek());
}

/** Deleting a group keeps its members, as in Obsidian. */
export function deleteSelection(): void {
  submitEdit({ remove_edge_ids: getIds(selectedEdges.peek()), remove_node_ids: getIds(selectedNodes.peek()) });
}

let pendingNudge: { offset: Point; key: string } | undefined;

/** Moves the selection by `step`. Repeats accumulate until `finishNudge`, so a held key makes one revision. */
export function nudgeSelection(step: Point): void {
  const { offset, key } = pendingNudge ?? { offset: { x: 0, y: 0 }, key: generateId() };
  pendingNudge = { offset: translateAlong(offset, step, 1), key };
  const edit = createMoveEdit(getOutermostNodes(selectedNodes.peek()), pendingNudge.offset);
  batch(() => {
    dragPreview.value = edit;
    inProgressChange.value = { filename: openFilename.peek()!, key, change: createChange(edit, localScene.peek()) };
  });
  revealElements(selection.peek());
}

export function finishNudge(): void {
  const write = pendingNudge && inProgressChange.peek();
  pendingNudge = undefined;
  if (!write) return;
  batch(() => {
    submitChange(write.change, write.key);
    dragPreview.value = inProgressChange.value = undefined;
  });
}

/** Applies the fields that the functions return to the selected elements, omitting the values that would not change. */
export function updateSelection(
  getNodeFields?: (node: CanvasNode) => JsonObject,
  getEdgeFields?: (edge: CanvasEdge) => JsonObject,
): void {
  const createPatches = <T extends CanvasNode | CanvasEdge>(elements: T[], getFields?: (element: T) => JsonObject) =>
    elements.flatMap((element): Patch[] => {
      const entries = Object.entries(getFields?.(element) ?? {}).filter(
        ([key, value]) => value !== (element.raw[key] ?? null),
      );
      return entries.length ? [{ ...Object.fromEntries(entries), id: element.id }] : [];
    });
  submitEdit({
    update_nodes: createPatches(selectedNodes.peek(), getNodeFields),
    update_edges: createPatches(selectedEdges.peek(), getEdgeFields),
  });
}

export function setSelectionColor(color: string | null): void {
  const getFields = () => ({ color });
  updateSelection(getFields, getFields);
}

/** The elements to which this tab added `styleAttributes`. Only they lose the key again when it becomes empty. */
const idsWithAddedStyle = new Set<string>();

/** Returns the fields that set the Advanced Canvas style `name`, or that clear it if `value` is empty. */
export function createStyleFields({ id, raw }: CanvasNode | CanvasEdge, name: string, value: string): JsonObject {
  const style = getStyleAttributes(raw);
  if (toText(style[name]) === value) return {};
  if (!("styleAttributes" in raw)) idsWithAddedStyle.add(id);
  const entries = Object.entries({ ...style, [name]: value }).filter(([key]) => value || key !== name);
  return { styleAttributes: entries.length || !idsWithAddedStyle.has(id) ? Object.fromEntries(entries) : null };
}

export function reverseSelectedEdges(): void {
  updateSelection(undefined, ({ fromNode, toNode, fromSide, toSide }) => ({
    fromNode: toNode,
    toNode: fromNode,
    fromSide: toSide ?? null,
    toSide: fromSide ?? null,
  }));
}

export function fitCardsToText(nodes: readonly CanvasNode[]): void {
  const cards = nodes.filter((node) => node.type === "text");
  const measure = async (node: CanvasNode) => ({ id: node.id, height: await measureRenderedCardHeight(node, vault) });
  const filename = openFilename.peek();
  void Promise.all(cards.map(measure)).then(
    (update_nodes) => filename === openFilename.peek() && submitEdit({ update_nodes }),
  );
}

/** Edits the text of the element with `id`, or opens its file or URL. `clickPosition` is in window coordinates. */
export function activateElement(id: string, clickPosition?: Point): void {
  const node = baseScene.peek().nodes.get(id);
  const url = node?.type === "link" && parseSafeUrl(node.url);
  if (!node || node.type === "text" || isGroup(node)) startTyping(id, { clickPosition });
  else if (node.type === "file") openFile({ path: `/${node.file}`, subpath: node.subpath }).catch(showError);
  else if (url) view.host.openUrl(url.href);
}

/** Selects the nearest node in `direction`, or the one nearest to the centre of the view if nothing is selected. */
export function selectNodeTowards(direction: Point): void {
  const bounds = baseScene.peek().getBounds(selection.peek());
  const origin = getCenter(bounds ?? view.camera.visibleRect);
  let best: { id: string; cost: number } | undefined;
  for (const node of baseScene.peek().nodes.values()) {
    const [dx, dy] = [getCenter(node).x - origin.x, getCenter(node).y - origin.y];
    const [forward, lateral] = [dx * direction.x + dy * direction.y, Math.abs(dx * direction.y - dy * direction.x)];
    const cost = bounds ? forward + 3 * lateral : Math.hypot(dx, dy);
    if ((!bounds || forward > 0) && cost < (best?.cost ?? Infinity)) best = { id: node.id, cost };
  }
  if (!best) return;
  setSelection([best.id]);
  revealElements([best.id]);
}

export type LayoutOptions = Partial<Pick<RequestOf<"layout_canvas">, "algorithm" | "direction">>;

/** Lays out the selected nodes, or the whole canvas if neither a group nor several nodes are selected. */
export function applyLayout(options: LayoutOptions): void {
  const nodes = selectedNodes.peek();
  const ids = nodes.length > 1 || nodes.some(isGroup) ? getIds(nodes) : undefined;
  submitTask(async (call, filename) => {
    recordOwnWrite(await call("layout_canvas", { filename, ...options, ids, include_canvas: false }));
    if (filename !== openFilename.peek()) return;
    if (ids) revealElements(ids);
    else view.animateTo(view.getFittedCamera());
  });
}

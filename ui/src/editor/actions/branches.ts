/** Adds connected cards from the keyboard, as in a mind-map tool. */

import {
  createCenteredRect,
  DEFAULT_CARD_SIZE,
  findFreeOffset,
  generateId,
  getExitSide,
  getSideMidpoint,
  NORMALS,
  OPPOSITE_SIDES,
  sanitizeColor,
  translateAlong,
  translateRect,
  type CanvasEdge,
  type CanvasNode,
  type Edit,
  type JsonObject,
  type Rect,
  type Side,
} from "../../model";
import { previewLayout } from "../layout-preview";
import { baseScene } from "../state";
import { finishTyping, setPredictedLayout, startTyping } from "../typing/typing";

const PARENT_GAP = 80;

const getIncomingEdge = (id: string) =>
  baseScene.peek().routedEdges.find(({ from, to }) => to.id === id && from !== to);
const getOutgoingEdges = (id: string) =>
  baseScene.peek().routedEdges.filter(({ from, to }) => from.id === id && from !== to);

/** Returns a position for a new card that is shown until the daemon's layout arrives. */
function estimateRect(anchor: CanvasNode, side: Side, sibling?: CanvasNode): Rect {
  const { width, height } = { ...DEFAULT_CARD_SIZE, width: Math.ceil(sibling?.width ?? DEFAULT_CARD_SIZE.width) };
  const isHorizontal = NORMALS[side].x !== 0;
  const center = translateAlong(
    getSideMidpoint(anchor, side),
    NORMALS[side],
    PARENT_GAP + (isHorizontal ? width : height) / 2,
  );
  const rect = sibling ? { x: sibling.x, y: sibling.y, width, height } : createCenteredRect(center, width, height);
  const { x, y } = translateRect(rect, findFreeOffset(baseScene.peek(), rect, [isHorizontal ? "bottom" : "right"]));
  return { x: Math.round(x), y: Math.round(y), width, height };
}

/** Starts typing in a new card that has no position, so that the daemon places it when it is saved. */
function startCard({ x, y, width, height }: Rect, fields: JsonObject, edge?: JsonObject, side: Side = "right"): void {
  const [id, edgeId] = [generateId(), generateId()];
  const edit: Edit = {
    add_nodes: [{ id, type: "text", text: "", width, height, ...fields }],
    add_edges: edge ? [{ id: edgeId, ...edge, toNode: id }] : [],
  };
  const predictedLayout: Edit = {
    update_nodes: [{ id, x, y }],
    update_edges: [{ id: edgeId, fromSide: side, toSide: OPPOSITE_SIDES[side] }],
  };
  const continueWith = (addCard: (node: CanvasNode) => void) => () => {
    finishTyping();
    const node = baseScene.peek().nodes.get(id);
    if (node) addCard(node);
  };
  const shortcuts = { Tab: continueWith(addChildCard), "Shift-Enter": continueWith(addSiblingCard) };
  startTyping(id, { creation: { edit, predictedLayout }, shortcuts });
  void previewLayout(edit).then((layout) => layout && setPredictedLayout(id, layout));
}

const getInheritedColor = (element?: CanvasNode | CanvasEdge) => element && { color: sanitizeColor(element.color) };

export function addChildCard(parent: CanvasNode): void {
  const [incoming, lastOutgoing] = [getIncomingEdge(parent.id), getOutgoingEdges(parent.id).at(-1)];
  const model = lastOutgoing ?? incoming;
  const side = model ? getExitSide(model) : "right";
  // A branch keeps its colour. The children of a root start branches of their own.
  const branch = incoming && model;
  const edge = { fromNode: parent.id, ...getInheritedColor(branch?.edge) };
  startCard(estimateRect(parent, side, lastOutgoing?.to), { ...getInheritedColor(branch?.to) }, edge, side);
}

/** Adds a card after `sibling` under the same parent, or below `sibling` if it has no parent. */
export function addSiblingCard(sibling: CanvasNode): void {
  const incoming = getIncomingEdge(sibling.id);
  const side = incoming ? getExitSide(incoming) : "right";
  const edge = incoming && { fromNode: incoming.from.id, ...getInheritedColor(incoming.edge) };
  startCard(estimateRect(sibling, side, sibling), { ...getInheritedColor(sibling), after: sibling.id }, edge, side);
}

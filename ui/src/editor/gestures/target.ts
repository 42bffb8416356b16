/** Finds the handle or element under the pointer. */

import {
  containsPoint,
  DIMENSIONS,
  getDistance,
  getSideMidpoint,
  inflateRect,
  isGroup,
  SIDES,
  type Axis,
  type CanvasNode,
  type Point,
  type Side,
} from "../../model";
import type { Hit, PointerSample } from "../../render";
import { baseScene, canEdit, selectedNodes, selection, view } from "../state";

export type PointerTarget =
  | Hit
  | { kind: "connector"; id: string; node: CanvasNode; side: Side }
  | { kind: "border"; id: string; node: CanvasNode; handle: Point };

/** A node that is smaller on screen has no handles, because they would leave no area to drag it by. */
export const hasHandles = (node: CanvasNode, zoom: number) => Math.min(node.width, node.height) * zoom >= 18;

export function findPointerTarget({ point, event }: PointerSample): PointerTarget | undefined {
  const { zoom } = view.camera;
  const isTouch = event.pointerType === "touch";
  const tolerance = (isTouch ? 12 : 6) / zoom;
  const hit = view.hitTest(point, tolerance * zoom + 2);
  if (!canEdit.peek()) return hit;

  const scene = baseScene.peek();
  const [onlySelectedId = ""] = selection.peek().size === 1 ? selection.peek() : [];
  const routedEdge = scene.getRoutedEdge(onlySelectedId);
  if (
    routedEdge &&
    [routedEdge.route.from, routedEdge.route.to].some((end) => getDistance(end, point) < 2 * tolerance)
  ) {
    return { kind: "edge", id: routedEdge.edge.id, routedEdge };
  }

  // Touch has no hover, so only the selected node has handles.
  const selected = selectedNodes.peek().length === 1 ? selectedNodes.peek() : [];
  const isNear = (node: CanvasNode) => containsPoint(inflateRect(node, 1.6 * tolerance), point);
  const card = hit?.kind === "card" ? hit.node : scene.cards.findLast(isNear);
  const hoveredNodes = isTouch ? [] : card ? [card] : scene.groups.filter(isNear).reverse();
  for (const node of [...selected, ...hoveredNodes].filter((node) => hasHandles(node, zoom))) {
    const { id } = node;
    // The handles extend inwards by at most a sixth of the node, so that a small card can be dragged by its centre.
    const interior = inflateRect(node, -Math.min(tolerance, Math.min(node.width, node.height) / 6));
    if (containsPoint(interior, point)) continue;
    const side = SIDES.find((side) => getDistance(getSideMidpoint(node, side), point) < 1.6 * tolerance);
    if (side) return { kind: "connector", id, node, side };
    if (!containsPoint(inflateRect(node, tolerance), point) || (isGroup(node) && hit?.kind === "edge")) continue;
    const cornerSize = Math.min(2 * tolerance, node.width / 4, node.height / 4);
    const getHandle = (axis: Axis) =>
      Number(point[axis] > node[axis] + node[DIMENSIONS[axis]] - cornerSize) -
      Number(point[axis] < node[axis] + cornerSize);
    return { kind: "border", id, node, handle: { x: getHandle("x"), y: getHandle("y") } };
  }
  return hit;
}

export function getCursor(target: PointerTarget | undefined): string {
  if (target?.kind === "connector") return "crosshair";
  if (target?.kind === "edge") return "pointer";
  if (target?.kind !== "border") return target && target.kind !== "group" && canEdit.peek() ? "grab" : "";
  const { x, y } = target.handle;
  return !x ? "ns-resize" : !y ? "ew-resize" : x === y ? "nwse-resize" : "nesw-resize";
}

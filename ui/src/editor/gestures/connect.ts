/** The drags that create an edge and that move an end of an edge. */

import { t } from "../../i18n/editor";
import {
  computeRoute,
  containsMember,
  containsPoint,
  createCenteredRect,
  createPointRect,
  DEFAULT_CARD_SIZE,
  generateId,
  getCenter,
  getDistance,
  getFacingSide,
  getSideMidpoint,
  inflateRect,
  NORMALS,
  OPPOSITE_SIDES,
  parseEdge,
  SIDES,
  translateAlong,
  type CanvasEdge,
  type CanvasNode,
  type Point,
  type Rect,
  type RoutedEdge,
  type Side,
} from "../../model";
import { paintDetachedEdge, type Drag, type Frame, type PointerSample } from "../../render";
import { createTextNode } from "../actions/create";
import { addEdge, findCoincidentEdge } from "../actions/edges";
import { submitEdit } from "../session";
import { baseScene, dragPreview, hoveredNodeId, setSelection, view } from "../state";
import { showToast } from "../toasts";
import { startTyping } from "../typing/typing";

/** An end attaches to a node within this many screen pixels. */
const ATTACH_TOLERANCE = 14;
/** A shorter drag, in screen pixels, has no effect when it ends in empty space. */
const MIN_DRAG_DISTANCE = 30;

/** The position of the dragged end: a side of `node`, or a point in empty space. */
interface DropTarget {
  node?: CanvasNode;
  rect: Rect;
  side: Side;
}

function findDropTarget(point: Point, fixedNode: CanvasNode, fixedSide: Side): DropTarget {
  const tolerance = ATTACH_TOLERANCE / view.camera.zoom;
  const { cards, groups } = baseScene.peek();
  const isNear = (node: CanvasNode) => containsPoint(inflateRect(node, tolerance), point);
  // The interior of the fixed node's own group counts as empty space, so that a new card can be dropped there.
  const isInOwnGroup = (group: CanvasNode) =>
    containsMember(group, fixedNode) && containsPoint(inflateRect(group, -tolerance), point);
  const node =
    cards.findLast((card) => containsPoint(card, point)) ??
    cards.findLast(isNear) ??
    groups.findLast((group) => isNear(group) && !isInOwnGroup(group));
  if (!node) {
    const origin = translateAlong(getSideMidpoint(fixedNode, fixedSide), NORMALS[fixedSide], 1);
    return { rect: createPointRect(point), side: getFacingSide(createCenteredRect(point, 1, 1), origin) };
  }
  const isInInterior = containsPoint(inflateRect(node, -Math.min(node.width, node.height) / 5), point);
  const nearSide = SIDES.find((side) => getDistance(getSideMidpoint(node, side), point) < 2 * tolerance);
  const side = isInInterior ? getFacingSide(node, getCenter(fixedNode)) : (nearSide ?? getFacingSide(node, point));
  return { node, rect: node, side };
}

interface EndDragOptions {
  edge: CanvasEdge;
  draggedEnd: "from" | "to";
  fixedNode: CanvasNode;
  fixedSide: Side;
  onDrop: (target: DropTarget, pointer: PointerSample) => void;
}

function createEndDrag({ edge, draggedEnd, fixedNode, fixedSide, onDrop }: EndDragOptions): Drag {
  let target: DropTarget | undefined;
  const paint = (frame: Frame) => {
    if (!target) return;
    const route =
      draggedEnd === "to"
        ? computeRoute({ ...edge, fromSide: fixedSide, toSide: target.side }, fixedNode, target.rect)
        : computeRoute({ ...edge, fromSide: target.side, toSide: fixedSide }, target.rect, fixedNode);
    paintDetachedEdge(frame, edge, route);
  };
  const cancel = () => {
    view.frameListeners.delete(paint);
    view.redraw();
    dragPreview.value = hoveredNodeId.value = undefined;
  };
  view.frameListeners.add(paint);
  dragPreview.value = { remove_edge_ids: [edge.id] };
  return {
    move({ point }) {
      target = findDropTarget(point, fixedNode, fixedSide);
      hoveredNodeId.value = target.node?.id;
      view.redraw();
    },
    finish(pointer) {
      cancel();
      const finalTarget = findDropTarget(pointer.point, fixedNode, fixedSide);
      if (finalTarget.node?.id !== fixedNode.id) onDrop(finalTarget, pointer);
    },
    cancel,
  };
}

/** Dropping the end in empty space adds a card there. */
export function startConnectDrag(start: PointerSample, from: CanvasNode, fromSide: Side): Drag {
  const fields = { fromNode: from.id, fromSide };
  const onDrop = ({ node, side }: DropTarget, { point, screen }: PointerSample) => {
    if (node) return addEdge({ ...fields, toNode: node.id, toSide: side });
    if (getDistance(start.screen, screen) < MIN_DRAG_DISTANCE) return;
    const { x, y } = NORMALS[OPPOSITE_SIDES[side]];
    const card = createTextNode({
      x: point.x + (x * DEFAULT_CARD_SIZE.width) / 2,
      y: point.y + (y * DEFAULT_CARD_SIZE.height) / 2,
    });
    const edge = { id: generateId(), ...fields, toNode: card.id, toSide: side };
    startTyping(card.id, { creation: { edit: { add_nodes: [card], add_edges: [edge] } } });
  };
  return createEndDrag({ edge: parseEdge(fields), draggedEnd: "to", fixedNode: from, fixedSide: fromSide, onDrop });
}

/** Drags the end that is nearer to the pointer. Dropping it in empty space removes the edge. */
export function startReconnectDrag(start: PointerSample, { edge, from, to, route }: RoutedEdge): Drag {
  const draggedEnd = getDistance(start.point, route.from) < getDistance(start.point, route.to) ? "from" : "to";
  const [fixedNode, draggedNode, storedSide] =
    draggedEnd === "to" ? [from, to, edge.fromSide] : [to, from, edge.toSide];
  const fixedSide = storedSide ?? getFacingSide(fixedNode, getCenter(draggedNode));
  const startsAtEnd = getDistance(start.point, route[draggedEnd]) * view.camera.zoom < MIN_DRAG_DISTANCE;
  const onDrop = ({ node, side }: DropTarget, { screen }: PointerSample) => {
    if (node) {
      const existing = findCoincidentEdge(
        { fromNode: fixedNode.id, fromSide: fixedSide, toNode: node.id, toSide: side },
        edge.id,
      );
      if (existing) showToast(t("Those two sides are already connected."));
      else submitEdit({ update_edges: [{ id: edge.id, [`${draggedEnd}Node`]: node.id, [`${draggedEnd}Side`]: side }] });
    } else if (startsAtEnd && getDistance(start.screen, screen) >= MIN_DRAG_DISTANCE) {
      submitEdit({ remove_edge_ids: [edge.id] });
    }
  };
  setSelection([edge.id]);
  return createEndDrag({ edge, draggedEnd, fixedNode, fixedSide, onDrop });
}

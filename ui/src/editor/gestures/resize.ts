/**
 * Drags a border or corner of a node, and resizes every selected node by the same amount. Shift keeps the aspect ratio,
 * which is the default at the corner of an image.
 */

import {
  containsMember,
  DIMENSIONS,
  getIds,
  isImagePath,
  type Axis,
  type CanvasNode,
  type Patch,
  type Point,
  type Rect,
} from "../../model";
import type { Drag, PointerSample } from "../../render";
import { selectedNodes } from "../state";
import { createPreviewDrag } from "./preview-drag";
import { Snapper } from "./snap";

const MIN_NODE_SIZE = 50;

function resizeNode(node: CanvasNode, handle: Point, growth: Point, keepsAspectRatio: boolean): Rect {
  const getLength = (axis: Axis) =>
    Math.max(node[DIMENSIONS[axis]] + growth[axis], Math.min(node[DIMENSIONS[axis]], MIN_NODE_SIZE));
  let [width, height] = [getLength("x"), getLength("y")];
  if (keepsAspectRatio) {
    const factor = Math.max(handle.x ? width / node.width : 0, handle.y ? height / node.height : 0);
    [width, height] = [node.width * factor, node.height * factor];
  }
  const x = handle.x < 0 ? node.x + node.width - width : node.x;
  return { x, y: handle.y < 0 ? node.y + node.height - height : node.y, width, height };
}

/** On each axis, `handle` is -1 for the start border, 1 for the end border, and 0 for neither. */
export function startResizeDrag(start: PointerSample, draggedNode: CanvasNode, handle: Point): Drag {
  const nodes = selectedNodes
    .peek()
    .filter((node) => !containsMember(draggedNode, node) && !containsMember(node, draggedNode));
  return createPreviewDrag((pointer) => {
    const snapper = new Snapper(new Set(getIds(nodes)), pointer);
    const getGrowth = (axis: Axis) => {
      const border = draggedNode[axis] + (handle[axis] > 0 ? draggedNode[DIMENSIONS[axis]] : 0);
      const movedBorder = border + pointer.point[axis] - start.point[axis];
      return (movedBorder + snapper.getCorrection(axis, [movedBorder]) - border) * handle[axis];
    };
    const growth = { x: getGrowth("x"), y: getGrowth("y") };
    const update_nodes = nodes.flatMap((node): Patch[] => {
      const isImageCorner = isImagePath(node.file) && handle.x !== 0 && handle.y !== 0;
      const rect = resizeNode(node, handle, growth, pointer.event.shiftKey !== isImageCorner);
      if (node.id === draggedNode.id) snapper.showGuides(rect);
      const keys = (["x", "y", "width", "height"] as const).filter((key) => Math.abs(rect[key] - node[key]) > 1e-6);
      return keys.length
        ? [{ id: node.id, ...Object.fromEntries(keys.map((key) => [key, Math.round(rect[key]) || 0])) }]
        : [];
    });
    return { update_nodes };
  });
}

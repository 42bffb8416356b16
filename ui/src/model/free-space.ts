/** Placement of new nodes where they overlap nothing. */

import { isGroup, type CanvasNode } from "./elements";
import {
  containsRect,
  DIMENSIONS,
  getBoundingRect,
  inflateRect,
  intersects,
  NORMALS,
  translateRect,
  type Point,
  type Rect,
  type Side,
} from "./geometry";
import type { Scene } from "./scene";

const GAP = 20;
/** The height that a group's label occupies above the group. */
const GROUP_LABEL_HEIGHT = 40;

const includeLabel = (rect: Rect): Rect => ({
  x: rect.x,
  y: rect.y - GROUP_LABEL_HEIGHT,
  width: rect.width,
  height: rect.height + GROUP_LABEL_HEIGHT,
});

/** Returns the bounding rectangle of `nodes` and of the labels of the groups among them. */
export function getOccupiedRect(nodes: Iterable<CanvasNode>): Rect | undefined {
  return getBoundingRect(Array.from(nodes, (node) => (isGroup(node) ? includeLabel(node) : node)));
}

/**
 * Returns the shortest offset towards one of `sides` at which `rect` overlaps no card and crosses no group's border.
 * It may lie entirely inside a group.
 */
export function findFreeOffset(scene: Scene, rect: Rect, sides: readonly Side[] = ["right", "bottom", "left", "top"]) {
  const offsets = sides.map((side) => findFreeOffsetTowards(scene, rect, NORMALS[side]));
  return offsets.reduce((best, offset) => (Math.abs(offset.x + offset.y) < Math.abs(best.x + best.y) ? offset : best));
}

function findFreeOffsetTowards(scene: Scene, rect: Rect, direction: Point): Point {
  const axis = direction.x ? "x" : "y";
  const sign = direction[axis];
  const getLeadingEdge = (box: Rect) => (sign > 0 ? box[axis] : -box[axis] - box[DIMENSIONS[axis]]);
  const obstacles = [...scene.nodes.values()]
    .map((node) => ({ node, box: getOccupiedRect([node])! }))
    .filter(({ box }) => intersects({ ...rect, [axis]: box[axis] }, inflateRect(box, GAP)));
  const offset = { x: 0, y: 0 };
  for (;;) {
    const candidate = translateRect(rect, offset);
    const paddedCandidate = inflateRect(candidate, GAP / 2 - 1);
    const obstacle = obstacles.find(
      ({ node, box }) => intersects(box, paddedCandidate) && !(isGroup(node) && containsRect(node, paddedCandidate)),
    );
    if (!obstacle) return offset;
    const distance = getLeadingEdge(obstacle.box) + obstacle.box[DIMENSIONS[axis]] + GAP - getLeadingEdge(rect);
    offset[axis] = sign * Math.ceil(distance);
  }
}

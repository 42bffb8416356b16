/** Finds the position in a row, column or branch that a dragged card is over. The daemon computes the layout. */

import { isGroup, type CanvasNode } from "./elements";
import {
  containsMember,
  containsPoint,
  DIMENSIONS,
  getBoundingRect,
  getCenter,
  inflateRect,
  NORMALS,
  type Axis,
  type Point,
  type Rect,
} from "./geometry";
import { getExitSide, type Scene } from "./scene";

/** The placement argument of `edit_canvas` that puts a card into a slot. */
export type Slot = { before: string } | { after: string } | { parent: string };

/** Cards further apart than this do not form a stack. The daemon's layout uses the same limit. */
const MAX_STACK_GAP = 60;
const ALIGNMENT_TOLERANCE = 2;

const getCrossAxis = (axis: Axis): Axis => (axis === "x" ? "y" : "x");
const getEnd = (rect: Rect, axis: Axis) => rect[axis] + rect[DIMENSIONS[axis]];
const sortAlong = (nodes: readonly CanvasNode[], axis: Axis) => nodes.toSorted((a, b) => a[axis] - b[axis]);

/** Whether `a` and `b` cover the same interval on `axis`. */
function haveSameExtent(a: Rect, b: Rect, axis: Axis): boolean {
  return Math.max(Math.abs(a[axis] - b[axis]), Math.abs(getEnd(a, axis) - getEnd(b, axis))) <= ALIGNMENT_TOLERANCE;
}

/** Splits `nodes` into the runs along `axis` that are separated by more than `maxGap` or overlap. */
function splitIntoRuns(nodes: readonly CanvasNode[], axis: Axis, maxGap: number): CanvasNode[][] {
  const runs: CanvasNode[][] = [];
  for (const node of sortAlong(nodes, axis)) {
    const previous = runs.at(-1)?.at(-1);
    const gap = previous ? node[axis] - getEnd(previous, axis) : Infinity;
    if (gap >= 0 && gap <= maxGap) runs.at(-1)!.push(node);
    else runs.push([node]);
  }
  return runs;
}

/** `siblings` are sorted along `axis`, exclude the dragged card, and are not empty. */
function chooseSlot(siblings: readonly CanvasNode[], axis: Axis, point: Point): Slot {
  const next = siblings.find((sibling) => getCenter(sibling)[axis] > point[axis]);
  return next ? { before: next.id } : { after: siblings.at(-1)!.id };
}

/** Whether `group` stands beside a group of the same height, as the columns of a board do. */
function isBoardColumn(scene: Scene, group: CanvasNode): boolean {
  const row = scene.groups.filter((other) => haveSameExtent(group, other, "y"));
  return splitIntoRuns(row, "x", 2 * MAX_STACK_GAP).some((run) => run.length > 1 && run.includes(group));
}

/** Cards that edges join are a diagram, in which a drag must not reorder them. */
function hasInternalEdge(scene: Scene, nodes: readonly CanvasNode[]): boolean {
  const members = new Set(nodes);
  return scene.routedEdges.some(({ from, to }) => members.has(from) && members.has(to));
}

function findGroupSlot(scene: Scene, card: CanvasNode, group: CanvasNode, point: Point): Slot | undefined {
  const members = [...scene.nodes.values()].filter((node) => containsMember(group, node));
  const siblings = members.filter((member) => member.id !== card.id);
  if (members.some(isGroup) || hasInternalEdge(scene, members)) return undefined;
  if (members.length < 2 && !isBoardColumn(scene, group)) return undefined;
  if (!siblings.length) return members.length ? undefined : { parent: group.id };
  const axis = (["y", "x"] as const).find(
    (axis) =>
      members.every((member) => haveSameExtent(member, members[0]!, getCrossAxis(axis))) &&
      splitIntoRuns(members, axis, MAX_STACK_GAP).length === 1,
  );
  return axis && chooseSlot(sortAlong(siblings, axis), axis, point);
}

/** Finds a slot in a stack of at least three cards that has no group of its own. */
function findStackSlot(scene: Scene, card: CanvasNode, point: Point): Slot | undefined {
  const nearbyCards = scene.cards.filter((other) => containsPoint(inflateRect(other, MAX_STACK_GAP / 2), point));
  for (const nearby of nearbyCards) {
    for (const axis of ["y", "x"] as const) {
      const aligned = scene.cards.filter((other) => haveSameExtent(other, nearby, getCrossAxis(axis)));
      const stack = splitIntoRuns(aligned, axis, MAX_STACK_GAP).find((run) => run.includes(nearby))!;
      if (stack.length < 3 || hasInternalEdge(scene, stack)) continue;
      // A card of a grid is in a row and a column at once, and neither can make room without breaking the other.
      const crossAxis = getCrossAxis(axis);
      const crossing = scene.cards.filter((other) => haveSameExtent(other, nearby, axis));
      if (splitIntoRuns(crossing, crossAxis, MAX_STACK_GAP).some((run) => run.length > 1 && run.includes(nearby)))
        return undefined;
      return chooseSlot(
        stack.filter(({ id }) => id !== card.id),
        axis,
        point,
      );
    }
  }
  return undefined;
}

/** Finds another position among the children of the card's own parent. Within its present position it moves freely. */
function findBranchSlot(scene: Scene, card: CanvasNode, point: Point): Slot | undefined {
  const [incoming, otherIncoming] = scene.routedEdges.filter(({ to }) => to.id === card.id);
  if (!incoming || otherIncoming) return undefined;
  const side = getExitSide(incoming);
  const axis = NORMALS[side].x ? "y" : "x";
  const edges = scene.routedEdges.filter((routed) => routed.from === incoming.from && getExitSide(routed) === side);
  const siblings = sortAlong(
    edges.map(({ to }) => to).filter(({ id }) => id !== card.id),
    axis,
  );
  const bounds = getBoundingRect(siblings);
  if (!bounds || !containsPoint(inflateRect(bounds, card[DIMENSIONS[axis]] + MAX_STACK_GAP), point)) return undefined;
  const crossAxis = getCrossAxis(axis);
  if (point[crossAxis] < bounds[crossAxis] || point[crossAxis] > getEnd(bounds, crossAxis)) return undefined;
  const slot = chooseSlot(siblings, axis, point);
  return JSON.stringify(slot) === JSON.stringify(chooseSlot(siblings, axis, getCenter(card))) ? undefined : slot;
}

/** Returns the slot for `card` when its centre is dragged to `point`, if there is one. */
export function findSlot(scene: Scene, card: CanvasNode, point: Point): Slot | undefined {
  const group = scene.groups.findLast((candidate) => containsPoint(candidate, point));
  return (
    findBranchSlot(scene, card, point) ??
    (group ? findGroupSlot(scene, card, group, point) : findStackSlot(scene, card, point))
  );
}

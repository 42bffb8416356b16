import { isGroup, type CanvasNode } from "./elements";
import { AXES, containsMember, type Point } from "./geometry";
import type { Edit, Patch } from "./scene";

/** Returns the edit that moves `nodes` by `offset`. A coordinate that does not change is left as it is stored. */
export function createMoveEdit(nodes: readonly CanvasNode[], offset: Point): Edit {
  const axes = AXES.filter((axis) => offset[axis]);
  const createPatch = (node: CanvasNode): Patch => ({
    id: node.id,
    ...Object.fromEntries(axes.map((axis) => [axis, Math.round(node[axis] + offset[axis])])),
  });
  return { update_nodes: axes.length ? nodes.map(createPatch) : [] };
}

/** Returns the nodes that are not members of a group in `nodes`. Moving them moves all of `nodes`. */
export function getOutermostNodes(nodes: readonly CanvasNode[]): CanvasNode[] {
  const groups = nodes.filter(isGroup);
  return nodes.filter((node) => !groups.some((group) => containsMember(group, node)));
}

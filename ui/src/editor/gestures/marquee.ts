/** Rectangle selection: the cards and edges that the rectangle touches, and the groups that it encloses. */

import { batch } from "@preact/signals";
import {
  containsPoint,
  containsRect,
  createRectFromCorners,
  flattenRoute,
  getCenter,
  getIds,
  intersects,
  isGroup,
  type Point,
  type Rect,
  type Route,
} from "../../model";
import type { Drag, PointerSample } from "../../render";
import { baseScene, marqueeRect, selection, setSelection } from "../state";

function touchesRoute(rect: Rect, route: Route): boolean {
  if (!intersects(rect, route.bounds)) return false;
  if (containsRect(rect, route.bounds)) return true;
  const points = flattenRoute(route);
  return points.slice(1).some((point, index) => intersectsSegment(rect, points[index]!, point));
}

/** Tests the separating axes of the pair: the rectangle's two, and the segment's normal. */
function intersectsSegment(rect: Rect, a: Point, b: Point): boolean {
  const [center, dx, dy] = [getCenter(rect), b.x - a.x, b.y - a.y];
  const centerDistance = Math.abs((center.x - a.x) * dy - (center.y - a.y) * dx);
  const radius = (rect.width * Math.abs(dy) + rect.height * Math.abs(dx)) / 2;
  return intersects(rect, createRectFromCorners(a, b)) && centerDistance <= radius;
}

export function startMarqueeDrag(start: PointerSample): Drag {
  const initialSelection = selection.peek();
  const move = ({ point }: PointerSample) => {
    const [scene, rect] = [baseScene.peek(), createRectFromCorners(start.point, point)];
    const nodes = [...scene.nodes.values()].filter((node) => (isGroup(node) ? containsRect : intersects)(rect, node));
    // An edge that leaves a selected card is only grazed by the rectangle around that card.
    const nodeIds = new Set(getIds(nodes));
    const edges = scene.routedEdges.filter(({ from, to, route }) =>
      nodeIds.has(from.id) === nodeIds.has(to.id) ? touchesRoute(rect, route) : containsPoint(rect, route.midpoint),
    );
    batch(() => {
      marqueeRect.value = rect;
      setSelection([
        ...(start.event.shiftKey ? initialSelection : []),
        ...nodeIds,
        ...edges.map(({ edge }) => edge.id),
      ]);
    });
  };
  return {
    move,
    finish(pointer) {
      move(pointer);
      marqueeRect.value = undefined;
    },
    cancel() {
      setSelection(initialSelection);
      marqueeRect.value = undefined;
    },
  };
}

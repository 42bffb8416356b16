/** Hit testing. */

import {
  containsPoint,
  flattenRoute,
  getDistanceToSegment,
  inflateRect,
  type CanvasNode,
  type Point,
  type RoutedEdge,
  type Scene,
} from "../model";
import { EDGE_LABEL, layOutEdgeLabel, layOutGroupLabel } from "./paint/text";

export type Hit =
  | { kind: "card" | "group-label" | "group"; id: string; node: CanvasNode }
  | { kind: "edge"; id: string; routedEdge: RoutedEdge };

/** Returns the topmost element at the canvas point. An edge is hit within `tolerance` screen pixels. */
export function hitTest(scene: Scene, point: Point, zoom: number, tolerance = 8): Hit | undefined {
  const card = scene.cards.findLast((node) => containsPoint(node, point));
  if (card) return { kind: "card", id: card.id, node: card };
  const labelled = scene.groups.findLast(
    (node) => node.label && containsPoint(layOutGroupLabel(node, zoom).box, point),
  );
  if (labelled) return { kind: "group-label", id: labelled.id, node: labelled };
  const routedEdge = findNearestEdge(scene, point, tolerance / zoom);
  if (routedEdge) return { kind: "edge", id: routedEdge.edge.id, routedEdge };
  const group = scene.groups.findLast((node) => containsPoint(node, point));
  return group && { kind: "group", id: group.id, node: group };
}

function findNearestEdge(scene: Scene, point: Point, tolerance: number): RoutedEdge | undefined {
  let nearest: RoutedEdge | undefined;
  for (const routedEdge of scene.routedEdges) {
    if (
      !containsPoint(
        inflateRect(routedEdge.route.bounds, routedEdge.edge.label ? EDGE_LABEL.maxWidth : tolerance),
        point,
      )
    )
      continue;
    const isOnLabel = routedEdge.edge.label !== "" && containsPoint(layOutEdgeLabel(routedEdge).box, point);
    const points = flattenRoute(routedEdge.route);
    const edgeDistance = isOnLabel
      ? 0
      : Math.min(...points.slice(1).map((to, index) => getDistanceToSegment(point, points[index]!, to)));
    if (edgeDistance <= tolerance) [nearest, tolerance] = [routedEdge, edgeDistance];
  }
  return nearest;
}

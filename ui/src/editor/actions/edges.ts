/** Creates and selects edges without a pointer. */

import { t } from "../../i18n/editor";
import {
  containsMember,
  generateId,
  getCenter,
  getDistance,
  getFacingSide,
  getSideMidpoint,
  type CanvasEdge,
  type CanvasNode,
  type Point,
  type RoutedEdge,
  type Side,
} from "../../model";
import { getNodeTitle } from "../../render";
import { dialog } from "../dialogs";
import { submitEdit } from "../session";
import { baseScene, revealElements, selectedEdges, selectedNodes, setSelection } from "../state";

interface EdgeEnds {
  fromNode: string;
  fromSide: Side;
  toNode: string;
  toSide: Side;
}

/** Returns another edge that has the same two endpoints in either direction, and so the same route. */
export function findCoincidentEdge(ends: EdgeEnds, excludedId?: string): CanvasEdge | undefined {
  const scene = baseScene.peek();
  const [from, to] = [scene.nodes.get(ends.fromNode), scene.nodes.get(ends.toNode)];
  if (!from || !to) return undefined;
  const points = [getSideMidpoint(from, ends.fromSide), getSideMidpoint(to, ends.toSide)];
  const isEndpoint = (point: Point) => points.some((other) => getDistance(point, other) < 1);
  const joinsSameNodes = (routed: RoutedEdge) => [from, to].every((node) => node === routed.from || node === routed.to);
  return scene.routedEdges.find(
    (routed) =>
      routed.edge.id !== excludedId &&
      joinsSameNodes(routed) &&
      isEndpoint(routed.route.from) &&
      isEndpoint(routed.route.to),
  )?.edge;
}

/** Adds an edge and returns its id. If it would hide an existing edge, selects that edge and returns its id instead. */
export function addEdge(ends: EdgeEnds): string {
  const existing = findCoincidentEdge(ends);
  const id = existing?.id ?? generateId();
  if (existing) setSelection([id]);
  else submitEdit({ add_edges: [{ id, ...ends }] });
  return id;
}

function connectNodes(from: CanvasNode, to: CanvasNode): void {
  const [fromSide, toSide] = [getFacingSide(from, getCenter(to)), getFacingSide(to, getCenter(from))];
  setSelection([addEdge({ fromNode: from.id, fromSide, toNode: to.id, toSide })]);
}

/** Connects the first selected node to the second. If only one is selected, asks for the other, nearest first. */
export function connectSelection(): void {
  const [from, to] = selectedNodes.peek();
  if (!from) return;
  if (to) return connectNodes(from, to);
  const getDistanceFromSource = (node: CanvasNode) => getDistance(getCenter(from), getCenter(node));
  const items = [...baseScene.peek().nodes.values()]
    .filter((node) => node !== from && !containsMember(node, from))
    .sort((a, b) => getDistanceFromSource(a) - getDistanceFromSource(b))
    .map((node) => ({ label: getNodeTitle(node) || t("Untitled"), run: () => connectNodes(from, node) }));
  dialog.value = { kind: "picker", title: t("Connect to a card"), items };
}

/** The node whose edges `selectNextEdge` is cycling through. */
let cycledNodeId: string | undefined;

/** Selects each edge of the selected node in turn, and then the node again. */
export function selectNextEdge(): void {
  const [[node], [edge]] = [selectedNodes.peek(), selectedEdges.peek()];
  const isAttached = ({ fromNode, toNode }: CanvasEdge) => fromNode === cycledNodeId || toNode === cycledNodeId;
  if (node || !edge || !isAttached(edge)) cycledNodeId = node?.id ?? edge?.fromNode;
  const edges = baseScene
    .peek()
    .routedEdges.map((routed) => routed.edge)
    .filter(isAttached);
  const nextId = edges[node ? 0 : edges.indexOf(edge!) + 1]?.id ?? cycledNodeId;
  if (nextId === undefined) return;
  setSelection([nextId]);
  revealElements([nextId]);
}

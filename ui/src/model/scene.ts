/** An immutable canvas state. Applying an edit returns a new scene that shares the unchanged elements. */

import {
  isGroup,
  isJsonObject,
  parseEdge,
  parseNode,
  toText,
  type CanvasEdge,
  type CanvasNode,
  type JsonObject,
} from "./elements";
import { containsMember, getArea, getBoundingRect, getCenter, getFacingSide, type Rect } from "./geometry";
import { computeRoute, convertAvoidingRoute, type AvoidingRoute, type Route } from "./route";

/** An edge whose end nodes both exist, with its route. */
export interface RoutedEdge {
  readonly edge: CanvasEdge;
  readonly from: CanvasNode;
  readonly to: CanvasNode;
  readonly route: Route;
}

/** Returns the side through which an edge leaves its start node. */
export const getExitSide = ({ edge, from, to }: RoutedEdge) => edge.fromSide ?? getFacingSide(from, getCenter(to));

export type Patch = JsonObject & { id: string };

/** The arguments of `edit_canvas`. */
export interface Edit {
  add_nodes?: Patch[];
  update_nodes?: Patch[];
  add_edges?: Patch[];
  update_edges?: Patch[];
  remove_edge_ids?: string[];
  remove_node_ids?: string[];
  /** Nodes to move to the top of the z-order. */
  front_node_ids?: string[];
  /** Nodes to move to the bottom of the z-order. */
  back_node_ids?: string[];
}

type ElementParser<T> = (raw: JsonObject, id?: string) => T;

const routedEdges = new WeakMap<CanvasEdge, RoutedEdge>();

const haveSameOutline = (a: CanvasNode, b: CanvasNode) =>
  a === b || (a.x === b.x && a.y === b.y && a.width === b.width && a.height === b.height && a.shape === b.shape);

export class Scene {
  static readonly empty = new Scene(new Map(), new Map());

  #cards?: CanvasNode[];
  #groups?: CanvasNode[];
  #routedEdges?: RoutedEdge[];

  /** Both maps are in file order. */
  constructor(
    readonly nodes: ReadonlyMap<string, CanvasNode>,
    readonly edges: ReadonlyMap<string, CanvasEdge>,
  ) {}

  /** Parses `{ nodes, edges }`, ignoring values of the wrong type. */
  static parse(canvas: { nodes?: unknown; edges?: unknown; routes?: AvoidingRoute[] }): Scene {
    const scene = new Scene(parseElements(canvas.nodes, parseNode), parseElements(canvas.edges, parseEdge));
    if (canvas.routes) scene.cacheRoutes(canvas.routes);
    return scene;
  }

  /** The nodes that are not groups, in ascending z-order. */
  get cards(): readonly CanvasNode[] {
    return (this.#cards ??= [...this.nodes.values()].filter((node) => !isGroup(node)));
  }

  /** The groups by descending area, so that painting them in order hides none. */
  get groups(): readonly CanvasNode[] {
    return (this.#groups ??= [...this.nodes.values()].filter(isGroup).sort((a, b) => getArea(b) - getArea(a)));
  }

  get routedEdges(): readonly RoutedEdge[] {
    if (this.#routedEdges) return this.#routedEdges;
    this.#routedEdges = [];
    for (const edge of this.edges.values()) {
      const routedEdge = this.#routeEdge(edge);
      if (routedEdge) this.#routedEdges.push(routedEdge);
    }
    return this.#routedEdges;
  }

  getRoutedEdge(id: string): RoutedEdge | undefined {
    const edge = this.edges.get(id);
    return edge && this.#routeEdge(edge);
  }

  #routeEdge(edge: CanvasEdge): RoutedEdge | undefined {
    const from = this.nodes.get(edge.fromNode);
    const to = this.nodes.get(edge.toNode);
    if (!from || !to) return undefined;
    const cached = routedEdges.get(edge);
    if (cached?.from === from && cached.to === to) return cached;
    const isRouteValid = cached && haveSameOutline(cached.from, from) && haveSameOutline(cached.to, to);
    const routedEdge = { edge, from, to, route: isRouteValid ? cached.route : computeRoute(edge, from, to) };
    routedEdges.set(edge, routedEdge);
    return routedEdge;
  }

  /** Replaces the provisional routes of `a-star` edges. Later scenes keep each one until its edge or an end changes. */
  cacheRoutes(routes: readonly AvoidingRoute[]): void {
    for (const route of routes) {
      const routedEdge = this.getRoutedEdge(route.edge_id);
      if (routedEdge) routedEdges.set(routedEdge.edge, { ...routedEdge, route: convertAvoidingRoute(route) });
    }
    this.#routedEdges = undefined;
  }

  has(id: string): boolean {
    return this.nodes.has(id) || this.edges.has(id);
  }

  /** Returns the bounding rectangle of the elements with `ids`, or of all nodes. */
  getBounds(ids?: Iterable<string>): Rect | undefined {
    if (!ids) return getBoundingRect(this.nodes.values());
    return getBoundingRect([...ids].flatMap((id) => this.nodes.get(id) ?? this.getRoutedEdge(id)?.route.bounds ?? []));
  }

  /** Returns the nodes with `ids` and the members of the groups among them, in file order. */
  getNodesWithMembers(ids: ReadonlySet<string>): CanvasNode[] {
    const groups = this.groups.filter((group) => ids.has(group.id));
    return [...this.nodes.values()].filter(
      (node) => ids.has(node.id) || groups.some((group) => containsMember(group, node)),
    );
  }

  /** Applies `edit` as `edit_canvas` does, but without automatic layout. */
  applyEdit(edit: Edit): Scene {
    const updates = [...this.#moveMembers(edit.update_nodes ?? []), ...(edit.update_nodes ?? [])];
    const edited = editElements(this.nodes, parseNode, edit.add_nodes, updates, edit.remove_node_ids);
    const nodes = reorderNodes(edited, edit.back_node_ids, edit.front_node_ids);
    const removedNodeIds = new Set(edit.remove_node_ids);
    const isDangling = (edge: CanvasEdge) => removedNodeIds.has(edge.fromNode) || removedNodeIds.has(edge.toNode);
    const danglingEdgeIds = removedNodeIds.size
      ? [...this.edges.values()].filter(isDangling).map((edge) => edge.id)
      : [];
    const removed = [...(edit.remove_edge_ids ?? []), ...danglingEdgeIds];
    return new Scene(nodes, editElements(this.edges, parseEdge, edit.add_edges, edit.update_edges, removed));
  }

  /** Returns the moves of the nodes that `updates` does not position but whose group it moves without resizing. */
  #moveMembers(updates: readonly Patch[]): Patch[] {
    const positioning = updates.filter((patch) => "x" in patch || "y" in patch);
    const movedGroups = positioning.flatMap((patch) => {
      const group = this.nodes.get(patch.id);
      if (!group || !isGroup(group)) return [];
      const { x, y, width, height } = parseNode({ ...group.raw, ...patch });
      return width === group.width && height === group.height ? { group, dx: x - group.x, dy: y - group.y } : [];
    });
    if (!movedGroups.length) return [];
    movedGroups.sort((a, b) => getArea(a.group) - getArea(b.group));
    const positionedIds = new Set(positioning.map(({ id }) => id));
    const moves: Patch[] = [];
    for (const node of this.nodes.values()) {
      const move = !positionedIds.has(node.id) && movedGroups.find(({ group }) => containsMember(group, node));
      if (move) moves.push({ id: node.id, x: node.x + move.dx, y: node.y + move.dy });
    }
    return moves;
  }
}

const SYNTHETIC_ID_PREFIX = "\0";

/** Whether `id` was generated for an element with a missing or duplicate id. Such an element cannot be edited. */
export const isSyntheticId = (id: string) => id.startsWith(SYNTHETIC_ID_PREFIX);

function parseElements<T>(list: unknown, parse: ElementParser<T>): Map<string, T> {
  const elements = new Map<string, T>();
  for (const raw of Array.isArray(list) ? list.filter(isJsonObject) : []) {
    const storedId = toText(raw.id);
    const id = storedId && !elements.has(storedId) ? storedId : SYNTHETIC_ID_PREFIX + String(elements.size);
    elements.set(id, parse(raw, id));
  }
  return elements;
}

function reorderNodes(nodes: ReadonlyMap<string, CanvasNode>, backIds: string[] = [], frontIds: string[] = []) {
  if (backIds.length + frontIds.length === 0) return nodes;
  const [back, front] = [new Set(backIds), new Set(frontIds)];
  const getRank = (id: string) => Number(front.has(id)) - Number(back.has(id));
  return new Map([...nodes].sort(([a], [b]) => getRank(a) - getRank(b)));
}

function editElements<T extends { raw: JsonObject }>(
  before: ReadonlyMap<string, T>,
  parse: ElementParser<T>,
  added: Patch[] = [],
  updated: Patch[] = [],
  removed: string[] = [],
): ReadonlyMap<string, T> {
  if (added.length + updated.length + removed.length === 0) return before;
  const after = new Map(before);
  for (const raw of added) after.set(raw.id, parse(raw));
  for (const patch of updated) {
    const old = after.get(patch.id);
    if (!old) continue;
    const raw = { ...old.raw, ...patch };
    for (const key in patch) if (patch[key] === null) Reflect.deleteProperty(raw, key);
    after.set(patch.id, parse(raw, patch.id));
  }
  for (const id of removed) after.delete(id);
  return after;
}

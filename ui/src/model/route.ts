/** Edge geometry. `tests/fixtures/curves.json` checks that the curve matches the daemon's. */

import type { CanvasEdge } from "./elements";
import {
  clamp,
  getCenter,
  getDistance,
  getFacingSide,
  getSideMidpoint,
  NORMALS,
  translateAlong,
  type Point,
  type Rect,
  type Side,
} from "./geometry";

/** The gap between a card and the end of a curve. */
export const CLEARANCE = 7;
const MIN_CONTROL_DISTANCE = 70;
const MAX_CONTROL_DISTANCE = 150;
/** The length of the first and last segment of an orthogonal route. */
const STUB_LENGTH = 24;

export interface Endpoint extends Point {
  /** The unit vector from the card along the route. */
  readonly direction: Point;
}

export interface Route {
  /** The four control points of a cubic Bézier curve, or the vertices of a polyline. */
  readonly points: readonly Point[];
  readonly isCurve: boolean;
  /** The points at which the route meets its cards. */
  readonly from: Endpoint;
  readonly to: Endpoint;
  /** The position of the label. */
  readonly midpoint: Point;
  readonly bounds: Rect;
}

export function computeRoute(
  edge: Pick<CanvasEdge, "fromSide" | "toSide" | "pathfindingMethod">,
  a: Rect,
  b: Rect,
): Route {
  const from = getEndpoint(a, edge.fromSide ?? getFacingSide(a, getCenter(b)));
  const to = getEndpoint(b, edge.toSide ?? getFacingSide(b, getCenter(a)));
  if (edge.pathfindingMethod === "direct")
    return createPolylineRoute(createEndpoint(from, to), [], createEndpoint(to, from));
  if (edge.pathfindingMethod === "square" || edge.pathfindingMethod === "a-star")
    return computeOrthogonalRoute(from, to);
  const [start, end] = [offsetEndpoint(from, CLEARANCE), offsetEndpoint(to, CLEARANCE)];
  const controlDistance = clamp(getDistance(start, end) / 2, MIN_CONTROL_DISTANCE, MAX_CONTROL_DISTANCE);
  const points = [
    start,
    offsetEndpoint(from, CLEARANCE + controlDistance),
    offsetEndpoint(to, CLEARANCE + controlDistance),
    end,
  ];
  return { points, isCurve: true, from, to, midpoint: evaluateBezier(points, 0.5), bounds: getPointBounds(points) };
}

/** The horizontal offset of a parallelogram's top side from its bottom side. */
export const getSkewOffset = (width: number, height: number) => Math.min(height * 0.36, width * 0.12);

function getEndpoint(rect: Rect & { shape?: string }, side: Side): Endpoint {
  const { x, y } = getSideMidpoint(rect, side);
  const inset = rect.shape === "parallelogram" ? getSkewOffset(rect.width, rect.height) / 2 : 0;
  return { x: x - NORMALS[side].x * inset, y, direction: NORMALS[side] };
}

/** An `a-star` edge as the daemon routed it around the cards. */
export interface AvoidingRoute {
  edge_id: string;
  /** The vertices, from the source's outline to the target's. */
  points: readonly (readonly number[])[];
  label_center?: readonly number[] | null;
}

const toPoint = ([x = 0, y = 0]: readonly number[]): Point => ({ x, y });

export function convertAvoidingRoute({ points, label_center: labelCenter }: AvoidingRoute): Route {
  const vertices = points.map(toPoint);
  const [from, to] = [createEndpoint(vertices[0]!, vertices[1]!), createEndpoint(vertices.at(-1)!, vertices.at(-2)!)];
  const route = createPolylineRoute(from, vertices.slice(1, -1), to);
  return labelCenter ? { ...route, midpoint: toPoint(labelCenter) } : route;
}

function createEndpoint(point: Point, next: Point): Endpoint {
  const length = getDistance(point, next) || 1;
  return { x: point.x, y: point.y, direction: { x: (next.x - point.x) / length, y: (next.y - point.y) / length } };
}

export const offsetEndpoint = (endpoint: Endpoint, length: number) =>
  translateAlong(endpoint, endpoint.direction, length);

/** Joins the two stubs with one or two bends, using the first candidate that does not reverse direction. */
function computeOrthogonalRoute(from: Endpoint, to: Endpoint): Route {
  const [a, b] = [offsetEndpoint(from, STUB_LENGTH), offsetEndpoint(to, STUB_LENGTH)];
  const [x, y] = [(a.x + b.x) / 2, (a.y + b.y) / 2];
  const verticalBend = [
    { x, y: a.y },
    { x, y: b.y },
  ];
  const horizontalBend = [
    { x: a.x, y },
    { x: b.x, y },
  ];
  const corners = [[{ x: b.x, y: a.y }], [{ x: a.x, y: b.y }]];
  const isHorizontal = from.direction.x !== 0;
  const bends = isHorizontal ? [verticalBend, horizontalBend] : [horizontalBend, verticalBend];
  const candidates = isHorizontal === (to.direction.x !== 0) ? [...bends, ...corners] : [...corners, ...bends];
  const pointsOutwards = ({ direction }: Endpoint, stub: Point, next: Point) =>
    (next.x - stub.x) * direction.x + (next.y - stub.y) * direction.y >= 0;
  const candidate =
    candidates.find(
      (candidate) => pointsOutwards(from, a, candidate[0]!) && pointsOutwards(to, b, candidate.at(-1)!),
    ) ?? verticalBend;
  return createPolylineRoute(from, [a, ...candidate, b], to);
}

function createPolylineRoute(from: Endpoint, corners: Point[], to: Endpoint): Route {
  const points = [offsetEndpoint(from, CLEARANCE), ...corners, offsetEndpoint(to, CLEARANCE)];
  const middleIndex = (points.length - 1) / 2;
  const [a, b] = [points[Math.floor(middleIndex)]!, points[Math.ceil(middleIndex)]!];
  const midpoint = { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
  return { points, isCurve: false, from, to, midpoint, bounds: getPointBounds(points) };
}

function getPointBounds(points: Point[]): Rect {
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

function evaluateBezier(points: readonly Point[], t: number): Point {
  const [a, b, c, d] = points as [Point, Point, Point, Point];
  const s = 1 - t;
  const evaluateAxis = (axis: "x" | "y") =>
    s * s * s * a[axis] + 3 * s * s * t * b[axis] + 3 * s * t * t * c[axis] + t * t * t * d[axis];
  return { x: evaluateAxis("x"), y: evaluateAxis("y") };
}

/** Approximates the route by a polyline, for hit testing. */
export function flattenRoute({ points, isCurve }: Route): readonly Point[] {
  const SEGMENT_COUNT = 32;
  return isCurve
    ? Array.from({ length: SEGMENT_COUNT + 1 }, (_, step) => evaluateBezier(points, step / SEGMENT_COUNT))
    : points;
}

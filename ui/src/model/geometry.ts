/** Points and rectangles. `y` increases downwards. */

export interface Point {
  x: number;
  y: number;
}

export interface Rect extends Point {
  width: number;
  height: number;
}

export const SIDES = ["top", "right", "bottom", "left"] as const;
export type Side = (typeof SIDES)[number];

/** The outward unit normal of each side. */
export const NORMALS: Record<Side, Point> = {
  top: { x: 0, y: -1 },
  right: { x: 1, y: 0 },
  bottom: { x: 0, y: 1 },
  left: { x: -1, y: 0 },
};

export const clamp = (value: number, min: number, max: number) => Math.min(Math.max(value, min), max);
export const getDistance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
export const getArea = (rect: Rect) => rect.width * rect.height;
export const getCenter = (rect: Rect): Point => ({ x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 });
export const createPointRect = ({ x, y }: Point): Rect => ({ x, y, width: 0, height: 0 });

export const translateRect = (rect: Rect, offset: Point): Rect => ({
  x: rect.x + offset.x,
  y: rect.y + offset.y,
  width: rect.width,
  height: rect.height,
});

export const OPPOSITE_SIDES: Record<Side, Side> = { top: "bottom", right: "left", bottom: "top", left: "right" };

export type Axis = "x" | "y";
export const AXES = ["x", "y"] as const;
/** The dimension of a rectangle along each axis. */
export const DIMENSIONS = { x: "width", y: "height" } as const;

export function translateAlong(point: Point, direction: Point, length: number): Point {
  return { x: point.x + direction.x * length, y: point.y + direction.y * length };
}

export function createCenteredRect({ x, y }: Point, width: number, height: number): Rect {
  return { x: x - width / 2, y: y - height / 2, width, height };
}

export function inflateRect({ x, y, width, height }: Rect, margin: number): Rect {
  return { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
}

export function intersects(a: Rect, b: Rect): boolean {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}

export function containsPoint(rect: Rect, { x, y }: Point): boolean {
  return rect.x <= x && x <= rect.x + rect.width && rect.y <= y && y <= rect.y + rect.height;
}

export function containsRect(outer: Rect, inner: Rect): boolean {
  return containsPoint(outer, inner) && containsPoint(outer, { x: inner.x + inner.width, y: inner.y + inner.height });
}

/** Whether `inner` is a member of `group`. Equal rectangles are not members of each other. */
export const containsMember = (group: Rect, inner: Rect) =>
  getArea(group) > getArea(inner) && containsRect(group, inner);

/** Returns the bounding rectangle of `rects`, or undefined if there are none. */
export function getBoundingRect(rects: Iterable<Rect>): Rect | undefined {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of rects) {
    left = Math.min(left, x);
    top = Math.min(top, y);
    right = Math.max(right, x + width);
    bottom = Math.max(bottom, y + height);
  }
  return left <= right ? { x: left, y: top, width: right - left, height: bottom - top } : undefined;
}

export function createRectFromCorners(a: Point, b: Point): Rect {
  return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
}

export function getSideMidpoint(rect: Rect, side: Side): Point {
  const normal = NORMALS[side];
  return { x: rect.x + (rect.width * (1 + normal.x)) / 2, y: rect.y + (rect.height * (1 + normal.y)) / 2 };
}

/** Returns the side of `rect` that faces `point`. */
export function getFacingSide(rect: Rect, point: Point): Side {
  const from = getCenter(rect);
  const [dx, dy] = [point.x - from.x, point.y - from.y];
  if (Math.abs(dy) * rect.width > Math.abs(dx) * rect.height) return dy > 0 ? "bottom" : "top";
  return dx > 0 ? "right" : "left";
}

export function getDistanceToSegment(point: Point, a: Point, b: Point): number {
  const delta = { x: b.x - a.x, y: b.y - a.y };
  const fraction = ((point.x - a.x) * delta.x + (point.y - a.y) * delta.y) / (delta.x ** 2 + delta.y ** 2 || 1);
  return getDistance(point, translateAlong(a, delta, clamp(fraction, 0, 1)));
}

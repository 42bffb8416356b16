/** Paints edges, arrowheads and edge labels. */

import {
  CLEARANCE,
  getDistance,
  inflateRect,
  intersects,
  offsetEndpoint,
  type CanvasEdge,
  type Endpoint,
  type Point,
  type Route,
  type RoutedEdge,
} from "../../model";
import { getDashPattern } from "../shapes";
import { getStrokeScale, setOrigin, setTextOrigin, type Frame } from "./frame";
import { EDGE_LABEL, FONTS, layOutEdgeLabel } from "./text";

/** Above these counts of visible edges, edges become hairlines, lose their arrowheads, and lose their labels. */
const MAX_THICK_EDGES = 220;
const MAX_ARROWHEAD_EDGES = 500;
const MAX_LABELLED_EDGES = 800;
const BEND_RADIUS = 10;

export function paintEdges(frame: Frame, routedEdges: readonly RoutedEdge[]): void {
  const { context, camera, palette, scale, selection } = frame;
  const cullingRect = inflateRect(frame.visibleRect, EDGE_LABEL.maxWidth / 2);
  const visibleEdges = routedEdges.filter((routedEdge) => intersects(routedEdge.route.bounds, cullingRect));
  const isSelected = (routedEdge: RoutedEdge) => selection.has(routedEdge.edge.id);
  const size = getStrokeScale(camera.zoom);
  setOrigin(frame);
  if (visibleEdges.length > MAX_THICK_EDGES) paintHairlines(frame, visibleEdges);
  for (const { edge, route } of visibleEdges.length > MAX_THICK_EDGES
    ? visibleEdges.filter(isSelected).slice(0, MAX_THICK_EDGES)
    : visibleEdges) {
    if (selection.has(edge.id)) paintHalo(frame, route);
    paintLine(frame, edge, route, palette.getColors(edge.color).line);
  }
  if (visibleEdges.length <= MAX_ARROWHEAD_EDGES && 12 * size * scale > 3) {
    for (const { edge, route } of visibleEdges) paintArrowheads(frame, edge, route, palette.getColors(edge.color).line);
  }
  if (visibleEdges.length <= MAX_LABELLED_EDGES && 20 * scale > 3.5) {
    context.font = FONTS.edgeLabel;
    for (const routedEdge of visibleEdges) if (routedEdge.edge.label.trim()) paintLabel(frame, routedEdge);
  }
}

/** Paints an edge that is not in the scene, such as one being drawn. */
export function paintDetachedEdge(frame: Frame, edge: CanvasEdge, route: Route): void {
  setOrigin(frame);
  paintLine(frame, edge, route, frame.palette.theme.accent);
  paintArrowheads(frame, edge, route, frame.palette.theme.accent);
}

/** Paints a wide translucent stroke along `route`. */
export function paintHalo({ context, camera, palette }: Frame, route: Route, color = palette.theme.accent): void {
  context.save();
  context.globalAlpha *= 0.25;
  context.strokeStyle = color;
  context.lineWidth = 12 * getStrokeScale(camera.zoom);
  context.lineCap = "round";
  context.setLineDash([]);
  context.beginPath();
  traceRoute(context, route, route.points[0]!, route.points.at(-1)!);
  context.stroke();
  context.restore();
}

function traceRoute(context: CanvasRenderingContext2D, { points, isCurve }: Route, start: Point, end: Point): void {
  context.moveTo(start.x, start.y);
  if (isCurve) {
    const [a, b, c, d] = points as [Point, Point, Point, Point];
    if (a !== start) context.lineTo(a.x, a.y);
    context.bezierCurveTo(b.x, b.y, c.x, c.y, d.x, d.y);
    if (d !== end) context.lineTo(end.x, end.y);
  } else {
    for (let index = 1; index < points.length - 1; index++) {
      const [before, corner, after] = [points[index - 1]!, points[index]!, points[index + 1]!];
      const radius = Math.min(BEND_RADIUS, getDistance(before, corner) / 2, getDistance(corner, after) / 2);
      context.arcTo(corner.x, corner.y, after.x, after.y, radius);
    }
    context.lineTo(end.x, end.y);
  }
}

function paintLine({ context, camera }: Frame, edge: CanvasEdge, route: Route, color: string): void {
  const width = 2 * getStrokeScale(camera.zoom);
  context.strokeStyle = color;
  context.lineWidth = width;
  context.setLineDash(getDashPattern(edge.path).map((length) => length * width));
  context.beginPath();
  const [start, end] = [
    offsetEndpoint(route.from, edge.fromArrow ? CLEARANCE : 0),
    offsetEndpoint(route.to, edge.toArrow ? CLEARANCE : 0),
  ];
  traceRoute(context, route, start, end);
  context.stroke();
}

/** Lines of at most one device pixel use the rasteriser's fast path. */
function paintHairlines({ context, palette, scale }: Frame, visibleEdges: readonly RoutedEdge[]): void {
  const byColor = new Map<string, Route[]>();
  for (const { edge, route } of visibleEdges) {
    const routes = byColor.get(edge.color);
    if (routes) routes.push(route);
    else byColor.set(edge.color, [route]);
  }
  context.lineWidth = 0.99 / scale;
  context.setLineDash([]);
  for (const [color, routes] of byColor) {
    context.strokeStyle = palette.getColors(color).line;
    context.beginPath();
    for (const route of routes) {
      const { from, to, bounds, points } = route;
      if ((bounds.width + bounds.height) * scale > 24) traceRoute(context, route, points[0]!, points.at(-1)!);
      else {
        context.moveTo(from.x, from.y);
        context.lineTo(to.x, to.y);
      }
    }
    context.stroke();
  }
}

/** SVG path data for each arrowhead style, with the tip at the origin and the edge along the positive x axis. */
const ARROWHEADS = new Map([
  ["triangle", "M1 0L16 -7V7Z"],
  ["thin-triangle", "M11 -6.5L1 0L11 6.5M1 0H8"],
  ["halved-triangle", "M1 1L16 -8V1Z"],
  ["diamond", "M1 0L10 -6L19 0L10 6Z"],
  ["circle", "M1 0a6 6 0 1 0 12 0a6 6 0 1 0 -12 0"],
  ["blunt", "M2 -8V8M2 0H8"],
]);
const arrowheadPaths = new Map<string, Path2D>();

function paintArrowheads(frame: Frame, edge: CanvasEdge, route: Route, color: string): void {
  if (edge.fromArrow) paintArrowhead(frame, route.from, edge.arrow, color);
  if (edge.toArrow) paintArrowhead(frame, route.to, edge.arrow, color);
}

function paintArrowhead(
  { context, camera, scale, palette }: Frame,
  endpoint: Endpoint,
  style: string,
  color: string,
): void {
  const data = ARROWHEADS.get(style.replace("-outline", "")) ?? ARROWHEADS.get("triangle")!;
  let path = arrowheadPaths.get(data);
  if (!path) arrowheadPaths.set(data, (path = new Path2D(data)));
  const size = scale * getStrokeScale(camera.zoom);
  const [cos, sin] = [endpoint.direction.x * size, endpoint.direction.y * size];
  context.setTransform(cos, sin, -sin, cos, (endpoint.x - camera.x) * scale, (endpoint.y - camera.y) * scale);
  const isHollow = style.endsWith("-outline");
  const isOpen = style === "thin-triangle" || style === "blunt";
  context.fillStyle = isHollow ? palette.theme.background : color;
  if (!isOpen) context.fill(path);
  if (!isOpen && !isHollow) return;
  context.strokeStyle = color;
  context.lineWidth = 2;
  context.setLineDash([]);
  context.stroke(path);
}

function paintLabel(frame: Frame, routedEdge: RoutedEdge): void {
  const { context, palette } = frame;
  const { lines, box } = layOutEdgeLabel(routedEdge);
  setTextOrigin(frame, routedEdge.route.midpoint.x, routedEdge.route.midpoint.y);
  context.fillStyle = palette.theme.background;
  context.beginPath();
  context.roundRect(-box.width / 2, 3 - box.height / 2, box.width, box.height - 6, 6);
  context.fill();
  context.fillStyle = palette.theme.text;
  lines.forEach((line, index) => {
    context.fillText(line.text, -line.width / 2, (index - (lines.length - 1) / 2) * EDGE_LABEL.lineHeight + 1);
  });
}

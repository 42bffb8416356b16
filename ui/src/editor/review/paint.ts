/** Marks the differences of a review on the canvas. */

import { effect } from "@preact/signals";
import {
  getCenter,
  getFacingSide,
  getSideMidpoint,
  inflateRect,
  intersects,
  type CanvasNode,
  type ElementDiff,
  type Rect,
} from "../../model";
import { createElement, paintHalo, setOrigin, type CardDecorator, type Frame } from "../../render";
import { review, view, type Review } from "../state";
import { getTextChange, renderTextDiff } from "./text-diff";

/** The preset colour of each status. The stylesheet uses the same hues. */
const STATUS_COLORS = { added: "4", removed: "1", updated: "2" } as const;
/** Above these counts of visible changes, the marks become plain rectangles and hairlines, and then opaque. */
const MAX_DETAILED_MARKS = 200;
const MAX_TRANSLUCENT_MARKS = 1500;
const CARD_CONTEXT_LENGTH = 80;

/** Paints the former rectangle of a node and, if it moved, an arrow from there. */
function paintOrigin({ context, camera }: Frame, before: Rect, after: Rect): void {
  const pixel = 1 / camera.zoom;
  context.lineWidth = 1.5 * pixel;
  context.setLineDash([5 * pixel, 5 * pixel]);
  context.beginPath();
  context.roundRect(before.x, before.y, before.width, before.height, 8);
  const isDisjoint = !intersects(before, after);
  const start = getSideMidpoint(before, getFacingSide(before, getCenter(after)));
  const end = getSideMidpoint(inflateRect(after, 8 * pixel), getFacingSide(after, getCenter(before)));
  if (isDisjoint) {
    context.moveTo(start.x, start.y);
    context.lineTo(end.x, end.y);
  }
  context.stroke();
  if (!isDisjoint) return;
  const angle = Math.atan2(start.y - end.y, start.x - end.x);
  context.beginPath();
  context.moveTo(end.x, end.y);
  for (const spread of [-0.45, 0.45]) {
    context.lineTo(end.x + 11 * pixel * Math.cos(angle + spread), end.y + 11 * pixel * Math.sin(angle + spread));
  }
  context.fill();
}

function paintNodeMark(frame: Frame, { status, before, after, fields }: ElementDiff<CanvasNode>): void {
  const { context, camera } = frame;
  const pixel = 1 / camera.zoom;
  if (before && after && fields.some((field) => /^(x|y|width|height)$/.test(field))) paintOrigin(frame, before, after);
  const { x, y, width, height } = inflateRect((after ?? before)!, 5 * pixel);
  context.lineWidth = 3 * pixel;
  context.setLineDash(status === "removed" ? [8 * pixel, 6 * pixel] : []);
  context.beginPath();
  context.roundRect(x, y, width, height, 8 + 5 * pixel);
  context.stroke();
}

function paintReview(frame: Frame, { diff, scene }: Review): void {
  const { context, camera, palette, visibleRect, scale } = frame;
  const nodes = diff.nodes.filter(
    ({ before, after }) => (before && intersects(before, visibleRect)) || (after && intersects(after, visibleRect)),
  );
  const edges = diff.edges.flatMap(({ id, status }) => {
    const route = scene.getRoutedEdge(id)?.route;
    return route && intersects(route.bounds, visibleRect) ? { status, route } : [];
  });
  setOrigin(frame);
  for (const [status, preset] of Object.entries(STATUS_COLORS)) {
    const color = (context.strokeStyle = context.fillStyle = palette.getColors(preset).line);
    const [statusNodes, statusEdges] = [
      nodes.filter((node) => node.status === status),
      edges.filter((edge) => edge.status === status),
    ];
    if (nodes.length + edges.length <= MAX_DETAILED_MARKS) {
      for (const node of statusNodes) paintNodeMark(frame, node);
      for (const { route } of statusEdges) paintHalo(frame, route, color);
      continue;
    }
    // Opaque rectangles on integer device pixels need neither blending nor antialiasing.
    context.resetTransform();
    context.globalAlpha = nodes.length > MAX_TRANSLUCENT_MARKS ? 1 : 0.55;
    for (const { before, after } of statusNodes) {
      const { x, y, width, height } = (after ?? before)!;
      const [left, top] = [Math.round((x - camera.x) * scale), Math.round((y - camera.y) * scale)];
      context.fillRect(left, top, Math.round(width * scale) || 1, Math.round(height * scale) || 1);
    }
    context.globalAlpha = 1;
    setOrigin(frame);
    context.lineWidth = 0.99 / scale;
    context.setLineDash([]);
    context.beginPath();
    for (const { route } of statusEdges) {
      context.moveTo(route.from.x, route.from.y);
      context.lineTo(route.to.x, route.to.y);
    }
    context.stroke();
  }
}

function createCardDecorator({ diff }: Review): CardDecorator {
  const diffsById = new Map(diff.nodes.map((nodeDiff) => [nodeDiff.id, nodeDiff]));
  return (node, element, body) => {
    const nodeDiff = diffsById.get(node.id);
    if (!nodeDiff) return;
    element.dataset.change = nodeDiff.status;
    const textChange = node.type === "text" && getTextChange(nodeDiff);
    if (textChange)
      body.replaceChildren(createElement("div", "card-text", renderTextDiff(...textChange, CARD_CONTEXT_LENGTH)));
  };
}

export function startPaintingReviews(): void {
  effect(() => void (view.cardDecorator = review.value && createCardDecorator(review.value)));
  view.frameListeners.add((frame) => review.peek() && paintReview(frame, review.peek()!));
}

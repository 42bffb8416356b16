/** Paints unmounted cards, with less detail as they get smaller or more numerous. */

import type { CanvasNode } from "../../model";
import { CORNER_RADIUS, getDashPattern, getOutlinePath, isMarker } from "../shapes";
import { setOrigin, setTextOrigin, type Frame } from "./frame";
import { CARD_INSET, FONTS, layOutCardText } from "./text";

/** The maximum numbers of cards that get antialiased outlines and real text in one frame. */
const MAX_OUTLINED_CARDS = 260;
const MAX_TEXT_CARDS = 700;
/** Text smaller than this many device pixels is illegible. */
const MIN_FONT_SIZE = 3.5;

export function paintCards(frame: Frame, cards: readonly CanvasNode[]): void {
  const { scale } = frame;
  const hasText = cards.length <= MAX_TEXT_CARDS && 16 * scale >= MIN_FONT_SIZE;
  const cache = new ContextCache(frame.context);
  for (const node of cards) {
    const isOutlined =
      cards.length <= MAX_OUTLINED_CARDS || (node.shape !== "" && cards.length <= 4 * MAX_OUTLINED_CARDS);
    if (isOutlined && node.height * scale > 6) paintOutlined(frame, cache, node);
    else paintBlock(frame, cache, node);
    if (hasText) paintText(frame, cache, node);
    else if (node.height * scale > 7) paintTextBars(frame, cache, node, cards.length <= MAX_TEXT_CARDS);
  }
}

/** Skips redundant context state changes, each of which costs as much as filling a small rectangle. */
class ContextCache {
  #fill = "";
  #font = "";
  #hasIdentityTransform = false;

  constructor(readonly context: CanvasRenderingContext2D) {}

  setFill(color: string): void {
    if (color !== this.#fill) this.context.fillStyle = this.#fill = color;
  }

  setFont(font: string): void {
    if (font !== this.#font) this.context.font = this.#font = font;
  }

  /** Fills a rectangle in integer device pixels, which needs no antialiasing. */
  fillDeviceRect(color: string, x: number, y: number, width: number, height: number): void {
    if (!this.#hasIdentityTransform) this.context.resetTransform();
    this.#hasIdentityTransform = true;
    this.setFill(color);
    this.context.fillRect(x, y, width, height);
  }

  invalidateTransform(): void {
    this.#hasIdentityTransform = false;
  }
}

function paintBlock({ camera, scale, palette, selection }: Frame, cache: ContextCache, node: CanvasNode): void {
  const colors = palette.getColors(node.color);
  const x = Math.round((node.x - camera.x) * scale);
  const y = Math.round((node.y - camera.y) * scale);
  const width = Math.round(node.width * scale) || 1;
  const height = Math.round(node.height * scale) || 1;
  const isTiny = width < 6 || height < 6;
  cache.fillDeviceRect(
    selection.has(node.id) ? palette.theme.accent : isTiny ? colors.solidFill : colors.border,
    x,
    y,
    width,
    height,
  );
  if (!isTiny) cache.fillDeviceRect(colors.fill, x + 1, y + 1, width - 2, height - 2);
}

function paintOutlined(frame: Frame, cache: ContextCache, node: CanvasNode): void {
  const { context, scale, palette, selection } = frame;
  const isSelected = selection.has(node.id);
  if (node.border === "invisible" && !isSelected) return;
  const colors = palette.getColors(node.color);
  const outline = getOutlinePath(node);
  const path = new Path2D(outline);
  if (!outline) path.roundRect(0, 0, node.width, node.height, CORNER_RADIUS);
  setOrigin(frame, node.x, node.y);
  cache.invalidateTransform();
  cache.setFill(isMarker(node) ? colors.solidFill : colors.fill);
  context.fill(path);
  const width = Math.max(2, 1 / scale) * (isSelected ? 2 : 1);
  context.strokeStyle = isSelected ? palette.theme.accent : colors.border;
  context.lineWidth = width;
  context.setLineDash(getDashPattern(node.border).map((length) => length * width));
  context.stroke(path);
}

function paintText(frame: Frame, cache: ContextCache, node: CanvasNode): void {
  setTextOrigin(frame, node.x, node.y);
  cache.invalidateTransform();
  cache.setFill(frame.palette.theme.text);
  for (const line of layOutCardText(node)) {
    cache.setFont(line.isHeading ? FONTS.heading : FONTS.body);
    frame.context.fillText(line.text, line.x, line.y);
  }
}

/** Paints a bar in place of each line of text. If `isMeasured` is false, paints one bar of estimated width. */
function paintTextBars(
  { camera, scale, palette }: Frame,
  cache: ContextCache,
  node: CanvasNode,
  isMeasured: boolean,
): void {
  const estimatedWidth = Math.min((node.text.length || 20) * 8, node.width - 2 * CARD_INSET);
  const lines = isMeasured
    ? layOutCardText(node)
    : [{ x: CARD_INSET, y: Math.min(29, node.height / 2), width: estimatedWidth }];
  const height = Math.round(8 * scale) || 1;
  let previousBottom = -Infinity;
  for (const line of lines) {
    const top = Math.round((node.y + line.y - camera.y) * scale - height / 2);
    if (top <= previousBottom) continue;
    previousBottom = top + height;
    const left = Math.round((node.x + line.x - camera.x) * scale);
    cache.fillDeviceRect(palette.theme.border, left, top, Math.round(line.width * scale), height);
  }
}

/** Line wrapping for labels and unmounted cards. */

import { clamp, createCenteredRect, getNodeText, type CanvasNode, type Rect, type RoutedEdge } from "../../model";
import { stripHiddenText } from "../markdown";
import { getTextBox, isVerticallyCentered } from "../shapes";
import { FONT_FAMILY } from "../theme";

export interface TextLine {
  text: string;
  width: number;
}

export const FONTS = {
  body: `16px ${FONT_FAMILY}`,
  heading: `600 21px ${FONT_FAMILY}`,
  edgeLabel: `20px ${FONT_FAMILY}`,
  groupLabel: `22px ${FONT_FAMILY}`,
};

export const EDGE_LABEL = { lineHeight: 26, maxWidth: 340, padding: 6 };
export const GROUP_LABEL = { height: 35, gap: 6, padding: 10 };
export const CARD_INSET = 16;

const MAX_CACHE_ENTRIES = 20_000;
const wrapCache = new Map<string, TextLine[]>();
let cardLineCache = new WeakMap<CanvasNode, CardLine[]>();
let measuringContext: CanvasRenderingContext2D | undefined;

/** Discards the cached measurements. Call it after a font has loaded. */
export function clearTextMetrics(): void {
  wrapCache.clear();
  cardLineCache = new WeakMap();
}

/** A line may break after a space or a hyphen, and around each CJK character. */
const BREAK_SEGMENTS = /[\u2e80-\ud7ff\uff00-\uffef]|[^\s\u2e80-\ud7ff\uff00-\uffef-]{1,30}-?\s*|[^]/gu;

function wrapText(text: string, font: string, maxWidth: number): TextLine[] {
  const key = `${font}${String(maxWidth)} ${text}`;
  let lines = wrapCache.get(key);
  if (lines) return lines;
  const context = (measuringContext ??= document.createElement("canvas").getContext("2d")!);
  context.font = font;
  const measureLine = (text: string) => ({ text, width: context.measureText(text).width });
  lines = text.split("\n").flatMap((paragraph) => {
    const unwrapped = measureLine(paragraph);
    if (unwrapped.width <= maxWidth) return unwrapped;
    const rows: TextLine[] = [];
    for (const segment of (paragraph.match(BREAK_SEGMENTS) ?? []).map(measureLine)) {
      const last = rows.at(-1);
      if (last && last.width + segment.width <= maxWidth + 4) {
        last.text += segment.text;
        last.width += segment.width;
      } else rows.push(segment);
    }
    return rows;
  });
  if (wrapCache.size > MAX_CACHE_ENTRIES) wrapCache.clear();
  wrapCache.set(key, lines);
  return lines;
}

export function layOutEdgeLabel({ edge, route }: RoutedEdge): { lines: TextLine[]; box: Rect } {
  const { lineHeight, maxWidth, padding } = EDGE_LABEL;
  const lines = wrapText(edge.label.slice(0, 2000).trim(), FONTS.edgeLabel, maxWidth);
  const width = Math.max(...lines.map((line) => line.width));
  return {
    lines,
    box: createCenteredRect(route.midpoint, width + 2 * padding, lines.length * lineHeight + 2 * padding),
  };
}

/** At a low `zoom`, the label is scaled by `size`, up to the width of the group. */
export function layOutGroupLabel(group: CanvasNode, zoom: number): { text: string; size: number; box: Rect } {
  const { height, gap, padding } = GROUP_LABEL;
  const lines = wrapText(group.label.slice(0, 500).replaceAll("\n", " "), FONTS.groupLabel, Math.max(group.width, 300));
  const isTruncated = lines.length > 1;
  const width = lines[0]!.width + 2 * padding + (isTruncated ? 16 : 0);
  const size = clamp(Math.min(0.5 / zoom, group.width / width), 1, 2);
  const box = { x: group.x, y: group.y - (height + gap) * size, width: width * size, height: height * size };
  return { text: lines[0]!.text.trimEnd() + (isTruncated ? "…" : ""), size, box };
}

export interface CardLine extends TextLine {
  /** The left edge and vertical centre of the line, relative to the card's top left corner. */
  x: number;
  y: number;
  isHeading: boolean;
}

/** Removes the Markdown syntax from one line. */
export function stripMarkdown(line: string): string {
  return line
    .replace(/^\s*(#{1,6}\s+|>\s*(\[!\w+\][+-]?)?|```.*|[-|:\s*_]{3,}$)/, "")
    .replace(/^\s*[-*+]\s+(\[.\]\s+)?/, "• ")
    .replace(/!?\[\[(?:[^\]|]*\|)?([^\]]*)\]\]|!?\[([^\]]*)\]\([^)]*\)/g, "$1$2")
    .replace(/\*+|~~|==|`|<\/?[a-z][^<>]*>/g, "")
    .trim();
}

/** Returns the lines that fit in `node`, at approximately the positions of its rendered Markdown. */
export function layOutCardText(node: CanvasNode): CardLine[] {
  let lines = cardLineCache.get(node);
  if (lines) return lines;
  cardLineCache.set(node, (lines = []));
  const box = getTextBox(node);
  const isCentered = node.textAlign === "center" || node.shape !== "" || node.type !== "text";
  let top = 0;
  let gap = 0;
  for (const source of stripHiddenText(getNodeText(node).slice(0, 3000)).visibleText.split("\n")) {
    if (top > box.height) break;
    const text = stripMarkdown(source);
    const isHeading = /^#{1,3}\s/.test(source);
    const height = isHeading ? 28 : 24;
    if (!text) {
      gap = top && 16;
      continue;
    }
    top += gap;
    gap = isHeading ? 16 : 0;
    for (const line of wrapText(text, isHeading ? FONTS.heading : FONTS.body, box.width - 2 * CARD_INSET)) {
      if (top + height > box.height - 4) break;
      const x = box.x + (isCentered ? (box.width - line.width) / 2 : CARD_INSET);
      lines.push({ ...line, x, y: box.y + top + height / 2, isHeading });
      top += height;
    }
  }
  const topInset = clamp((box.height - top) / 2, 2, isVerticallyCentered(node) || node.type !== "text" ? Infinity : 17);
  for (const line of lines) line.y += topInset;
  return lines;
}

/** Maps a point in a rendered card to an offset in its Markdown source. */

import { clamp, type Point } from "../../model";

/** Returns the offset of the first character of `node` that follows `point` in reading order. */
function findOffsetAfterPoint(node: Text, point: Point): number | undefined {
  const range = new Range();
  range.selectNodeContents(node);
  if (range.getBoundingClientRect().bottom < point.y) return undefined;
  for (let offset = 0; offset < node.length; offset++) {
    range.setStart(node, offset);
    range.setEnd(node, offset + 1);
    const { top, bottom, left, width, height } = range.getBoundingClientRect();
    // A line is taller than its glyphs.
    const leading = height / 8;
    if (height && (top - leading > point.y || (bottom + leading >= point.y && left + width / 2 > point.x)))
      return offset;
  }
  return undefined;
}

/** Returns the offset in `source` that `card` renders at `point`, which is in window coordinates. */
export function findSourceOffset(card: HTMLElement, source: string, point: Point): number {
  const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
  let sourceOffset = 0;
  while (walker.nextNode()) {
    const node = walker.currentNode as Text;
    const text = node.data.trim();
    const start = text ? source.indexOf(text, sourceOffset) : -1;
    // Generated text, such as a formula, has no counterpart in the source.
    if (start < 0) continue;
    const offset = findOffsetAfterPoint(node, point);
    if (offset !== undefined) {
      const textOffset = clamp(offset - node.data.indexOf(text), 0, text.length);
      const range = new Range();
      range.selectNodeContents(node);
      const isBelowPoint = textOffset === 0 && range.getBoundingClientRect().top > point.y;
      return isBelowPoint && sourceOffset > 0 ? sourceOffset : start + textOffset;
    }
    sourceOffset = start + text.length;
  }
  return source.length;
}

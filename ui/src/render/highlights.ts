/** Temporary outlines around the elements that another author changed. */

import { clamp, inflateRect, intersects, type Scene } from "../model";
import { createElement, toPixels } from "./dom";
import { paintHalo } from "./paint/edges";
import { setOrigin, type Frame } from "./paint/frame";

const DURATION_MS = 2600;
const FADE_MS = 500;
/** Limits the painting time for a large change. */
const MAX_OUTLINES = 200;
const AUTHOR_COLORS = ["#d9480f", "#0b7285", "#c2255c", "#2b8a3e", "#1864ab", "#9c36b5"];

/** Returns a stable colour for `author` that has enough contrast with white text. */
export function getAuthorColor(author: string): string {
  let hash = 0;
  for (const character of author) hash = (hash * 31 + character.charCodeAt(0)) % 9973;
  return AUTHOR_COLORS[hash % AUTHOR_COLORS.length]!;
}

interface Highlight {
  ids: Set<string>;
  /** The scene in which to look up the elements that have been removed. */
  previousScene?: Scene;
  endTime: number;
  tag: HTMLElement;
}

export class Highlights {
  readonly element = createElement("div", "highlights");
  readonly #byAuthor = new Map<string, Highlight>();

  constructor(readonly redraw: () => void) {}

  add(ids: Iterable<string>, author: string, previousScene?: Scene): void {
    const tag =
      this.#byAuthor.get(author)?.tag ?? this.element.appendChild(createElement("span", "author-tag", author));
    tag.style.background = getAuthorColor(author);
    this.#byAuthor.set(author, { ids: new Set(ids), previousScene, endTime: performance.now() + DURATION_MS, tag });
    this.redraw();
    setTimeout(this.redraw, DURATION_MS - FADE_MS + 10);
  }

  clear(): void {
    this.#byAuthor.clear();
    this.element.replaceChildren();
  }

  paint(frame: Frame, scene: Scene): void {
    const { context, camera } = frame;
    for (const [author, { ids, previousScene, endTime, tag }] of this.#byAuthor) {
      const opacity = Math.min((endTime - performance.now()) / FADE_MS, 1);
      if (opacity < 1) this.redraw();
      if (opacity <= 0) {
        tag.remove();
        this.#byAuthor.delete(author);
        continue;
      }
      const visibleElements = [...ids]
        .map((id) => {
          const source = scene.has(id) ? scene : previousScene;
          return { node: source?.nodes.get(id), route: source?.getRoutedEdge(id)?.route, isRemoved: source !== scene };
        })
        .filter(({ node, route }) => (node ?? route) && intersects(node ?? route!.bounds, frame.visibleRect))
        .slice(0, MAX_OUTLINES);
      setOrigin(frame);
      context.globalAlpha = opacity;
      context.strokeStyle = getAuthorColor(author);
      context.lineWidth = 2.5 / camera.zoom;
      for (const { node, route, isRemoved } of visibleElements) {
        if (route) paintHalo(frame, route, getAuthorColor(author));
        if (!node) continue;
        const { x, y, width, height } = inflateRect(node, 4 / camera.zoom);
        context.beginPath();
        context.roundRect(x, y, width, height, 8 + 4 / camera.zoom);
        context.setLineDash(isRemoved ? [8 / camera.zoom, 6 / camera.zoom] : []);
        if (isRemoved) {
          context.moveTo(x, y);
          context.lineTo(x + width, y + height);
          context.moveTo(x + width, y);
          context.lineTo(x, y + height);
        }
        context.stroke();
      }
      context.globalAlpha = 1;

      const [first] = visibleElements;
      tag.hidden = !first;
      if (!first) continue;
      const { x, y } = camera.toScreen(
        first.node ? { x: first.node.x + first.node.width, y: first.node.y } : first.route!.midpoint,
      );
      const [left, top] = [toPixels(clamp(x + 5, 120, camera.width)), toPixels(Math.max(y - 8, 24))];
      Object.assign(tag.style, { left, top, opacity: String(opacity) });
    }
  }
}

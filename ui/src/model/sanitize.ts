/** Copies of elements without the invalid values that the daemon tolerates in a file but rejects in a new element. */

import type { CanvasEdge, CanvasNode, JsonObject } from "./elements";
import type { Rect } from "./geometry";
import type { Patch } from "./scene";

const CONTENT_KEYS = ["text", "file", "subpath", "url", "label", "background", "backgroundStyle"];
/** `edit_canvas` interprets these keys as layout or style arguments instead of storing them. */
const ARGUMENT_KEYS = "parent before after relative_to side shape layout direction columns line_style".split(" ");

export const sanitizeColor = (color: string) => (/^([1-6]|#[\da-f]{3}|#[\da-f]{6})$/i.test(color) ? color : undefined);

function omitKeys(raw: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(raw).filter(([key]) => !keys.includes(key)));
}

function sanitizeContent({ type, text, file, subpath, url, label, background, backgroundStyle }: CanvasNode) {
  if (type === "file" && file) return { type, file, subpath: subpath.startsWith("#") ? subpath : undefined };
  if (type === "link" && url) return { type, url };
  if (type !== "group") return { type: "text", text };
  const style = ["cover", "ratio", "repeat"].find((known) => known === backgroundStyle);
  return { type, label: label || undefined, background: background || undefined, backgroundStyle: style };
}

export function sanitizeNode(node: CanvasNode): Patch & Rect {
  return {
    ...omitKeys(node.raw, [...CONTENT_KEYS, ...ARGUMENT_KEYS]),
    id: node.id,
    ...sanitizeContent(node),
    x: Math.round(node.x),
    y: Math.round(node.y),
    width: Math.ceil(node.width),
    height: Math.ceil(node.height),
    color: sanitizeColor(node.color),
  };
}

export function sanitizeEdge({ raw, id, fromNode, toNode, fromSide, toSide, ...edge }: CanvasEdge): Patch {
  const ends = { fromEnd: edge.fromArrow ? "arrow" : undefined, toEnd: edge.toArrow ? undefined : "none" };
  const style = { color: sanitizeColor(edge.color), label: edge.label || undefined };
  return { ...omitKeys(raw, ARGUMENT_KEYS), id, fromNode, toNode, fromSide, toSide, ...ends, ...style };
}

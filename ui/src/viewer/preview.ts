/** Approximates the result of a call from its partially streamed arguments. The preview is never saved. */

import { isJsonObject, toText, type Edit, type JsonObject, type Patch, type Scene } from "../model";

const COLUMNS = 4;
const [WIDTH, HEIGHT, GAP] = [250, 90, 50];

/** Some clients send an array as a JSON string. */
export function parseArray(value: unknown): unknown[] {
  try {
    const list: unknown = typeof value === "string" ? JSON.parse(value) : value;
    return Array.isArray(list) ? list : [];
  } catch {
    return [];
  }
}

function parsePatches(value: unknown): Patch[] {
  return parseArray(value)
    .filter(isJsonObject)
    .map((fields, index) => ({ ...fields, id: toText(fields.id) || `new ${String(index)}` }));
}

const hasPosition = (node: JsonObject) => node.x !== undefined && node.y !== undefined;

/** Cards without a position are shown in rows below the others until the result brings the daemon's layout. */
export function createPreviewEdit(request: JsonObject, base: Scene): Edit {
  const added = parsePatches(request.nodes ?? request.add_nodes).map((node): Patch => ({ type: "text", ...node }));
  const positioned = added.filter(hasPosition);
  const bounds = base.applyEdit({ add_nodes: positioned }).getBounds() ?? { x: 0, y: 0, height: 0 };
  const unpositioned = added
    .filter((node) => !hasPosition(node) && node.type !== "group")
    .map((node, index) => ({
      ...node,
      x: bounds.x + (index % COLUMNS) * (WIDTH + GAP),
      y: bounds.y + bounds.height + GAP + Math.floor(index / COLUMNS) * (HEIGHT + GAP),
      width: WIDTH,
      height: HEIGHT,
    }));
  return {
    add_nodes: [...positioned, ...unpositioned],
    update_nodes: parsePatches(request.update_nodes),
    add_edges: parsePatches(request.edges ?? request.add_edges),
    update_edges: parsePatches(request.update_edges),
    remove_edge_ids: parseArray(request.remove_edge_ids).map(toText),
    remove_node_ids: parseArray(request.remove_node_ids).map(toText),
  };
}

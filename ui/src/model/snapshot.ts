/** A canvas at one revision, as the daemon has it. */

import type { CanvasContents, Delta } from "../protocol/generated";
import { isJsonObject, parseEdge, parseNode, type JsonObject } from "./elements";
import { Scene } from "./scene";

export interface Snapshot {
  readonly filename: string;
  readonly revision: number;
  readonly scene: Scene;
}

export function parseSnapshot(canvas: CanvasContents): Snapshot {
  return { filename: canvas.filename, revision: canvas.revision, scene: Scene.parse(canvas) };
}

export function applyDelta({ scene }: Snapshot, { filename, revision, nodes, edges }: Delta): Snapshot {
  const next = new Scene(updateElements(scene.nodes, nodes, parseNode), updateElements(scene.edges, edges, parseEdge));
  return { filename, revision, scene: next };
}

function updateElements<T extends { id: string }>(
  before: ReadonlyMap<string, T>,
  { put, removed, order }: Delta["nodes"],
  parse: (raw: JsonObject) => T,
): ReadonlyMap<string, T> {
  if (!put.length && !removed.length && !order) return before;
  const after = new Map(before);
  for (const id of removed) after.delete(id);
  for (const element of put.filter(isJsonObject).map((raw) => parse(raw))) after.set(element.id, element);
  return order ? new Map(order.filter((id) => after.has(id)).map((id) => [id, after.get(id)!])) : after;
}

// Setup and queries for tests of storage and history.

import fs from "node:fs";
import { createCard, getIds, serializeCanvas } from "./canvases.js";
import { connectClient } from "./clients.js";
import { createSandbox } from "./sandbox.js";

export const PLAN = "plan.canvas";

/** Returns the text of a canvas that has one card for each of `ids`. */
export function serializeCards(...ids) {
  return serializeCanvas({ nodes: ids.map((id) => createCard(id)) });
}

/** Returns a sandbox that contains `PLAN` with the card `a`. */
export async function createPlanSandbox(t, options) {
  const box = await createSandbox(t, options);
  box.write(PLAN, serializeCards("a"));
  return box;
}

/** Connects a client whose name is "agent", unless `options.name` is set. */
export function connectAgent(box, options) {
  return connectClient(box, { name: "agent", ...options });
}

export function addCard(client, id, filename = PLAN) {
  return client.call("edit_canvas", { filename, add_nodes: [createCard(id)], include_canvas: false });
}

export function readCardIds(box, filename = PLAN) {
  return getIds(box.readJson(filename).nodes);
}

/** Replaces a file atomically, as sync tools do. */
export function saveByRename(box, filename, text) {
  fs.writeFileSync(`${box.directory}/external-save`, text);
  fs.renameSync(`${box.directory}/external-save`, box.resolvePath(filename));
}

/** Returns the revisions of `filename`, newest first. */
export async function listRevisions(client, filename = PLAN) {
  return (await client.call("canvas_history", { filename, limit: 5000 })).revisions;
}

/** Returns the subset of the node `ids` that no readable revision of `filename` contains. */
export async function findIdsMissingFromHistory(client, ids, filename = PLAN) {
  let missingIds = ids;
  for (const { revision } of await listRevisions(client, filename)) {
    if (missingIds.length === 0) break;
    const result = await client.callTool({ name: "read_canvas", arguments: { filename, revision, ids: missingIds } });
    if (!result.isError) missingIds = result.structuredContent.missing_ids ?? [];
  }
  return missingIds;
}

/** Calls a tool that may succeed or fail, and returns `{ result }` or `{ error }`. */
export async function tryCall(client, name, args) {
  const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
  return isError ? { error: JSON.parse(content[0].text).error } : { result: structuredContent };
}

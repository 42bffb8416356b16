/** An edit together with the state that it was made on, so that it can be rebased without losing anyone's text. */

import { toText, type JsonObject } from "./elements";
import { findFreeOffset } from "./free-space";
import { createCenteredRect, translateRect, type Point, type Rect } from "./geometry";
import { getIds, hashText } from "./ids";
import { mergeText } from "./merge";
import { sanitizeEdge, sanitizeNode } from "./sanitize";
import { Scene, type Edit, type Patch } from "./scene";

/** Browsers store this structure for unsent edits, so its field names must not change. */
export interface Change {
  edit: Edit;
  /** The elements whose text `edit` replaces or removes, as the user saw them. */
  seen: { nodes: JsonObject[]; edges: JsonObject[] };
  /** For typed text, the versions before the one in `seen`, oldest first. See `mergeText`. */
  earlierTexts?: string[];
  /** For a typed edge label, its position. The label becomes a card there if an end of the edge is deleted. */
  labelPosition?: Point;
  /** The expected result of the daemon's layout. It is displayed on top of `edit` until saved, and is never sent. */
  predictedLayout?: Edit;
  /** Whether the daemon should grow the edited card to fit its text, and move its neighbours to make room. */
  fitsText?: boolean;
}

export interface RebasedEdit {
  edit: Edit;
  /** Whether another writer had changed or removed the same text. */
  hasConflict: boolean;
}

export const TEXT_FIELDS = ["text", "label", "url"];
export const DEFAULT_CARD_SIZE = { width: 250, height: 60 };

const getTextFields = (patch: Patch) => TEXT_FIELDS.filter((field) => field in patch);

/** `scene` is the state that the user saw when making `edit`. */
export function createChange(edit: Edit, scene: Scene): Change {
  const getTextChangedIds = (patches: Patch[] = []) => getIds(patches.filter((patch) => getTextFields(patch).length));
  const getRaw = (ids: string[], elements: ReadonlyMap<string, { raw: JsonObject }>) =>
    ids.flatMap((id) => elements.get(id) ?? []).map(({ raw }) => raw);
  const nodes = getRaw([...getTextChangedIds(edit.update_nodes), ...(edit.remove_node_ids ?? [])], scene.nodes);
  return { edit, seen: { nodes, edges: getRaw(getTextChangedIds(edit.update_edges), scene.edges) } };
}

/** Whether `change` overwrites text, and so must be sent with the revision that it was rebased on. */
export const needsExpectedRevision = ({ seen }: Change) => seen.nodes.length + seen.edges.length > 0;

export const isEmptyEdit = (edit: Edit) => Object.values(edit).every((list: unknown[] | undefined) => !list?.length);

/** Returns `scene` as it will look once `change` is saved. */
export function applyChange(scene: Scene, change: Change): Scene {
  return scene.applyEdit(rebaseChange(change, scene).edit).applyEdit(change.predictedLayout ?? {});
}

/** Returns the edit that applies `change` to `scene`. Applying a change for the second time gives an empty edit. */
export function rebaseChange(change: Change, scene: Scene): RebasedEdit {
  const { edit, earlierTexts = [] } = change;
  const seen = Scene.parse(change.seen);
  let hasConflict = false;

  /** Returns no patch if the element already has the merged values. */
  const mergePatch = (patch: Patch, base: JsonObject | undefined, current: JsonObject): Patch[] => {
    if (!base) return [omitMissingAnchors(patch, (id) => id === undefined || scene.nodes.has(toText(id)))];
    const merged = { ...patch };
    for (const field of getTextFields(patch)) {
      const ancestors = [...earlierTexts, toText(base[field])];
      const [ours, theirs] = [toText(patch[field]), toText(current[field])];
      const text = mergeText(ancestors, ours, theirs);
      hasConflict ||= theirs !== ancestors.at(-1) && text !== theirs;
      if (text === theirs) Reflect.deleteProperty(merged, field);
      else if (text !== ours) merged[field] = text;
    }
    return Object.keys(merged).some((key) => key !== "id" && merged[key] !== current[key]) ? [merged] : [];
  };

  const addedNodes = [...(edit.add_nodes ?? [])];
  /** Keeps typed text in a new card. Its id derives from `id`, so that a repeated change adds it once. */
  const addRecoveryCard = (id: string, fields: JsonObject, rect: Rect) => {
    const { x, y } = translateRect(rect, findFreeOffset(scene, rect));
    const recoveryId = `${id}_${hashText(TEXT_FIELDS.map((field) => toText(fields[field])).join())}`;
    addedNodes.push({ ...fields, id: recoveryId, x: Math.round(x), y: Math.round(y) });
    hasConflict = true;
  };

  const update_nodes = (edit.update_nodes ?? []).flatMap((patch) => {
    const [base, current] = [seen.nodes.get(patch.id), scene.nodes.get(patch.id)];
    if (current && (!base || base.type === current.type)) return mergePatch(patch, base?.raw, current.raw);
    if (!base) return [];
    const restored = { ...sanitizeNode(base), ...patch };
    if (current) addRecoveryCard(patch.id, restored, base);
    else addedNodes.push(restored);
    hasConflict = true;
    return [];
  });

  const addedNodeIds = new Set(getIds(addedNodes));
  const hasNode = (id: unknown) => id === undefined || scene.nodes.has(toText(id)) || addedNodeIds.has(toText(id));
  const hasBothEnds = (edge: Patch) => hasNode(edge.fromNode) && hasNode(edge.toNode);

  const addedEdges = [...(edit.add_edges ?? [])];
  const update_edges = (edit.update_edges ?? []).flatMap((patch) => {
    const [base, current] = [seen.edges.get(patch.id), scene.edges.get(patch.id)];
    if (current) return mergePatch(patch, base?.raw, current.raw);
    if (!base || !patch.label) return [];
    const restored = { ...sanitizeEdge(base), ...patch };
    hasConflict = true;
    if (hasBothEnds(restored)) addedEdges.push(restored);
    else {
      const { width, height } = DEFAULT_CARD_SIZE;
      const position = change.labelPosition ?? scene.getBounds([base.fromNode, base.toNode]) ?? { x: 0, y: 0 };
      addRecoveryCard(patch.id, { type: "text", text: patch.label }, createCenteredRect(position, width, height));
    }
    return [];
  });

  const remove_node_ids = (edit.remove_node_ids ?? []).filter((id) => {
    const [base, current] = [seen.nodes.get(id), scene.nodes.get(id)];
    const hasUnseenText = base && current && TEXT_FIELDS.some((field) => base.raw[field] !== current.raw[field]);
    if (hasUnseenText) hasConflict = true;
    return current && !hasUnseenText;
  });

  const rebased: Edit = {
    add_nodes: addedNodes.filter(({ id }) => !scene.nodes.has(id)).map((node) => omitMissingAnchors(node, hasNode)),
    update_nodes,
    add_edges: addedEdges.filter((edge) => !scene.edges.has(edge.id) && hasBothEnds(edge)),
    update_edges: update_edges.filter(hasBothEnds),
    remove_edge_ids: (edit.remove_edge_ids ?? []).filter((id) => scene.edges.has(id)),
    remove_node_ids,
    front_node_ids: edit.front_node_ids?.filter(hasNode),
    back_node_ids: edit.back_node_ids?.filter(hasNode),
  };
  return { edit: rebased, hasConflict };
}

const ANCHOR_KEYS = ["parent", "before", "after", "relative_to"];

/** Removes the placement arguments of a node that name a deleted node, which the daemon would reject. */
function omitMissingAnchors(node: Patch, hasNode: (id: unknown) => boolean): Patch {
  if (ANCHOR_KEYS.every((key) => hasNode(node[key]))) return node;
  return { ...node, ...Object.fromEntries([...ANCHOR_KEYS, "side"].map((key) => [key, undefined])) };
}

/** The state that this tab shares with the daemon: the workspace, the open canvas and the unconfirmed writes. */

import { batch, computed, signal } from "@preact/signals";
import { t } from "../i18n/editor";
import {
  applyDelta,
  createChange,
  generateId,
  isEmptyEdit,
  isSyntheticId,
  parseSnapshot,
  Scene,
  type Change,
  type Edit,
  type Patch,
  type Snapshot,
} from "../model";
import { createCall, DisconnectedError, getRenameTarget, RpcError, type WriteResult } from "../protocol/call";
import type { CanvasContents, WorkspaceInfo } from "../protocol/generated";
import { Connection, type DaemonEvent } from "./sync/connection";
import { Outbox, type PendingChange, type Task } from "./sync/outbox";
import { showError, showToast } from "./toasts";

export const connection = new Connection();

export const call = createCall(
  async (tool, request) => (await connection.request({ type: "call", tool, arguments: { ...request } })).result,
);

export const workspace = signal<WorkspaceInfo>();
export const openFilename = signal<string>();
/** The latest readable revision of the open canvas, once it has loaded. */
export const snapshot = signal<Snapshot>();
/** The reason why the open canvas cannot be read. */
export const loadError = signal<RpcError>();
/** Whether the daemon is sending this tab the changes to the open canvas, so that `snapshot` is current. */
export const isSubscribed = signal(false);
/** The change that typing or a held key has made so far. It is persisted but not sent. */
export const inProgressChange = signal<PendingChange>();

/** Called after another author has changed the open canvas. */
export const remoteChangeListeners = new Set<(before: Scene, after: Scene, author: string) => void>();
/** Called after a change by this tab has been saved, except an undo or redo. */
export const ownWriteListeners = new Set<(result: WriteResult) => void>();
export const renameListeners = new Set<(from: string, to: string) => void>();

export function recordOwnWrite(result: WriteResult): void {
  for (const listener of ownWriteListeners) listener(result);
}

export async function readSnapshot(filename: string, revision?: number): Promise<Snapshot> {
  return parseSnapshot((await connection.request({ type: "read", filename, revision })).result as CanvasContents);
}

export const outbox = new Outbox({
  request: (request) => connection.request(request),
  async getSnapshot(filename, staleRevision) {
    const cached = isSubscribed.peek() && !loadError.peek() ? snapshot.peek() : undefined;
    return cached?.filename === filename && cached.revision !== staleRevision ? cached : await readSnapshot(filename);
  },
  handleSaved(result, hasConflict) {
    recordOwnWrite(result);
    if (hasConflict) showToast(t("Someone else changed the same text. Both versions were kept."));
  },
});

/** The open canvas with the queued changes applied. */
export const localScene = computed(() =>
  snapshot.value ? outbox.applyTo(snapshot.value.filename, snapshot.value.scene) : Scene.empty,
);

/** Queues `change` to the open canvas as one revision. Elements without a unique id are left out. */
export function submitChange(change: Change, key = generateId()): void {
  const filename = snapshot.peek()?.filename;
  const isEditable = (item: string | Patch) => !isSyntheticId(typeof item === "string" ? item : item.id);
  const lists = Object.entries(change.edit) as [string, (string | Patch)[] | undefined][];
  if (!lists.every(([, list = []]) => list.every(isEditable))) {
    showToast(
      t("An element with a missing or repeated id cannot be changed. Run canvasd validate to find it."),
      "error",
    );
  }
  const edit: Edit = Object.fromEntries(lists.map(([name, list]) => [name, list?.filter(isEditable)]));
  if (filename && !isEmptyEdit(edit)) outbox.add({ filename, key, change: { ...change, edit } });
}

/** `seenScene` is the state that the user made `edit` on. */
export function submitEdit(edit: Edit, seenScene = localScene.peek()): void {
  submitChange(createChange(edit, seenScene));
}

/** Queues a call on the open canvas behind the pending changes. */
export function submitTask(run: Task["run"], handleError: Task["handleError"] = showError): void {
  if (connection.status.peek() !== "online") showError(new DisconnectedError());
  else outbox.add({ filename: openFilename.peek()!, key: generateId(), task: { run, handleError } });
}

/**
 * Opens `filename` and subscribes to its changes, following a rename. Resolves with false if the connection was lost or
 * another canvas was opened in the meantime.
 */
export async function subscribeToCanvas(filename: string | undefined): Promise<boolean> {
  if (filename !== openFilename.peek()) {
    batch(() => {
      openFilename.value = filename;
      snapshot.value = loadError.value = undefined;
      isSubscribed.value = false;
    });
  }
  if (filename === undefined) return true;
  try {
    const { result } = await connection.request({ type: "open", filename });
    if (openFilename.peek() !== filename) return false;
    setSnapshot(parseSnapshot(result as CanvasContents));
  } catch (error) {
    if (openFilename.peek() !== filename || !(error instanceof RpcError)) return false;
    const renameTarget = getRenameTarget(error);
    if (renameTarget === undefined || renameTarget === filename) loadError.value = error;
    else {
      applyRename(filename, renameTarget);
      return subscribeToCanvas(renameTarget);
    }
  }
  return true;
}

/** `author` is absent for this tab's own change and where it is unknown. */
function setSnapshot(next: Snapshot, author?: string | null): void {
  const previous = snapshot.peek();
  batch(() => {
    openFilename.value = next.filename;
    snapshot.value = next;
    loadError.value = undefined;
    isSubscribed.value = true;
  });
  if (previous && author) for (const listener of remoteChangeListeners) listener(previous.scene, next.scene, author);
  if (outbox.errors.peek().size) outbox.resume();
}

function applyRename(from: string, to: string): void {
  batch(() => {
    for (const listener of renameListeners) listener(from, to);
    const [current, change] = [snapshot.peek(), inProgressChange.peek()];
    if (from === openFilename.peek()) openFilename.value = to;
    if (from === current?.filename) snapshot.value = { ...current, filename: to };
    if (from === change?.filename) inProgressChange.value = { ...change, filename: to };
    outbox.rename(from, to);
  });
}

function handleEvent(event: DaemonEvent): void {
  const [filename, current] = [openFilename.peek(), snapshot.peek()];
  if (event.type === "welcome") {
    workspace.value = event.folder;
  } else if (event.type === "delta" && event.filename === filename) {
    if (current?.revision !== event.previous) void subscribeToCanvas(filename);
    else batch(() => setSnapshot(applyDelta(current, event), outbox.markApplied(event.key) ? undefined : event.author));
  } else if (event.type === "replaced" && event.whole.filename === filename) {
    setSnapshot(parseSnapshot(event.whole), event.author);
  } else if (event.type === "unreadable" && event.filename === filename) {
    loadError.value = new RpcError(event.error);
  } else if (event.type === "deleted" && event.filename === filename) {
    loadError.value = new RpcError({ code: "NOT_FOUND", message: "" });
    // A rename that the daemon has not matched yet is first reported as a deletion.
    void subscribeToCanvas(filename);
  } else if (event.type === "moved") {
    applyRename(event.from, event.to);
    // If the rename overtook an `open` request for the old name, that request has not subscribed the tab.
    if (event.from === filename && !isSubscribed.peek()) void subscribeToCanvas(event.to);
  }
}

connection.listeners.add(handleEvent);
connection.status.subscribe((status) => status !== "online" && (isSubscribed.value = false));

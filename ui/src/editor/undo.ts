/**
 * The undo and redo stacks of the revisions that this tab made. The daemon reverts a revision and keeps the later
 * changes of other authors. The stacks survive a reload.
 */

import { signal } from "@preact/signals";
import { getBoundingRect, getChangedIds, intersects, type Scene } from "../model";
import { localScene, openFilename, outbox, ownWriteListeners, submitTask } from "./session";
import { revealRect, view } from "./state";
import { CanvasMap } from "./storage";
import type { PendingChange, PendingWrite } from "./sync/outbox";

type StackName = "undo" | "redo";
type Stacks = Record<StackName, number[]>;

const MAX_DEPTH = 500;

const stacksByCanvas = new CanvasMap<Stacks>("canvasd.undo", sessionStorage);
const getStacks = (filename?: string): Stacks => stacksByCanvas.get(filename) ?? { undo: [], redo: [] };

/** Changes that were undone before they were sent. They can be redone while the outbox still equals `queue`. */
const undoneUnsent = signal<{ changes: PendingChange[]; queue: readonly PendingWrite[] }>();
const getUndoneChanges = () => (undoneUnsent.value?.queue === outbox.writes.value ? undoneUnsent.value.changes : []);

const hasPendingWrites = () => outbox.writes.value.some((write) => write.filename === openFilename.value);
export const canUndo = () => getStacks(openFilename.value).undo.length > 0 || hasPendingWrites();
export const canRedo = () =>
  getStacks(openFilename.value).redo.length + getUndoneChanges().length > 0 || hasPendingWrites();

export function undo(): void {
  const [earlierChanges, sceneBefore] = [getUndoneChanges(), localScene.peek()];
  const change = outbox.removeLastUnsent(openFilename.peek()!);
  if (!change) return revertTopRevision("undo", "redo");
  undoneUnsent.value = { changes: [...earlierChanges, change], queue: outbox.writes.peek() };
  revealChangesSince(sceneBefore);
}

export function redo(): void {
  const [changes, sceneBefore] = [getUndoneChanges(), localScene.peek()];
  const change = changes.findLast(({ filename }) => filename === openFilename.peek());
  if (!change) return revertTopRevision("redo", "undo");
  outbox.add(change);
  undoneUnsent.value = { changes: changes.filter((other) => other !== change), queue: outbox.writes.peek() };
  revealChangesSince(sceneBefore);
}

/** Moves the camera to the elements that differ from `sceneBefore`, unless one of them is visible. */
export function revealChangesSince(sceneBefore: Scene): void {
  const scene = localScene.peek();
  const rects = getChangedIds(sceneBefore, scene).flatMap(
    (id) => scene.getBounds([id]) ?? sceneBefore.getBounds([id]) ?? [],
  );
  if (!rects.some((rect) => intersects(rect, view.targetCamera.visibleRect))) revealRect(getBoundingRect(rects));
}

/** The revision is popped when the task runs, because the writes queued before it may push to the stack. */
function revertTopRevision(source: StackName, target: StackName): void {
  let revision: number | undefined;
  submitTask(async (call, filename) => {
    if (revision === undefined) {
      const stacks = getStacks(filename);
      revision = stacks[source].at(-1);
      stacksByCanvas.set(filename, { ...stacks, [source]: stacks[source].slice(0, -1) });
    }
    if (revision === undefined) return;
    const sceneBefore = localScene.peek();
    const result = await call(source, { filename, revision });
    const stacks = getStacks(result.filename);
    if (result.changed)
      stacksByCanvas.set(result.filename, { ...stacks, [target]: [...stacks[target], result.revision] });
    if (result.filename === openFilename.peek()) revealChangesSince(sceneBefore);
  });
}

ownWriteListeners.add(({ filename, revision, changed }) => {
  const earlierRevisions = getStacks(filename).undo.filter((other) => other !== revision);
  if (changed) stacksByCanvas.set(filename, { undo: [...earlierRevisions, revision].slice(-MAX_DEPTH), redo: [] });
});

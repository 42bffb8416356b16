/** Compares two revisions of the open canvas on the canvas itself, and reverts all or part of the difference. */

import { batch, computed, signal, type Signal } from "@preact/signals";
import { t } from "../../i18n/editor";
import {
  createChange,
  createRevertEdit,
  diffScenes,
  getBoundingRect,
  getIds,
  inflateRect,
  isEmptyEdit,
  rebaseChange,
  Scene,
  type CanvasEdge,
  type CanvasNode,
  type ElementDiff,
  type Rect,
  type Snapshot,
} from "../../model";
import { catchRpcError, RpcError } from "../../protocol/call";
import { restoreRevision } from "../actions/canvases";
import { dialog } from "../dialogs";
import { localScene, openFilename, readSnapshot, recordOwnWrite, snapshot, submitChange, submitTask } from "../session";
import { revealRect, review, selection, setSelection, view, type Review } from "../state";
import { showToast } from "../toasts";
import { finishTyping } from "../typing/typing";
import { revealChangesSince } from "../undo";

/** A deleted canvas compares as an empty one. */
async function readRevision(filename: string, revision: number): Promise<Snapshot> {
  const result = await catchRpcError(readSnapshot(filename, revision));
  if (!(result instanceof RpcError)) return result;
  if (result.code !== "NOT_FOUND") throw result;
  return { filename, revision, scene: Scene.empty };
}

/** Only the latest call of `startReview` takes effect. */
let latestRequestId = 0;

/** Shows `afterRevision` with its differences from `beforeRevision`. Pass `author` if it is one revision's change. */
export async function startReview(
  beforeRevision: number | undefined,
  afterRevision: number,
  author?: string,
): Promise<void> {
  const [filename, requestId] = [openFilename.peek()!, ++latestRequestId];
  finishTyping();
  const [after, readBefore] = await Promise.all([
    readRevision(filename, afterRevision),
    beforeRevision === undefined ? undefined : catchRpcError(readRevision(filename, beforeRevision)),
  ]);
  if (openFilename.peek() !== filename || requestId !== latestRequestId) return;
  const before = !readBefore || readBefore instanceof RpcError ? after : readBefore;
  const diff = diffScenes(before.scene, after.scene);
  const getRemoved = <T extends CanvasNode | CanvasEdge>(diffs: ElementDiff<T>[]) =>
    diffs.filter(({ status }) => status === "removed").map(({ id, before }) => [id, before!] as const);
  const scene = new Scene(
    new Map([...getRemoved(diff.nodes), ...after.scene.nodes]),
    new Map([...getRemoved(diff.edges), ...after.scene.edges]),
  );
  const getNode = ({ id }: ElementDiff) => scene.nodes.get(id)!;
  const nodeItems = diff.nodes.toSorted((a, b) => getNode(a).y - getNode(b).y || getNode(a).x - getNode(b).x);
  const items = [...nodeItems, ...diff.edges];
  batch(() => {
    setSelection([]);
    review.value = { before, after, author, diff, items, scene };
  });
  if (!snapshot.peek()) view.camera = view.getFittedCamera();
  else revealRect(getBoundingRect(items.flatMap(getItemRects)));
}

export function closeReview(): void {
  latestRequestId++;
  review.value = undefined;
}

/** Returns the rectangles of an element before and after its change. */
function getItemRects({ id }: ElementDiff): Rect[] {
  const { scene, before } = review.peek()!;
  return [scene, before.scene].flatMap((source) => source.getBounds([id]) ?? []);
}

/** The index in `review.items` of the selected change, or -1. */
export const currentItemIndex = computed(
  () => review.value?.items.findIndex(({ id }) => selection.value.has(id)) ?? -1,
);

export function showReviewItem(item: ElementDiff): void {
  setSelection([item.id]);
  const rect = getBoundingRect(getItemRects(item));
  if (rect && view.targetCamera.zoom < 0.5) view.animateTo(view.fitRect(inflateRect(rect, 24)));
  else revealRect(rect);
}

/** Shows the next (`step` 1) or previous (`step` -1) change, wrapping around. */
export function stepThroughReview(step: 1 | -1): void {
  const [items, index] = [review.peek()!.items, currentItemIndex.peek()];
  const item = items.at((index < 0 ? Math.min(step, 0) : index + step) % items.length);
  if (item) showReviewItem(item);
}

/** Reverts `revision` and keeps the later revisions. */
export function revertRevision(revision: number): void {
  submitTask(async (call, filename) => {
    const sceneBefore = localScene.peek();
    const result = await call("undo", { filename, revision });
    recordOwnWrite(result);
    closeReview();
    revealChangesSince(sceneBefore);
    showToast(
      result.changed
        ? t("Revision {revision} was undone.", { revision })
        : t("That change is no longer on the canvas."),
    );
  });
}

/** The ids of the elements whose change was reverted, for each review. */
const revertedIds = new WeakMap<Review, Signal<ReadonlySet<string>>>();

function getRevertedIds(): Signal<ReadonlySet<string>> {
  const current = review.peek()!;
  if (!revertedIds.has(current)) revertedIds.set(current, signal(new Set()));
  return revertedIds.get(current)!;
}

export const isItemReverted = ({ id }: ElementDiff) => getRevertedIds().value.has(id);

/** Reverts the change to one element on the current canvas, and keeps the review open. */
export function revertReviewItem({ id }: ElementDiff): void {
  const { diff, after } = review.peek()!;
  const current = localScene.peek();
  const edit = createRevertEdit(diff, id, current);
  const change = createChange(edit, after.scene);
  const { edit: rebased, hasConflict } = rebaseChange(change, current);
  if (isEmptyEdit(rebased)) {
    return showToast(
      t(
        hasConflict
          ? "Later work depends on that change, so it cannot be undone alone."
          : "That change is no longer on the canvas.",
      ),
    );
  }
  submitChange(change);
  getRevertedIds().value = new Set([...getRevertedIds().peek(), id, ...getIds(rebased.add_edges)]);
}

/** Restores the reviewed revision after a confirmation, since that removes the later changes from the canvas. */
export function promptRestoreRevision(): void {
  const { revision } = review.peek()!.after;
  dialog.value = {
    kind: "prompt",
    title: t("Restore revision {revision}?", { revision }),
    message: t("All later changes leave the canvas. They stay in the history."),
    confirmLabel: t("Restore"),
    submit: () => restoreRevision(revision),
  };
}

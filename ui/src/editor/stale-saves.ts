/** Offers to restore the changes that another program dropped by saving an outdated copy of the open canvas. */

import { computed, effect, signal } from "@preact/signals";
import {
  call,
  connection,
  isSubscribed,
  openFilename,
  ownWriteListeners,
  recordOwnWrite,
  remoteChangeListeners,
  submitTask,
} from "./session";
import { CanvasMap } from "./storage";

const dismissedRevisions = new CanvasMap<number>("canvasd.dismissedStaleSave", localStorage);
const unrestored = signal<{ filename: string; revisions: number[] }>();

/** The revisions of the stale saves of the open canvas that are neither restored nor dismissed, oldest first. */
export const staleSaveRevisions = computed(() => {
  const { filename, revisions = [] } = unrestored.value ?? {};
  return filename === openFilename.value
    ? revisions.filter((revision) => revision > (dismissedRevisions.get(filename) ?? 0))
    : [];
});

async function refreshStaleSaves(): Promise<void> {
  // Without history there is nothing to restore.
  const history = await call("canvas_history", { filename: openFilename.peek()!, limit: 1 }).catch(() => undefined);
  if (!history) return;
  unrestored.value = {
    filename: history.filename,
    revisions: (history.stale_saves ?? []).map(({ revision }) => revision),
  };
}

export function watchStaleSaves(): void {
  effect(() => void (isSubscribed.value && openFilename.value && refreshStaleSaves()));
  remoteChangeListeners.add((_before, _after, author) => {
    if (author === "outside" || staleSaveRevisions.peek().length) void refreshStaleSaves();
  });
  connection.listeners.add((event) => event.type === "replaced" && void refreshStaleSaves());
  ownWriteListeners.add(() => staleSaveRevisions.peek().length && void refreshStaleSaves());
}

export function restoreStaleSaves(): void {
  for (const revision of staleSaveRevisions.peek()) {
    submitTask(async (call, filename) => recordOwnWrite(await call("redo", { filename, revision })));
  }
  unrestored.value = undefined;
  submitTask(refreshStaleSaves);
}

export function dismissStaleSaves(): void {
  dismissedRevisions.set(openFilename.peek()!, staleSaveRevisions.peek().at(-1));
}

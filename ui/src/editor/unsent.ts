/** Keeps unsent changes across reloads and crashes, and transfers them to a tab at another origin. */

import { computed, effect, signal } from "@preact/signals";
import { t } from "../i18n/editor";
import { applyChange, getDisplayName, isJsonObject, Scene, type Change, type JsonObject } from "../model";
import { dialog } from "./dialogs";
import { connection, inProgressChange, outbox } from "./session";
import { isPendingChange, type PendingChange } from "./sync/outbox";
import { UnsentStore } from "./sync/unsent-store";
import { showToast } from "./toasts";

const TRANSFER_KEY = "canvasd_unsent_changes";

export const unsentStore = signal<UnsentStore>();

/** Every change that is not confirmed, including the text that is being typed. */
export const unsentChanges = computed(() => [
  ...outbox.writes.value.filter(isPendingChange),
  ...(inProgressChange.value ? [inProgressChange.value] : []),
]);

export async function startPersistingChanges(workspaceId: string): Promise<void> {
  const store = (unsentStore.value = new UnsentStore(workspaceId, (changes) => outbox.add(...changes)));
  effect(() => store.save(unsentChanges.value));
  addEventListener("beforeunload", (event) => {
    const isBlocked = connection.status.peek() !== "online" || outbox.errors.peek().size > 0 || !store.isWorking.peek();
    if (isBlocked && unsentChanges.peek().length) event.preventDefault();
  });
  // Another tab may have adopted the changes of a page in the back/forward cache.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  await store.start();
}

/** Serialises the unsent changes for pasting into a tab that cannot read this origin's storage. */
export function exportUnsentChanges(): string {
  // The other tab may save them, so the daemon must look up their keys if this tab reconnects.
  for (const write of outbox.writes.peek()) write.isSent = true;
  const changes = unsentChanges.peek().map(({ filename, key, change }) => ({ filename, key, change }));
  return JSON.stringify({ [TRANSFER_KEY]: changes, workspace: unsentStore.peek()?.workspaceId }, null, 2);
}

function isValidChange(value: unknown): value is PendingChange {
  if (!isJsonObject(value) || typeof value.filename !== "string" || typeof value.key !== "string") return false;
  try {
    applyChange(Scene.empty, value.change as Change);
    return true;
  } catch {
    return false;
  }
}

/** If `data` comes from `exportUnsentChanges`, offers to save its changes and returns true. */
export function importUnsentChanges(data: JsonObject): boolean {
  const changes = data[TRANSFER_KEY];
  if (!Array.isArray(changes) || !changes.every(isValidChange)) return false;
  if (data.workspace !== unsentStore.peek()?.workspaceId) {
    showToast(t("These changes belong to another folder."), "error");
    return true;
  }
  const names = [...new Set(changes.map(({ filename }) => getDisplayName(filename)))].join(", ");
  dialog.value = {
    kind: "prompt",
    title: t("Save the changes from another tab?"),
    message: t("Changes to {names}: {count}", { names, count: changes.length }),
    confirmLabel: t("Save"),
    submit: () => outbox.add(...changes.map(({ filename, key, change }) => ({ filename, key, change, isSent: true }))),
  };
  return true;
}

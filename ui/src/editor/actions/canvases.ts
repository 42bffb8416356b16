/** Operations on whole canvases: create, rename, move, delete and restore. */

import { Folder as FolderIcon } from "lucide";
import { t } from "../../i18n/editor";
import { getDirectory, getDisplayName } from "../../model";
import { RpcError } from "../../protocol/call";
import { dialog } from "../dialogs";
import { canvasFilenames, openCanvas } from "../navigation";
import { deleteToken } from "../pairing";
import { call, connection, loadError, openFilename, outbox, recordOwnWrite, snapshot, workspace } from "../session";
import { focusStage, review, view } from "../state";
import { showError, showToast } from "../toasts";

/** `directory` is empty or ends with a slash. */
export function promptCreateCanvas(directory = ""): void {
  let value = directory + t("Untitled");
  for (let number = 2; canvasFilenames.peek()?.includes(`${value}.canvas`); number++) {
    value = `${directory}${t("Untitled")} ${number}`;
  }
  dialog.value = {
    kind: "prompt",
    title: t("New canvas"),
    message: t("A slash puts it in a folder, as in plans/launch."),
    field: { label: t("Name"), value },
    confirmLabel: t("Create"),
    async submit(filename) {
      const result = await call("create_canvas", { filename, nodes: [], edges: [], date_prefix: false }).catch(
        rethrowNameError,
      );
      await openCanvas(result.filename);
      setTimeout(focusStage);
    },
  };
}

export function promptRenameCanvas(filename: string): void {
  const value = filename.replace(/\.canvas$/i, "");
  dialog.value = {
    kind: "prompt",
    title: t("Rename"),
    message: t("A slash puts it in a folder, as in plans/launch."),
    field: { label: t("Name"), value },
    confirmLabel: t("Rename"),
    async submit(to) {
      if (to !== value) await call("move_canvas", { filename, to }).catch(rethrowNameError);
    },
  };
}

function rethrowNameError(error: unknown): never {
  if (!(error instanceof RpcError) || error.code !== "INVALID_PARAMS") throw error;
  throw new Error(
    t("That name cannot be used. It must be short, stay inside the folder, and have no part that starts with a dot."),
  );
}

export function moveCanvas(filename: string, directory: string): void {
  const to = directory + filename.slice(getDirectory(filename).length);
  if (to !== filename) call("move_canvas", { filename, to }).catch(showError);
}

export function promptMoveCanvas(filename: string): void {
  const getAncestors = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  const directories = new Set(["", ...(canvasFilenames.peek() ?? []).flatMap(getAncestors).sort()]);
  directories.delete(getDirectory(filename));
  const items = [...directories].map((directory) => ({
    label: directory.slice(0, -1) || workspace.peek()!.name,
    icon: FolderIcon,
    run: () => moveCanvas(filename, directory),
  }));
  dialog.value = { kind: "picker", title: t("Move to a folder"), items };
}

/** `revision` is the revision that deleted the canvas. */
export function restoreDeletedCanvas(filename: string, revision: number): void {
  call("undo", { filename, revision }).then(() => openCanvas(filename), showError);
}

export function promptDeleteCanvas(filename: string): void {
  const name = getDisplayName(filename);
  dialog.value = {
    kind: "prompt",
    title: t("Delete “{name}”?", { name }),
    message: t("The file is removed from the folder. canvasd keeps its history."),
    confirmLabel: t("Delete"),
    isDangerous: true,
    async submit() {
      const { revision } = await call("delete_canvas", { filename });
      outbox.discard(filename);
      if (openFilename.peek() === filename)
        await openCanvas(canvasFilenames.peek()?.find((other) => other !== filename));
      showToast(t("Deleted “{name}”.", { name }), "info", {
        label: t("Undo"),
        run: () => restoreDeletedCanvas(filename, revision),
      });
    },
  };
}

/** Saves the content of `revision` as a new revision. It bypasses the outbox, whose writes may be blocked. */
export async function restoreRevision(revision: number): Promise<void> {
  const wasBlank = !snapshot.peek() && !review.peek();
  recordOwnWrite(await call("undo", { filename: openFilename.peek()!, to_revision: revision }));
  review.value = undefined;
  if (wasBlank) view.camera = view.getFittedCamera();
}

/** Returns the revision to offer for a canvas that cannot be read. */
export function getLastGoodRevision(): number | undefined {
  const revision = loadError.value?.details.last_good_revision;
  return typeof revision === "number" ? revision : snapshot.value?.revision;
}

export function promptForgetPairing(): void {
  dialog.value = {
    kind: "prompt",
    title: t("Forget pairing"),
    message: t("This browser loses its access to the folder until you run canvasd open again."),
    confirmLabel: t("Forget pairing"),
    isDangerous: true,
    submit() {
      deleteToken(workspace.peek()!.id);
      if (connection.status.peek() === "online") connection.sendNotification({ type: "forget" });
      else location.reload();
    },
  };
}

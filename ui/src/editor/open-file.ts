/** Opens the target of a link or a file card: a canvas in the editor, and any other file in a dialog. */

import { t, translateFileError } from "../i18n/editor";
import { getDisplayName, getFileKind } from "../model";
import { applyCardTextTheme, renderNote, type FileLink } from "../render";
import { dialog } from "./dialogs";
import { openCanvas } from "./navigation";
import { call, openFilename } from "./session";
import { view } from "./state";
import { toFilename, toVaultPath, vault } from "./vault";

export async function openFile({ path: linkPath, subpath, from }: FileLink): Promise<void> {
  const { path, error } = await call("resolve_link", {
    path: linkPath,
    from: from ?? toVaultPath(openFilename.peek() ?? ""),
  });
  const title = getDisplayName(path ?? linkPath);
  if (typeof path !== "string") throw new Error(`${title}: ${translateFileError(error ?? "")}`);
  const kind = getFileKind(path);
  if (kind === "canvas") {
    // In a canvas, a subpath has no target.
    if (linkPath === "") throw new Error(`${subpath}: ${t("Heading not found")}`);
    return openCanvas(toFilename(path));
  }
  if (kind === "other") throw new Error(`${title}: ${t("This type of file cannot be shown here")}`);
  if (kind === "image") dialog.value = { kind, title, source: await vault.getImageUrl(path) };
  else if (kind === "note") {
    const content = await renderNote(path, subpath, { ...view.host, files: vault }, view.palette).catch(
      (cause: unknown) => Promise.reject(new Error(`${title}${subpath}: ${(cause as Error).message}`)),
    );
    applyCardTextTheme(content, view.palette.theme);
    dialog.value = { kind, title, content };
  } else dialog.value = { kind: "media", title, mediaKind: kind, blob: await vault.fetchFile(path), fragment: subpath };
}

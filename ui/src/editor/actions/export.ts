/** Downloads the open canvas in another format. Nothing is written to the workspace. */

import type { RequestOf } from "../../protocol/call";
import { createElement } from "../../render";
import { colorScheme } from "../preferences";
import { call, openFilename } from "../session";
import { showToast } from "../toasts";

export type ExportOptions = Omit<RequestOf<"download_export">, "filename">;

/** Images use the editor's current theme unless `options` names one. */
export async function exportCanvas(options: ExportOptions): Promise<void> {
  const response = await call("download_export", {
    filename: openFilename.peek()!,
    theme: colorScheme.peek(),
    ...options,
  });
  const decoded = atob(response.content_base64);
  const bytes = new Uint8Array(decoded.length).map((_, index) => decoded.charCodeAt(index));
  // The generic media type stops the browser from opening an SVG or HTML file under this origin.
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(createElement("a"), { href, download: response.file_name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  if (response.warning) showToast(response.warning, "info");
}

/** Stores pasted and dropped images in the workspace. */

import { t } from "../../i18n/editor";
import { isImagePath } from "../../model";
import { catchRpcError, RpcError } from "../../protocol/call";
import { convertHtmlToMarkdown } from "../html-to-markdown";
import { call, openFilename } from "../session";
import { showError } from "../toasts";

/** The daemon's limit. Checking it here avoids encoding a file that would be rejected. */
const MAX_ATTACHMENT_BYTES = 20 * 2 ** 20;

export const isImageFile = (file: File) => file.type.startsWith("image/") || isImagePath(file.name);

async function encodeBase64(file: File): Promise<string> {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  await new Promise((resolve, reject) =>
    Object.assign(reader, { onload: resolve, onerror: () => reject(reader.error!) }),
  );
  return (reader.result as string).replace(/^[^,]*,/, "");
}

/** Returns the vault path of the new attachment. */
export async function saveAttachment(file: File): Promise<string> {
  if (file.size > MAX_ATTACHMENT_BYTES) throw new Error(t("“{name}” is too large to add.", file));
  // Browsers give every clipboard image the same name, which the daemon replaces with a timestamp.
  const name = /^image\.\w+$/.test(file.name) ? undefined : file.name;
  const result = await catchRpcError(
    call("save_attachment", { filename: openFilename.peek()!, name, data: await encodeBase64(file) }),
  );
  if (!(result instanceof RpcError)) return result.path;
  throw result.code === "INVALID_PARAMS"
    ? new Error(t("“{name}” is not an image that canvasd can show.", file))
    : result;
}

/** Returns the Markdown for a paste into a card's text, or undefined if the plain text should be pasted. */
export function convertPasteToMarkdown(data: DataTransfer): Promise<string> | string | undefined {
  const [html, images] = [data.getData("text/html"), [...data.files].filter(isImageFile)];
  if (!images.length || (html && data.getData("text/plain").trim()))
    return html ? convertHtmlToMarkdown(html) : undefined;
  return Promise.all(images.map(saveAttachment)).then(
    (paths) => paths.map((path) => `![[${path}]]`).join("\n"),
    (error) => (showError(error), ""),
  );
}

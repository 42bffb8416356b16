/** Copy, paste and drop. Nodes use Obsidian's clipboard format. */

import { t } from "../../i18n/editor";
import { getCenter, getNodeText, parseJsonObject, parseNode, Scene, type JsonObject, type Point } from "../../model";
import { createElement, measureCardHeight, parseSafeUrl } from "../../render";
import { dialog } from "../dialogs";
import { convertHtmlToMarkdown } from "../html-to-markdown";
import { snapToGrid } from "../preferences";
import { call, openFilename, submitEdit, workspace } from "../session";
import { canEdit, focusStage, getInsertionPoint, selectedNodes, view } from "../state";
import { showError, showToast } from "../toasts";
import { finishTyping } from "../typing/typing";
import { importUnsentChanges } from "../unsent";
import { isImageFile, saveAttachment } from "./attachments";
import { createFileNode, createLinkNode, createTextNode, fitNodeToImage, insertNode } from "./create";
import { getSelectedFragment, insertFragment } from "./elements";

const CANVAS_MEDIA_TYPE = "obsidian/canvas";
/** The data of a drag from the sidebar: a canvas's filename. */
export const FILENAME_MEDIA_TYPE = "application/x-canvasd-filename";
const MAX_PASTED_CARD_HEIGHT = 800;
const MAX_TEXT_FILE_BYTES = 2 ** 20;

/** Matches a first statement that could be a diagram's header, and is unlikely to be prose. The daemon decides. */
const MERMAID_HEADER =
  /^\s*(?:---[^]*?---\s*)?(?:%%.*\s*)*(?:(?:flowchart|graph)(?:-elk)?(?: +(?:TB|TD|BT|LR|RL))?|mindmap|kanban|timeline|quadrantChart|C4\w+|\w+Diagram(?:-v2)?|\w+-beta(?: +[A-Z]{2})?) *[;\r\n]/;

interface TransferredData {
  canvasJson: string;
  html: string;
  text: string;
  files: readonly File[];
}

function copySelection(event: ClipboardEvent): void {
  if (!selectedNodes.peek().length) return;
  const fragment = getSelectedFragment();
  const getRaw = (elements: Iterable<{ raw: JsonObject }>) => Array.from(elements, ({ raw }) => raw);
  const center = getCenter(fragment.getBounds()!);
  const json = JSON.stringify({
    nodes: getRaw(fragment.nodes.values()),
    edges: getRaw(fragment.edges.values()),
    center,
  });
  const text = (fragment.cards.length ? fragment.cards : fragment.groups).map(getNodeText).join("\n\n");
  // The asynchronous clipboard API, which the menu uses, cannot read a custom type, so the HTML carries the JSON too.
  const html = createElement("div", "", text);
  html.dataset.canvas = json;
  html.style.whiteSpace = "pre-wrap";
  event.clipboardData?.setData(CANVAS_MEDIA_TYPE, json);
  event.clipboardData?.setData("text/html", html.outerHTML);
  event.clipboardData?.setData("text/plain", text);
  event.preventDefault();
  if (event.type === "cut" && canEdit.peek()) submitEdit({ remove_node_ids: [...fragment.nodes.keys()] });
}

function readDataTransfer(data: DataTransfer): TransferredData {
  const [canvasJson, html] = [data.getData(CANVAS_MEDIA_TYPE), data.getData("text/html")];
  return {
    canvasJson,
    html,
    text: data.getData("text/plain") || data.getData("text/uri-list"),
    files: [...data.files],
  };
}

/** Returns whether `data` contained nodes. */
function insertCanvasData(data: JsonObject, center: Point): boolean {
  const fragment = Scene.parse(data);
  if (![...fragment.nodes.values()].some((node) => node.type)) return false;
  const { x, y } = getCenter(fragment.getBounds()!);
  insertFragment(fragment, { x: snapToGrid(center.x - x), y: snapToGrid(center.y - y) });
  return true;
}

function insertTextCard(text: string, center: Point): void {
  const node = createTextNode(center, text, text.length > 120 ? 400 : undefined);
  insertNode({ ...node, height: Math.min(measureCardHeight(parseNode(node), text), MAX_PASTED_CARD_HEIGHT) });
}

async function insertFile(file: File, center: Point): Promise<void> {
  if (isImageFile(file)) {
    const filename = openFilename.peek();
    const path = await saveAttachment(file);
    // The vault's URL for the new file is revoked when the daemon reports that file as changed.
    const url = URL.createObjectURL(file);
    const node = await fitNodeToImage(createFileNode(center, path), url);
    URL.revokeObjectURL(url);
    return void (filename === openFilename.peek() && insertNode(node));
  }
  const isText = file.type.startsWith("text/") || /\.(md|markdown|mmd|txt|canvas)$/i.test(file.name);
  if (!isText) throw new Error(t("“{name}” is neither an image nor a text file.", { name: file.name }));
  if (file.size > MAX_TEXT_FILE_BYTES) throw new Error(t("“{name}” is too large to add.", { name: file.name }));
  const text = await file.text();
  if (/[\0\uFFFD]/.test(text)) throw new Error(t("“{name}” is not UTF-8 text.", { name: file.name }));
  await insertData({ canvasJson: "", html: "", text, files: [] }, center);
}

/** Returns whether `text` is a Mermaid diagram that the daemon could convert. */
async function insertDiagram(text: string, center: Point): Promise<boolean> {
  const source = /^\s*(`{3,}|~{3,})mermaid\s*\n([^]*?)\n\s*\1\s*$/.exec(text)?.[2] ?? text;
  const response = MERMAID_HEADER.test(source) && (await call("import_diagram", { source }).catch(() => undefined));
  if (response && response.warning) showToast(t("Some parts of the diagram could not be converted."));
  return !!response && insertCanvasData(response.canvas, center);
}

/** Inserts the richest representation in `data`: nodes, files, a URL, a diagram, rich text or plain text. */
async function insertData({ canvasJson, html, text, files }: TransferredData, center: Point): Promise<void> {
  const embeddedJson = () =>
    new DOMParser().parseFromString(html, "text/html").querySelector<HTMLElement>("[data-canvas]")?.dataset.canvas;
  const data = parseJsonObject(canvasJson) ?? parseJsonObject(embeddedJson()) ?? parseJsonObject(text);
  if (data && (importUnsentChanges(data) || insertCanvasData(data, center))) return;
  const isUrl = /^https?:\S+$/i.test(text.trim()) && parseSafeUrl(text.trim()) !== undefined;
  // Office applications add a rendered image to copied text. A copied image has no text, or only its name or URL.
  if (files.length && (!html || !text.trim() || isUrl)) {
    for (const file of files) await insertFile(file, center).catch(showError);
  } else if (isUrl) {
    insertNode(createLinkNode(center, text.trim()));
  } else if (!(await insertDiagram(text, center))) {
    const markdown =
      (html && convertHtmlToMarkdown(html)) ||
      text
        .replace(/\r\n?/g, "\n")
        .replace(/^\s*\n/, "")
        .trimEnd();
    if (markdown) insertTextCard(markdown, center);
  }
}

/** Pastes without a paste event, for which the browser may ask the user's permission. */
export async function pasteFromClipboard(center: Point): Promise<void> {
  let item: ClipboardItem | undefined;
  try {
    [item] = await navigator.clipboard.read();
  } catch {
    return showToast(t("The browser does not allow pasting from a menu. Use the keyboard shortcut."), "error");
  }
  const readText = async (type: string) => (item?.types.includes(type) ? (await item.getType(type)).text() : "");
  const image = item?.types.includes("image/png") && (await item.getType("image/png"));
  const files = image ? [new File([image], "image.png", { type: image.type })] : [];
  await insertData(
    { canvasJson: "", html: await readText("text/html"), text: await readText("text/plain"), files },
    center,
  );
}

/** Whether no text field or dialog has a use for the clipboard event. */
const isCanvasEvent = (event: Event) =>
  !dialog.peek() &&
  !document.activeElement?.matches("input[type=search], [contenteditable]") &&
  !event.defaultPrevented;

export function listenToDataTransfers(): void {
  const handleCopy = (event: ClipboardEvent) => isCanvasEvent(event) && copySelection(event);
  document.addEventListener("copy", handleCopy);
  document.addEventListener("cut", handleCopy);
  document.addEventListener("paste", (event) => {
    if (!isCanvasEvent(event) || !canEdit.peek() || !event.clipboardData) return;
    event.preventDefault();
    insertData(readDataTransfer(event.clipboardData), getInsertionPoint()).catch(showError);
  });
  // An unhandled drop anywhere on the page would navigate to the dropped file.
  const isInTextField = (event: Event) => (event.target as Element).closest("input, [contenteditable]") !== null;
  document.addEventListener("dragover", (event) => isInTextField(event) || event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (event.defaultPrevented || (isInTextField(event) && !event.dataTransfer?.files.length)) return;
    event.preventDefault();
    if (!event.dataTransfer || !canEdit.peek() || !view.element.contains(event.target as Node)) return;
    finishTyping();
    const { left, top } = view.element.getBoundingClientRect();
    const center = view.camera.toCanvas({ x: event.clientX - left, y: event.clientY - top });
    const filename = event.dataTransfer.getData(FILENAME_MEDIA_TYPE);
    if (filename) insertNode(createFileNode(center, workspace.peek()!.vault_prefix + filename));
    else insertData(readDataTransfer(event.dataTransfer), center).catch(showError);
    focusStage();
  });
}

/** New nodes. Each `center` parameter is the canvas point for the centre of the node. */

import { FileText, Image as ImageIcon, LayoutDashboard } from "lucide";
import { t } from "../../i18n/editor";
import {
  createCenteredRect,
  DEFAULT_CARD_SIZE,
  findFreeOffset,
  generateId,
  getDirectory,
  getDisplayName,
  getOccupiedRect,
  inflateRect,
  isCanvasPath,
  isImagePath,
  parseNode,
  toText,
  translateRect,
  type JsonObject,
  type Patch,
  type Point,
  type Rect,
} from "../../model";
import { parseSafeUrl } from "../../render";
import { dialog, type MenuItem } from "../dialogs";
import { canvasFilenames } from "../navigation";
import { snapToGrid } from "../preferences";
import { openFilename, workspace } from "../session";
import { baseScene, canEdit, revealElements, selectedNodes } from "../state";
import { showError } from "../toasts";
import { startTyping } from "../typing/typing";
import { vault } from "../vault";
import { submitAndSelect } from "./elements";

export type NewNode = Patch & Rect;

const GROUP_PADDING = 20;
const FILE_CARD_SIZE = 400;

function createNode(fields: JsonObject, center: Point, width: number, height: number): NewNode {
  const { x, y } = createCenteredRect(center, width, height);
  return { id: generateId(), ...fields, x: snapToGrid(x), y: snapToGrid(y), width, height };
}

export const createTextNode = (center: Point, text = "", width = DEFAULT_CARD_SIZE.width) =>
  createNode({ type: "text", text }, center, width, DEFAULT_CARD_SIZE.height);
export const createLinkNode = (center: Point, url = "") => createNode({ type: "link", url }, center, 400, 240);
export const createFileNode = (center: Point, file = "") =>
  createNode({ type: "file", file }, center, FILE_CARD_SIZE, FILE_CARD_SIZE);
export const createGroupNode = (center: Point) => createNode({ type: "group" }, center, 480, 320);

/** Returns `node` moved to the nearest free space. */
export function moveToFreeSpace(node: NewNode): NewNode {
  return { ...node, ...translateRect(node, findFreeOffset(baseScene.peek(), getOccupiedRect([parseNode(node)])!)) };
}

export function insertNode(node: NewNode): void {
  submitAndSelect({ add_nodes: [moveToFreeSpace(node)] });
  revealElements([node.id]);
}

/** Starts typing in `node`, which is saved with its first text. */
export function startNewNode(node: NewNode): void {
  startTyping(node.id, { creation: { edit: { add_nodes: [node] } } });
}

export function groupSelection(): void {
  const bounds = getOccupiedRect(selectedNodes.peek());
  if (!bounds) return;
  const { x, y, width, height } = inflateRect(bounds, GROUP_PADDING);
  const rect = { x: Math.floor(x), y: Math.floor(y), width: Math.ceil(width), height: Math.ceil(height) };
  startNewNode({ id: generateId(), type: "group", ...rect });
}

/** Prompts for a URL. One without a scheme gets `https://`. */
export function promptForUrl(
  title: string,
  confirmLabel: string,
  value: string,
  onSubmit: (url: string) => void,
): void {
  const submit = (input: string) => {
    const url = /^([a-z][\w+.-]*:(?!\d))/i.test(input) ? input : `https://${input}`;
    if (!parseSafeUrl(url) || /\s/.test(url)) throw new Error(t("That is not a web address."));
    onSubmit(url);
  };
  dialog.value = {
    kind: "prompt",
    title,
    confirmLabel,
    field: { label: t("Address"), value, placeholder: "https://" },
    submit,
  };
}

export function promptAddLink(node: NewNode): void {
  promptForUrl(t("Add a link"), t("Add"), "", (url) => submitAndSelect({ add_nodes: [{ ...node, url }] }));
}

export function promptForFile(
  title: string,
  onPick: (path: string) => void,
  isAccepted: (path: string) => boolean = () => true,
): void {
  const prefix = workspace.peek()?.vault_prefix ?? "";
  const canvasPaths = (canvasFilenames.peek() ?? [])
    .filter((name) => name !== openFilename.peek())
    .map((name) => prefix + name);
  const createItem = (path: string): MenuItem => ({
    label: getDisplayName(path),
    detail: getDirectory(path).slice(0, -1),
    icon: isImagePath(path) ? ImageIcon : isCanvasPath(path) ? LayoutDashboard : FileText,
    run: () => onPick(path),
  });
  vault.listAttachments().then((paths) => {
    dialog.value = { kind: "picker", title, items: [...paths, ...canvasPaths].filter(isAccepted).map(createItem) };
  }, showError);
}

export function promptAddFile(node: NewNode): void {
  promptForFile(t("Add a note, image or canvas"), (file) => {
    void fitNodeToImage({ ...node, file }).then((fitted) => canEdit.peek() && submitAndSelect({ add_nodes: [fitted] }));
  });
}

/** If the file card `node` shows an image, returns it with the aspect ratio of the image at `url`, or in the vault. */
export async function fitNodeToImage(node: NewNode, url?: string): Promise<NewNode> {
  if (!isImagePath(toText(node.file))) return node;
  try {
    const image = Object.assign(new Image(), { src: url ?? (await vault.getImageUrl(toText(node.file))) });
    await image.decode();
    const scale = FILE_CARD_SIZE / Math.max(image.width, image.height);
    const getLength = (imageLength: number) => Math.max(Math.round(imageLength * scale) || FILE_CARD_SIZE, 50);
    return { ...node, width: getLength(image.width), height: getLength(image.height) };
  } catch {
    // The card itself shows why the image cannot be loaded.
    return node;
  }
}

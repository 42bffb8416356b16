/** The text area in which a card is edited. */

import { getCenter, type CanvasNode } from "../model";
import { createElement, toPixels, type CanvasView } from "../render";

const MIN_TYPING_ZOOM = 0.75;
/** The viewer has no storage and the host can remove it at any time, so it saves soon after each keystroke. */
const AUTOSAVE_DELAY_MS = 1000;

/** The text area stays open, marked as invalid, while `save` resolves with false. */
export function openTextBox(
  view: CanvasView,
  node: CanvasNode,
  label: string,
  save: (text: string) => Promise<boolean>,
): void {
  const textArea = Object.assign(createElement("textarea", "text-box"), { value: node.text, ariaLabel: label });
  const { x, y, width, height } = node;
  Object.assign(textArea.style, {
    left: toPixels(x),
    top: toPixels(y),
    width: toPixels(width),
    minHeight: toPixels(height),
  });
  textArea.dataset.ownInput = "";

  let autosaveTimer: ReturnType<typeof setTimeout> | undefined;
  async function saveText(): Promise<boolean> {
    clearTimeout(autosaveTimer);
    const isSaved = await save(textArea.value);
    textArea.ariaInvalid = String(!isSaved);
    return isSaved;
  }
  async function saveAndClose(): Promise<void> {
    if (textArea.readOnly) return;
    textArea.readOnly = true;
    if (await saveText()) textArea.remove();
    else textArea.readOnly = false;
  }

  textArea.addEventListener("input", () => {
    clearTimeout(autosaveTimer);
    autosaveTimer = setTimeout(() => void saveText(), AUTOSAVE_DELAY_MS);
  });
  textArea.addEventListener("keydown", (event) => {
    const isFinishKey = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (isFinishKey && !event.isComposing) view.element.focus({ preventScroll: true });
  });
  textArea.addEventListener("blur", () => void saveAndClose());

  view.canvasLayer.append(textArea);
  textArea.focus({ preventScroll: true });
  if (view.camera.zoom < MIN_TYPING_ZOOM) view.animateTo(view.camera.centerOn(getCenter(node), MIN_TYPING_ZOOM));
}

/**
 * Editing of a card's text or a label. Remote changes never modify the open text editor; they are merged when its text
 * is saved, which happens when editing ends, when the window loses focus, and after a pause.
 */

import type { EditorView } from "@codemirror/view";
import { batch, effect } from "@preact/signals";
import { t } from "../../i18n/editor";
import {
  clamp,
  containsMember,
  generateId,
  intersects,
  isGroup,
  TextDraft,
  type CanvasNode,
  type Change,
  type Edit,
  type Point,
  type Scene,
} from "../../model";
import {
  createElement,
  GRID_SIZE,
  GROUP_LABEL,
  measureCardHeight,
  measureRenderedCardHeight,
  needsDaemon,
  toPixels,
} from "../../render";
import { convertPasteToMarkdown } from "../actions/attachments";
import { inProgressChange, localScene, openFilename, submitChange, submitEdit } from "../session";
import {
  baseScene,
  canEdit,
  focusStage,
  revealElements,
  setSelection,
  typingElementId,
  typingPreview,
  view,
} from "../state";
import { vault } from "../vault";
import { findSourceOffset } from "./caret";
import { openTextEditor, type TextEditorOptions } from "./text-editor";

const AUTOSAVE_DELAY_MS = 10_000;
/** The sum of the padding above and below a card's text. */
const VERTICAL_PADDING = 34;
const MIN_TYPING_ZOOM = 0.5;

export interface TypingOptions extends Pick<TextEditorOptions, "shortcuts"> {
  /** The change that adds the element. It is submitted with the first text; a card that stays empty is not added. */
  creation?: Pick<Change, "edit" | "predictedLayout">;
  /** The click that started the editing, in window coordinates. */
  clickPosition?: Point;
}

let activeSession: TypingSession | undefined;

export function saveTyping(): void {
  activeSession?.save();
}

export function finishTyping(): void {
  const session = activeSession;
  activeSession = undefined;
  session?.finish();
}

/** Starts editing the text card, group label or edge label with `id`. */
export function startTyping(id: string, options: TypingOptions = {}): void {
  finishTyping();
  if (!canEdit.peek()) return;
  const { creation } = options;
  batch(() => {
    typingPreview.value = creation ? [creation.edit, creation.predictedLayout ?? {}] : [];
    typingElementId.value = id;
    setSelection([id]);
  });
  const node = baseScene.peek().nodes.get(id);
  if (node && !isGroup(node)) {
    const fitted = view.getFittedCamera([id]);
    if (view.camera.zoom < Math.min(MIN_TYPING_ZOOM, fitted.zoom)) view.animateTo(fitted);
    else if (creation) revealElements([id]);
  }
  activeSession = new TypingSession(id, options);
}

/** Updates the expected position of the new card with `id`, if it is still being typed in. */
export function setPredictedLayout(id: string, layout: Edit): void {
  if (activeSession?.id === id) activeSession.setPredictedLayout(layout);
}

/** Whether `card` would overlap another card or leave its group at `height`, although it does not now. */
function needsRoomToGrow(scene: Scene, card: CanvasNode, height: number): boolean {
  const grown = { ...card, height };
  return (
    height > card.height &&
    (scene.cards.some((other) => intersects(other, grown) && !intersects(other, card)) ||
      scene.groups.some((group) => containsMember(group, card) && !containsMember(group, grown)))
  );
}

class TypingSession {
  readonly #container = createElement("div", "typing");
  readonly #editor: EditorView;
  readonly #draft: TextDraft;
  /** A card that showed all of its text grows with the text. */
  readonly #growsWithText: boolean;
  readonly #stopPositioning: () => void;
  /** The idempotency key of the next save. The persisted text has it too, so that the two cannot both apply. */
  #key = generateId();
  #grownHeight?: number;
  #autosaveTimer?: ReturnType<typeof setTimeout>;

  constructor(
    readonly id: string,
    { creation, clickPosition, shortcuts }: TypingOptions,
  ) {
    const node = baseScene.peek().nodes.get(id);
    const draft = (this.#draft = new TextDraft(id, baseScene.peek(), creation));
    const isCard = draft.field === "text";
    this.#growsWithText = isCard && measureCardHeight(node!, node!.text, vault) <= node!.height + GRID_SIZE;
    const card = view.getCardElement(id);
    const caretOffset = card && clickPosition && findSourceOffset(card, draft.initialText, clickPosition);
    this.#container.classList.add(isCard ? "in-card" : node ? "on-group" : "on-edge");
    this.#container.dataset.ownInput = "";
    view.canvasLayer.append(this.#container);
    this.#stopPositioning = effect(() => this.#updatePosition(baseScene.value));
    this.#editor = openTextEditor({
      parent: this.#container,
      text: draft.initialText,
      isLabel: !isCard,
      placeholder: t(isCard ? "Write in Markdown" : "Label"),
      caretOffset,
      shortcuts,
      convertPaste: isCard ? convertPasteToMarkdown : undefined,
      onChange: () => this.#handleChange(),
      onCaretMove: () => requestAnimationFrame(() => this.#revealCaret()),
      onFinish: finishTyping,
    });
    // Switching to another window, such as the agent's chat, saves the text but keeps the editor open.
    this.#container.addEventListener("focusout", () => {
      if (activeSession !== this) return;
      queueMicrotask(document.hasFocus() ? () => activeSession === this && finishTyping() : saveTyping);
    });
  }

  get #text(): string {
    return this.#editor.state.doc.toString();
  }

  setPredictedLayout(layout: Edit): void {
    this.#draft.predictedLayout = layout;
    this.#publishProgress();
    revealElements([this.id]);
  }

  /** If the element has been deleted, the editor stays at its last position. */
  #updatePosition(scene: Scene): void {
    const { style } = this.#container;
    const node = scene.nodes.get(this.id);
    const position = node ?? scene.getRoutedEdge(this.id)?.route.midpoint;
    if (!position) return;
    style.left = toPixels(position.x);
    style.top = toPixels(node && isGroup(node) ? position.y - GROUP_LABEL.gap : position.y);
    if (!node || isGroup(node)) return;
    const background = view.palette.getColors(node.color).fill;
    Object.assign(style, { width: toPixels(node.width), height: toPixels(node.height), background });
  }

  #revealCaret(): void {
    const caret = activeSession === this && this.#editor.coordsAtPos(this.#editor.state.selection.main.head);
    if (!caret || view.targetCamera !== view.camera) return;
    const stage = view.element.getBoundingClientRect();
    const bottom = Math.min(stage.bottom, visualViewport?.height ?? Infinity);
    const dx = clamp(caret.left, stage.left + 16, stage.right - 16) - caret.left;
    const dy = Math.min(bottom - view.margin - caret.bottom, 0) || Math.max(stage.top + view.margin - caret.top, 0);
    if (dx || dy) view.camera = view.camera.panBy(dx, dy);
  }

  #handleChange(): void {
    clearTimeout(this.#autosaveTimer);
    this.#autosaveTimer = setTimeout(saveTyping, AUTOSAVE_DELAY_MS);
    const { scrollDOM, contentDOM } = this.#editor;
    const node = baseScene.peek().nodes.get(this.id);
    if (this.#growsWithText && node && scrollDOM.scrollHeight > scrollDOM.clientHeight) {
      const textHeight = [...contentDOM.children].reduce((sum, line) => sum + (line as HTMLElement).offsetHeight, 0);
      this.#grownHeight = Math.max(Math.ceil((textHeight + VERTICAL_PADDING) / GRID_SIZE) * GRID_SIZE, node.height);
    }
    this.#publishProgress();
  }

  /** Displays the card's creation and growth, and hands the text to the persistent store. */
  #publishProgress(): void {
    const { creation } = this.#draft;
    const height = this.#grownHeight;
    const change = this.#draft.createChange(this.#text, height ? { height } : {});
    const growth = height ? [{ update_nodes: [{ id: this.id, height }] }] : [];
    batch(() => {
      inProgressChange.value = change && { filename: openFilename.peek()!, key: this.#key, change };
      const preview = [...(creation ? [creation.edit, creation.predictedLayout ?? {}] : []), ...growth];
      if (preview.length || typingPreview.peek().length) typingPreview.value = preview;
    });
  }

  save(): void {
    clearTimeout(this.#autosaveTimer);
    const text = this.#text;
    const savedNode = localScene.peek().nodes.get(this.id);
    const node = savedNode ?? baseScene.peek().nodes.get(this.id);
    const height = this.#growsWithText && node ? measureCardHeight(node, text) : 0;
    const fitsText = savedNode && needsRoomToGrow(localScene.peek(), savedNode, height);
    const change = this.#draft.createChange(text, height > (savedNode?.height ?? 0) && !fitsText ? { height } : {});
    if (!change) return;
    batch(() => {
      const predictedLayout = { update_nodes: [{ id: this.id, height }] };
      submitChange(fitsText ? { ...change, fitsText, predictedLayout } : change, this.#key);
      this.#key = generateId();
      this.#draft.markSubmitted(text);
      this.#publishProgress();
    });
  }

  finish(): void {
    const hadFocus = this.#editor.hasFocus;
    // Blurring commits an input method's composition to the document.
    this.#editor.contentDOM.blur();
    this.#stopPositioning();
    batch(() => {
      this.save();
      typingPreview.value = [];
      typingElementId.value = inProgressChange.value = undefined;
    });
    if (this.#growsWithText && this.#text !== this.#draft.initialText) void growToRenderedHeight(this.id);
    this.#editor.destroy();
    this.#container.remove();
    if (hadFocus) focusStage();
  }
}

/** Enlarges the card `id` if a formula, diagram or embed that was typed into it is taller than its source. */
async function growToRenderedHeight(id: string): Promise<void> {
  const node = localScene.peek().nodes.get(id);
  if (!node || !needsDaemon(node.text)) return;
  const height = await measureRenderedCardHeight(node, vault);
  const current = localScene.peek().nodes.get(id);
  const isUnchanged = current?.text === node.text && current.width === node.width && typingElementId.peek() !== id;
  if (isUnchanged && height > current.height) submitEdit({ update_nodes: [{ id, height }] });
}

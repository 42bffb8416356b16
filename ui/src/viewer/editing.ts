/** The edits that the inline viewer supports: moving nodes and changing the text of cards. */

import type { ViewerMessages } from "../i18n/viewer";
import {
  createChange,
  createMoveEdit,
  getOutermostNodes,
  isSyntheticId,
  TextDraft,
  type CanvasNode,
  type Change,
  type Edit,
} from "../model";
import { GRID_SIZE, measureCardHeight, type Drag, type PointerSample } from "../render";
import type { Stage } from "./stage";
import { openTextBox } from "./text-box";

export interface EditingContext {
  stage: Stage;
  messages: ViewerMessages;
  /** Displays an unsaved `edit` under `key`. Without `edit`, removes it. */
  setPreview(key: object, edit?: Edit): void;
  /** Resolves with whether `change` was saved. A failure is shown to the user. */
  saveChange(change: Change): Promise<boolean>;
  /** Resolves with `node` including its hidden text, or with undefined if that cannot be fetched. */
  loadSource(node: CanvasNode): Promise<CanvasNode | undefined>;
}

/** A group is dragged by its label, or by its interior once it is selected, so that a drag across a group pans. */
export function startMoveDrag(context: EditingContext, start: PointerSample): Drag | undefined {
  const { stage } = context;
  const hit = stage.view.hitTest(start.point);
  const isSelected = hit !== undefined && stage.view.selection.has(hit.id);
  if (!hit || hit.kind === "edge" || (hit.kind === "group" && !isSelected) || isSyntheticId(hit.id)) return undefined;
  if (!isSelected) stage.setSelection([hit.id]);
  const { scene, selection } = stage.view;
  const nodes = getOutermostNodes(
    [...selection].flatMap((id) => (isSyntheticId(id) ? [] : (scene.nodes.get(id) ?? []))),
  );
  const createEdit = ({ point }: PointerSample) =>
    createMoveEdit(nodes, { x: Math.round(point.x - start.point.x), y: Math.round(point.y - start.point.y) });
  const drag: Drag = {
    move: (pointer) => context.setPreview(drag, createEdit(pointer)),
    cancel: () => context.setPreview(drag),
    finish: (pointer) =>
      void context.saveChange(createChange(createEdit(pointer), scene)).then(() => context.setPreview(drag)),
  };
  return drag;
}

export async function startTextEditing(context: EditingContext, pointer: PointerSample): Promise<void> {
  const { view } = context.stage;
  const hit = view.hitTest(pointer.point);
  if (hit?.kind !== "card" || hit.node.type !== "text" || isSyntheticId(hit.id)) return;
  // Without an `await` the text box is focused within the gesture, which mobile browsers require for the keyboard.
  const node = hit.node.raw.hasHiddenText ? await context.loadSource(hit.node) : hit.node;
  if (!node) return;
  const draft = new TextDraft(node.id, view.scene);
  // A card that showed all of its text grows with the text.
  const growsWithText = measureCardHeight(node, node.text, view.host.files) <= node.height + GRID_SIZE;
  openTextBox(view, node, context.messages.cardText, async (text) => {
    const height = growsWithText ? measureCardHeight(node, text) : 0;
    const change = draft.createChange(text, height > (view.scene.nodes.get(node.id) ?? node).height ? { height } : {});
    if (!change) return true;
    // A failed call may still have been applied, so the version counts as submitted in either case.
    draft.markSubmitted(text);
    return context.saveChange(change);
  });
}

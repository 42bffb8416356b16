/**
 * Drags the selected nodes. Shift locks one axis, and Alt drags a copy. A single card drops into a slot of a row, column
 * or branch, unless Ctrl or Command is held.
 */

import {
  createChange,
  createMoveEdit,
  findSlot,
  getBoundingRect,
  getCenter,
  getIds,
  getOutermostNodes,
  inflateRect,
  intersects,
  isEmptyEdit,
  isGroup,
  isSyntheticId,
  translateRect,
  type Axis,
  type CanvasNode,
  type Edit,
  type Point,
  type Rect,
  type Slot,
} from "../../model";
import type { Drag, PointerSample } from "../../render";
import { getSelectedFragment, prepareCopy, submitAndSelect } from "../actions/elements";
import { previewLayout } from "../layout-preview";
import { isSubscribed, localScene, submitChange, submitEdit } from "../session";
import { baseScene, selectedNodes, selection, slotRect, snapGuides, view } from "../state";
import { createPreviewDrag } from "./preview-drag";
import { getSnapLines, Snapper } from "./snap";

/** Tracks the slot under a dragged card, and the daemon's layout for it. */
class SlotTracker {
  #slot?: Slot;
  #layout?: Edit;

  /** `onLayout` is called when the layout for the current slot has arrived. */
  constructor(
    readonly card: CanvasNode,
    readonly onLayout: () => void,
  ) {}

  get layout(): Edit | undefined {
    return this.#layout;
  }

  get edit(): Edit | undefined {
    return this.#slot && { update_nodes: [{ id: this.card.id, ...this.#slot }] };
  }

  /** Without `center`, the card is in no slot. */
  update(center: Point | undefined): void {
    const slot = center && findSlot(baseScene.peek(), this.card, center);
    if (JSON.stringify(slot) === JSON.stringify(this.#slot)) return;
    this.#slot = slot;
    if (!slot) this.#layout = slotRect.value = undefined;
    else void this.#loadLayout(slot);
  }

  async #loadLayout(slot: Slot): Promise<void> {
    const layout = await previewLayout(this.edit!);
    if (slot !== this.#slot) return;
    this.#layout = layout;
    slotRect.value = layout && baseScene.peek().applyEdit(layout).nodes.get(this.card.id);
    this.onLayout();
  }
}

/** Returns the ids of the moved cards if one of them would otherwise lie under a card that did not move. */
function getCoveredCardIds(edit: Edit, movingIds: ReadonlySet<string>): string[] | undefined {
  const { cards } = baseScene.peek().applyEdit(edit);
  const bounds = getBoundingRect(cards.filter(({ id }) => movingIds.has(id)));
  const movedRects: Rect[] = [];
  const isCovered = cards.some((card) => {
    if (!movingIds.has(card.id))
      return bounds && intersects(bounds, card) && movedRects.some((rect) => intersects(rect, card));
    movedRects.push(inflateRect(card, -1));
    return false;
  });
  return isCovered ? getIds(cards).filter((id) => movingIds.has(id) && !isSyntheticId(id)) : undefined;
}

export function startMoveDrag(start: PointerSample): Drag | undefined {
  const nodes = getOutermostNodes(selectedNodes.peek());
  const bounds = getBoundingRect(nodes);
  if (!bounds) return undefined;
  const createCopyEdit = start.event.altKey ? prepareCopy(getSelectedFragment()) : undefined;
  const movingIds = new Set(createCopyEdit ? [] : getIds(baseScene.peek().getNodesWithMembers(selection.peek())));
  let lastPointer = start;
  const isSingleCard = !createCopyEdit && nodes.length === 1 && !isGroup(nodes[0]!);
  const slotTracker = isSingleCard ? new SlotTracker(nodes[0]!, () => drag.move(lastPointer)) : undefined;

  const createEdit = (pointer: PointerSample): Edit => {
    lastPointer = pointer;
    const { shiftKey, ctrlKey, metaKey } = pointer.event;
    const delta = { x: pointer.point.x - start.point.x, y: pointer.point.y - start.point.y };
    slotTracker?.update(
      ctrlKey || metaKey || !isSubscribed.peek() ? undefined : getCenter(translateRect(bounds, delta)),
    );
    if (slotTracker?.edit) {
      const { update_nodes = [], update_edges } = slotTracker.layout ?? {};
      const { x, y } = translateRect(bounds, delta);
      snapGuides.value = [];
      return { update_nodes: [...update_nodes, { id: slotTracker.card.id, x, y }], update_edges };
    }
    const lockedAxis = shiftKey && (Math.abs(delta.x) < Math.abs(delta.y) ? "x" : "y");
    const snapper = new Snapper(movingIds, pointer);
    const getOffset = (axis: Axis) =>
      axis === lockedAxis
        ? 0
        : Math.round(delta[axis] + snapper.getCorrection(axis, getSnapLines(translateRect(bounds, delta), axis)));
    const offset = { x: getOffset("x"), y: getOffset("y") };
    snapper.showGuides(translateRect(bounds, offset));
    return createCopyEdit ? createCopyEdit(offset) : createMoveEdit(nodes, offset);
  };

  const commit = (edit: Edit) => {
    if (createCopyEdit) submitAndSelect(edit);
    else if (slotTracker?.edit)
      submitChange({
        ...createChange(slotTracker.edit, localScene.peek()),
        predictedLayout: slotTracker.layout ?? edit,
      });
    else if (!isEmptyEdit(edit)) submitEdit({ ...edit, front_node_ids: getCoveredCardIds(edit, movingIds) });
  };

  const drag = createPreviewDrag(createEdit, commit);
  const cleanUp = () => {
    slotTracker?.update(undefined);
    view.raisedIds = new Set();
  };
  view.raisedIds = movingIds;
  return {
    move: (pointer) => drag.move(pointer),
    finish(pointer) {
      drag.finish(pointer);
      cleanUp();
    },
    cancel() {
      drag.cancel();
      cleanUp();
    },
  };
}

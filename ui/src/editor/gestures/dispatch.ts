/** Maps taps and drags on the canvas to actions. */

import { batch } from "@preact/signals";
import { containsPoint, type Point } from "../../model";
import { PointerInput, type Drag, type PointerSample } from "../../render";
import { createTextNode, startNewNode } from "../actions/create";
import { activateElement, fitCardsToText } from "../actions/elements";
import type { AddCommand } from "../commands";
import { openContextMenu } from "../context-menu";
import { isNarrowWindow, showsSidebar } from "../preferences";
import { showSlide } from "../presentation";
import {
  canEdit,
  focusStage,
  hoveredNodeId,
  isDragging,
  pointerPosition,
  presentation,
  selection,
  setSelection,
  view,
} from "../state";
import { finishTyping } from "../typing/typing";
import { startConnectDrag, startReconnectDrag } from "./connect";
import { startMarqueeDrag } from "./marquee";
import { startMoveDrag } from "./move";
import { createPreviewDrag } from "./preview-drag";
import { startResizeDrag } from "./resize";
import { findPointerTarget, getCursor } from "./target";

function createDrag(start: PointerSample): Drag | undefined {
  const target = findPointerTarget(start);
  if (!canEdit.peek()) return undefined;
  if (!target || (target.kind === "group" && !selection.peek().has(target.id))) {
    return start.event.pointerType === "touch" ? undefined : startMarqueeDrag(start);
  }
  if (target.kind === "connector") return startConnectDrag(start, target.node, target.side);
  if (target.kind === "edge") return startReconnectDrag(start, target.routedEdge);
  if (!selection.peek().has(target.id)) {
    setSelection([...(start.event.shiftKey && target.kind !== "border" ? selection.peek() : []), target.id]);
  }
  return target.kind === "border" ? startResizeDrag(start, target.node, target.handle) : startMoveDrag(start);
}

/** Keeps `isDragging` true for the duration of `drag`. */
function trackDrag(drag: Drag): Drag {
  const endDrag = (end: () => void) =>
    batch(() => {
      isDragging.value = false;
      end();
    });
  return {
    move(pointer) {
      isDragging.value = true;
      drag.move(pointer);
    },
    finish: (pointer) => endDrag(() => drag.finish(pointer)),
    cancel: () => endDrag(() => drag.cancel()),
  };
}

function handleTap(pointer: PointerSample): void {
  const slide = presentation.peek();
  if (slide) return showSlide(slide.index + (pointer.screen.x < view.camera.width / 4 ? -1 : 1));
  const target = findPointerTarget(pointer);
  const { shiftKey, ctrlKey, metaKey } = pointer.event;
  const ids = new Set(shiftKey || ctrlKey || metaKey ? selection.peek() : []);
  if (target && !ids.delete(target.id)) ids.add(target.id);
  setSelection(ids);
}

function handleDoubleTap(pointer: PointerSample): void {
  const target = findPointerTarget(pointer);
  if (pointer.event.shiftKey || presentation.peek()) return handleTap(pointer);
  if (!target || target.kind === "group") startNewNode(createTextNode(pointer.point));
  else if (target.kind === "border" && target.handle.y > 0 && target.node.type === "text")
    fitCardsToText([target.node]);
  else activateElement(target.id, { x: pointer.event.clientX, y: pointer.event.clientY });
}

function handleHover(pointer: PointerSample | undefined): void {
  const target = pointer && findPointerTarget(pointer);
  pointerPosition.value = pointer?.screen;
  hoveredNodeId.value = target && target.kind !== "edge" && target.kind !== "group" ? target.id : undefined;
  view.element.style.cursor = getCursor(target);
}

const input = new PointerInput(view, {
  onPress() {
    finishTyping();
    focusStage();
    if (isNarrowWindow.peek()) showsSidebar.value = false;
  },
  startDrag(start) {
    const drag = createDrag(start);
    hoveredNodeId.value = undefined;
    return drag && trackDrag(drag);
  },
  onTap: handleTap,
  onDoubleTap: handleDoubleTap,
  onHover: handleHover,
  onMenu(pointer) {
    if (presentation.peek()) return;
    const target = findPointerTarget(pointer);
    if (!target || !selection.peek().has(target.id)) setSelection(target ? [target.id] : []);
    openContextMenu(pointer, !target || target.kind === "group");
  },
});

/** Lets the user drag the toolbar button of `command` to the position for its node. */
export function startToolbarDrag(event: PointerEvent, command: AddCommand): void {
  let lastPoint: Point | undefined;
  const drag = createPreviewDrag(
    ({ point }) => ({ add_nodes: [{ ...command.createNode((lastPoint = point)), id: "drag-preview" }] }),
    () =>
      lastPoint && containsPoint(view.camera.visibleRect, lastPoint) && command.addNode(command.createNode(lastPoint)),
  );
  input.adoptDrag(event, trackDrag(drag));
}

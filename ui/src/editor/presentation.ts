/** Presents the top-level groups of the open canvas full screen, in the order of the slide export. */

import { computed, effect } from "@preact/signals";
import { t } from "../i18n/editor";
import { clamp, getCenter, getOccupiedRect, type Rect } from "../model";
import { MAX_ZOOM, type Camera } from "../render";
import { submitTask } from "./session";
import { baseScene, focusStage, presentation, selection, setSelection, view } from "./state";
import { showToast } from "./toasts";
import { finishTyping } from "./typing/typing";

const SLIDE_MARGIN = 48;

/** The camera to return to. */
let editingCamera: Camera | undefined;

function getSlideRect(): Rect | undefined {
  const current = presentation.value;
  const group = current && baseScene.value.nodes.get(current.groupIds[current.index]!);
  return group && getOccupiedRect([group]);
}

function getSlideCamera(rect: Rect): Camera {
  const { width, height } = view.camera;
  const margin = Math.min(SLIDE_MARGIN, width / 20);
  const zoom = Math.min((width - 2 * margin) / rect.width, (height - 2 * margin) / rect.height, MAX_ZOOM);
  return view.camera.centerOn(getCenter(rect), zoom);
}

/** Starts at the selected group, or at the first. */
export function startPresentation(): void {
  finishTyping();
  submitTask(async (call, filename) => {
    const { group_ids: groupIds } = await call("get_slide_order", { filename });
    if (!groupIds.length) return showToast(t("Each top-level group is a slide. Add a group to present."));
    editingCamera = view.camera;
    const index = Math.max(
      groupIds.findIndex((id) => selection.peek().has(id)),
      0,
    );
    setSelection([]);
    presentation.value = { groupIds, index };
    focusStage();
    // Without permission for full screen, the presentation fills the window.
    document.documentElement.requestFullscreen?.().catch(() => undefined);
  });
}

export function stopPresentation(): void {
  presentation.value = undefined;
}

export function showSlide(index: number): void {
  const { groupIds } = presentation.peek()!;
  presentation.value = { groupIds, index: clamp(index, 0, groupIds.length - 1) };
}

/** Handles every key during a presentation, so that no editing shortcut applies. */
export function handlePresentationKey(event: KeyboardEvent): void {
  const { index } = presentation.peek()!;
  const isOnButton = (event.target as Element).closest("button") !== null;
  if (event.key === "Escape") stopPresentation();
  else if (/^(ArrowRight|ArrowDown|PageDown)$/.test(event.key) || (!isOnButton && /^( |Enter)$/.test(event.key)))
    showSlide(index + 1);
  else if (/^(ArrowLeft|ArrowUp|PageUp|Backspace)$/.test(event.key)) showSlide(index - 1);
  else if (event.key === "Home" || event.key === "End") showSlide(event.key === "Home" ? 0 : Infinity);
  else return;
  event.preventDefault();
}

/** The rectangle of the current slide with its label, in canvas coordinates. */
export const slideRect = computed(getSlideRect);

export function bindPresentation(): void {
  effect(() => {
    if (slideRect.value) return view.animateTo(getSlideCamera(slideRect.value));
    if (presentation.value || !editingCamera) return;
    view.camera = view.camera.centerOn(getCenter(editingCamera.visibleRect), editingCamera.zoom);
    editingCamera = undefined;
    if (document.fullscreenElement) void document.exitFullscreen();
  });
  new ResizeObserver(() => slideRect.peek() && (view.camera = getSlideCamera(slideRect.peek()!))).observe(view.element);
  document.addEventListener("fullscreenchange", () => document.fullscreenElement || stopPresentation());
}

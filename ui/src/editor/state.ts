/** The state of the canvas area: the view, the selection, and the edits that a gesture has not committed yet. */

import { computed, signal } from "@preact/signals";
import {
  clamp,
  containsRect,
  DIMENSIONS,
  getCenter,
  inflateRect,
  type Axis,
  type Edit,
  type ElementDiff,
  type Point,
  type Rect,
  type Scene,
  type SceneDiff,
  type Snapshot,
} from "../model";
import { CanvasView, createElement } from "../render";
import { call, localScene, snapshot } from "./session";
import { vault } from "./vault";

export const view = new CanvasView(createElement("div", "stage"), {
  files: vault,
  openUrl: (url) => open(url, "_blank", "noopener,noreferrer"),
  routeEdges: async (content) => (await call("route_edges", { content })).routes,
});

/** The camera of the last frame. */
export const currentCamera = signal(view.camera);

/** A comparison of two revisions that is displayed instead of the open canvas. */
export interface Review {
  before: Snapshot;
  after: Snapshot;
  /** Set if the comparison is of the single revision `after`. */
  author?: string;
  diff: SceneDiff;
  /** The diffs of the nodes in reading order, then those of the edges. */
  items: readonly ElementDiff[];
  /** The scene of `after` with the removed elements of `before`. */
  scene: Scene;
}

export const review = signal<Review>();
/** The ids of the groups being presented and the index of the current one. */
export const presentation = signal<{ groupIds: readonly string[]; index: number }>();

/** The uncommitted effect of typing: a new card, or the growth of the card being edited. */
export const typingPreview = signal<readonly Edit[]>([]);
/** The uncommitted effect of a drag or a held arrow key. */
export const dragPreview = signal<Edit>();

/** The displayed scene without `dragPreview`, which changes in every frame. */
export const baseScene = computed(
  () => review.value?.scene ?? typingPreview.value.reduce((scene, edit) => scene.applyEdit(edit), localScene.value),
);
export const displayedScene = computed(() =>
  dragPreview.value ? baseScene.value.applyEdit(dragPreview.value) : baseScene.value,
);

export const canEdit = computed(() => snapshot.value !== undefined && !review.value && !presentation.value);

const requestedSelection = signal<readonly string[]>([]);
/** The ids of the selected nodes and edges that exist, in the order of selection. */
export const selection = computed<ReadonlySet<string>>(() => {
  const scene = baseScene.value;
  return new Set(requestedSelection.value.filter((id) => scene.has(id)));
});
export const selectedNodes = computed(() => [...selection.value].flatMap((id) => baseScene.value.nodes.get(id) ?? []));
export const selectedEdges = computed(() => [...selection.value].flatMap((id) => baseScene.value.edges.get(id) ?? []));

export function setSelection(ids: Iterable<string>): void {
  requestedSelection.value = [...ids];
}

export type Guide = [from: Point, to: Point];

export const isDragging = signal(false);
export const hoveredNodeId = signal<string>();
/** The pointer's position on screen while it is over the canvas. */
export const pointerPosition = signal<Point>();
export const snapGuides = signal<readonly Guide[]>([]);
/** The rectangle in which a dragged card will land. */
export const slotRect = signal<Rect>();
export const marqueeRect = signal<Rect>();
/** The id of the element whose text is being edited. */
export const typingElementId = signal<string>();

export const showsHistory = signal(false);

export function focusStage(): void {
  view.element.focus({ preventScroll: true });
}

/** Returns the canvas point under the pointer, or the centre of the view if the pointer is elsewhere. */
export function getInsertionPoint(): Point {
  const position = pointerPosition.peek();
  return position ? view.camera.toCanvas(position) : getCenter(view.camera.visibleRect);
}

/** Pans, and zooms out if necessary, just enough to show `rect` clear of the toolbars. */
export function revealRect(rect: Rect | undefined): void {
  const camera = view.targetCamera;
  if (!rect || containsRect(camera.visibleRect, rect)) return;
  const fitted = view.fitRect(inflateRect(rect, 24));
  if (fitted.zoom < camera.zoom && fitted.zoom < 1) return view.animateTo(fitted);
  const screenRect = camera.rectToScreen(rect);
  const getShift = (axis: Axis) => {
    const [start, length, limit] = [screenRect[axis], screenRect[DIMENSIONS[axis]], camera[DIMENSIONS[axis]]];
    const margin = Math.min(2 * view.margin, (limit - length) / 2);
    return start < 0 || start + length > limit ? clamp(start, margin, limit - length - margin) - start : 0;
  };
  view.animateTo(camera.panBy(getShift("x"), getShift("y")));
}

export function revealElements(ids: Iterable<string>): void {
  revealRect(displayedScene.peek().getBounds(ids));
}

/** Converts mouse, trackpad and touch events to pans, zooms, taps and drags. `InputHandlers` interprets the last two. */

import { clamp, createRectFromCorners, getCenter, getDistance, type Point } from "../model";
import type { CanvasView } from "./view";

export interface PointerSample {
  /** The position relative to the view's top left corner. */
  readonly screen: Point;
  /** The position in canvas coordinates. */
  readonly point: Point;
  readonly event: PointerEvent;
}

/** A drag in progress. It ends with exactly one call of `finish` or `cancel`. */
export interface Drag {
  move(to: PointerSample): void;
  finish(pointer: PointerSample): void;
  cancel(): void;
}

export interface InputHandlers {
  /** Called when the primary button or one finger starts to move. Returning undefined pans the view. */
  startDrag?(start: PointerSample): Drag | undefined;
  onPress?(pointer: PointerSample): void;
  onTap?(pointer: PointerSample): void;
  /** Called instead of the second `onTap`. */
  onDoubleTap?(pointer: PointerSample): void;
  onHover?(pointer: PointerSample | undefined): void;
  /** Called for a right click or a long press. */
  onMenu?(pointer: PointerSample): void;
  /** Whether the surrounding page should handle `event`. */
  ignoresWheel?(event: WheelEvent): boolean;
}

const DOUBLE_TAP_TIMEOUT_MS = 450;
const LONG_PRESS_DELAY_MS = 550;
/** A drag within this many pixels of the view's border pans the view. */
const AUTO_SCROLL_MARGIN = 24;

/** Pointer events inside elements with this attribute are ignored. */
const OWN_INPUT_SELECTOR = "[data-own-input]";

interface Press {
  start: PointerSample;
  last: PointerEvent;
  state: "pressed" | "panning" | "dragging" | "consumed";
  drag?: Drag;
  longPressTimer?: ReturnType<typeof setTimeout>;
}

export class PointerInput {
  readonly #presses = new Map<number, Press>();
  #lastTap?: PointerSample;
  #isSpaceDown = false;
  #suppressesClick = false;

  constructor(
    readonly view: CanvasView,
    readonly handlers: InputHandlers = {},
  ) {
    const { element } = view;
    const hasOwnInput = (event: Event) => (event.target as Element).closest(OWN_INPUT_SELECTOR) !== null;
    element.addEventListener("wheel", (event) => this.#handleWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => !hasOwnInput(event) && this.#handlePointerDown(event));
    element.addEventListener("pointermove", (event) => {
      if (!this.#presses.size) handlers.onHover?.(hasOwnInput(event) ? undefined : this.samplePointer(event));
    });
    element.addEventListener("pointerleave", () => !this.#presses.size && handlers.onHover?.(undefined));
    element.addEventListener(
      "contextmenu",
      (event) => handlers.onMenu && !hasOwnInput(event) && event.preventDefault(),
    );
    element.addEventListener("dragstart", (event) => !hasOwnInput(event) && event.preventDefault());
    // Focusing a card would scroll the view element and offset it from the camera.
    element.addEventListener("scroll", () => element.scrollTo(0, 0));
    element.addEventListener("click", (event) => this.#handleClick(event), { capture: true });
    addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    addEventListener("pointerup", (event) => this.#handlePointerUp(event));
    addEventListener("pointercancel", () => this.cancel());
    addEventListener("keydown", (event) => this.#handleKey(event), { capture: true });
    addEventListener("keyup", (event) => this.#handleKey(event));
    addEventListener("blur", () => {
      this.#setSpaceDown(false);
      this.cancel();
    });
  }

  samplePointer(event: PointerEvent): PointerSample {
    const screen = this.#toScreenPoint(event);
    return { screen, point: this.view.camera.toCanvas(screen), event };
  }

  get isDragging(): boolean {
    return [...this.#presses.values()].some((press) => press.drag);
  }

  /** Tracks a press that began outside the view, such as on a toolbar, and starts `drag` when it moves. */
  adoptDrag(event: PointerEvent, drag: Drag): void {
    this.#presses.set(event.pointerId, { start: this.samplePointer(event), last: event, state: "pressed", drag });
  }

  /** Cancels all gestures in progress. */
  cancel(): void {
    for (const press of this.#presses.values()) this.#abortPress(press);
    this.#presses.clear();
    this.view.element.classList.remove("panning");
  }

  #abortPress(press: Press): void {
    clearTimeout(press.longPressTimer);
    if (press.state === "dragging") press.drag?.cancel();
    press.drag = undefined;
    press.state = "consumed";
  }

  #toScreenPoint({ clientX, clientY }: MouseEvent): Point {
    const { left, top } = this.view.element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  #setSpaceDown(isDown: boolean): void {
    this.#isSpaceDown = isDown;
    this.view.element.classList.toggle("can-pan", isDown);
  }

  #handleKey(event: KeyboardEvent): void {
    const isDown = event.type === "keydown";
    if (event.key === "Escape" && isDown && this.isDragging) {
      event.stopPropagation();
      this.cancel();
    }
    if (event.code !== "Space") return;
    const isViewTarget = event.target === document.body || event.target === this.view.element;
    if (isViewTarget) event.preventDefault();
    this.#setSpaceDown(isDown && isViewTarget);
  }

  #handleWheel(event: WheelEvent): void {
    const zooms = event.ctrlKey || event.metaKey || this.#isSpaceDown;
    if (this.handlers.ignoresWheel?.(event) || (!zooms && scrollsContent(event))) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 24;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    const { camera } = this.view;
    // A pinch sends many small deltas and a wheel few large ones, so the delta is clamped.
    if (zooms) this.view.camera = camera.zoomBy(Math.exp(-clamp(dy, -22, 22) / 100), this.#toScreenPoint(event));
    else this.view.camera = event.shiftKey && !dx ? camera.panBy(-dy, 0) : camera.panBy(-dx, -dy);
  }

  #handlePointerDown(event: PointerEvent): void {
    if (event.isPrimary) this.cancel();
    const press: Press = { start: this.samplePointer(event), last: event, state: "pressed" };
    this.#presses.set(event.pointerId, press);
    this.#suppressesClick = false;
    if (this.#presses.size > 1) {
      for (const otherPress of this.#presses.values()) {
        this.#abortPress(otherPress);
        otherPress.state = "panning";
      }
    } else if (event.button === 1 || this.#isSpaceDown) {
      event.preventDefault();
      press.state = "panning";
    } else {
      this.handlers.onPress?.(press.start);
      if (event.pointerType !== "touch" || !this.handlers.onMenu) return;
      press.longPressTimer = setTimeout(() => {
        press.state = "consumed";
        this.handlers.onMenu?.(press.start);
      }, LONG_PRESS_DELAY_MS);
    }
  }

  #handlePointerMove(event: PointerEvent): void {
    const press = this.#presses.get(event.pointerId);
    if (!press) return;
    const pointer = this.samplePointer(event);
    if (press.state === "pressed") {
      if (getDistance(pointer.screen, press.start.screen) < (event.pointerType === "touch" ? 8 : 4)) return;
      clearTimeout(press.longPressTimer);
      if (press.start.event.button === 0) press.drag ??= this.handlers.startDrag?.(press.start);
      press.state = press.drag ? "dragging" : "panning";
      // Capturing stops an iframe under the pointer from receiving the events.
      this.view.element.setPointerCapture(event.pointerId);
      if (press.drag) this.#autoScroll(press);
    }
    if (press.state === "panning") this.#pan(press, pointer.screen);
    press.last = event;
    press.drag?.move(pointer);
  }

  #pan(press: Press, to: Point): void {
    const from = this.#toScreenPoint(press.last);
    const other = [...this.#presses.values()].find((otherPress) => otherPress !== press);
    const { camera } = this.view;
    this.view.element.classList.add("panning");
    if (!other) {
      this.view.camera = camera.panBy(to.x - from.x, to.y - from.y);
      return;
    }
    const fixedPoint = this.#toScreenPoint(other.last);
    const zoomFactor = Math.max(getDistance(to, fixedPoint), 1) / Math.max(getDistance(from, fixedPoint), 1);
    this.view.camera = camera
      .panBy((to.x - from.x) / 2, (to.y - from.y) / 2)
      .zoomBy(zoomFactor, getCenter(createRectFromCorners(to, fixedPoint)));
  }

  /** During a drag, pans when the pointer is near the border and calls `move` whenever the camera changes. */
  #autoScroll(press: Press, previousCamera = this.view.camera, hasBeenInside = false): void {
    requestAnimationFrame(() => {
      if (!press.drag) return;
      const { x, y } = this.#toScreenPoint(press.last);
      const getScrollStep = (pointer: number, length: number) =>
        clamp(Math.max(AUTO_SCROLL_MARGIN - pointer, 0) - Math.max(pointer - length + AUTO_SCROLL_MARGIN, 0), -40, 40) /
        2.5;
      const [dx, dy] = [getScrollStep(x, previousCamera.width), getScrollStep(y, previousCamera.height)];
      if ((dx || dy) && hasBeenInside) this.view.camera = this.view.camera.panBy(dx, dy);
      if (this.view.camera !== previousCamera) press.drag.move(this.samplePointer(press.last));
      this.#autoScroll(press, this.view.camera, hasBeenInside || !(dx || dy));
    });
  }

  #handlePointerUp(event: PointerEvent): void {
    const press = this.#presses.get(event.pointerId);
    if (!press) return;
    const { state, drag } = press;
    const pointer = this.samplePointer(event);
    this.#presses.delete(event.pointerId);
    this.view.element.classList.remove("panning");
    this.#suppressesClick = state !== "pressed";
    clearTimeout(press.longPressTimer);
    press.drag = undefined;
    if (state === "dragging") drag?.finish(pointer);
    if (state !== "pressed" || drag) return;
    const isMacMenu = event.ctrlKey && navigator.userAgent.includes("Mac");
    if (event.button === 2 || isMacMenu) this.handlers.onMenu?.(pointer);
    else if (!(event.target as Element).closest("a, button, input")) this.#handleTap(pointer);
  }

  #handleTap(pointer: PointerSample): void {
    const last = this.#lastTap;
    const tolerance = pointer.event.pointerType === "touch" ? 24 : 6;
    const isSecond =
      last &&
      pointer.event.timeStamp - last.event.timeStamp < DOUBLE_TAP_TIMEOUT_MS &&
      getDistance(pointer.screen, last.screen) < tolerance;
    // `detail` is always 0 for pointer events, so double taps are detected here.
    this.#lastTap = isSecond ? undefined : pointer;
    if (isSecond && this.handlers.onDoubleTap) this.handlers.onDoubleTap(pointer);
    else this.handlers.onTap?.(pointer);
  }

  /** Suppresses the click that ends a drag, which would otherwise follow a link. */
  #handleClick(event: MouseEvent): void {
    if (!this.#suppressesClick || (event.target as Element).closest(OWN_INPUT_SELECTOR)) return;
    this.#suppressesClick = false;
    event.preventDefault();
    event.stopPropagation();
  }
}

/** Whether `event` targets scrollable content in a selected card or in an element that has its own input. */
function scrollsContent(event: WheelEvent): boolean {
  const container = (event.target as Element).closest(`.card.selected, ${OWN_INPUT_SELECTOR}`);
  if (!container || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return false;
  for (let ancestor = event.target as Element; container.contains(ancestor); ancestor = ancestor.parentElement!) {
    if (ancestor.scrollHeight > ancestor.clientHeight + 2 && getComputedStyle(ancestor).overflowY === "auto")
      return true;
  }
  return false;
}

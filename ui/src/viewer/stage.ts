/** A view with pan, zoom and selection, and its controls. The inline viewer and the HTML export both use it. */

import { Minus, Plus, Scan, type IconNode } from "lucide";
import type { ViewerMessages } from "../i18n/viewer";
import type { Scene } from "../model";
import {
  CanvasView,
  createElement,
  createIcon,
  PointerInput,
  type InputHandlers,
  type PointerSample,
  type RenderHost,
} from "../render";
import "./font";
import "./stage.css";

const ZOOM_STEP = 1.3;
const PAN_STEP = 60;

export class Stage {
  readonly view: CanvasView;
  onSelect?: (ids: ReadonlySet<string>) => void;

  readonly #title = createElement("div", "title");
  readonly #notice = createElement("div", "notice");
  readonly #toolbar = createElement("div", "toolbar");
  /** The elements that the camera keeps fitted until the user moves it. Without `ids`, the whole scene. */
  #fitTarget?: { ids?: string[] } = {};

  constructor(host: RenderHost, messages: ViewerMessages, handlers: InputHandlers = {}) {
    const surface = Object.assign(createElement("main"), { tabIndex: 0, ariaLabel: messages.canvas });
    this.#notice.role = "status";
    document.body.append(surface, this.#title, this.#notice, this.#toolbar);
    this.view = new CanvasView(surface, host);
    this.view.margin = 28;
    this.addButton(Minus, messages.zoomOut, () => this.#zoomBy(1 / ZOOM_STEP));
    this.addButton(Plus, messages.zoomIn, () => this.#zoomBy(ZOOM_STEP));
    this.addButton(Scan, messages.fit, () => this.#fitScene());
    new PointerInput(this.view, {
      onTap: (pointer) => this.#handleTap(pointer),
      onPress: () => (this.#fitTarget = undefined),
      ...handlers,
    });
    surface.addEventListener("wheel", (event) => event.defaultPrevented && (this.#fitTarget = undefined));
    surface.addEventListener("keydown", (event) => event.target === surface && this.#handleKey(event));
    new ResizeObserver(() => this.#applyFitTarget()).observe(surface);
  }

  set title(text: string) {
    this.#title.textContent = text;
  }

  /** An empty notice is hidden. */
  set notice(text: string) {
    this.#notice.textContent = text;
  }

  setScene(scene: Scene): void {
    this.view.scene = scene;
    this.#applyFitTarget();
  }

  /** Fits the elements with `ids`, unless the user has moved the camera. */
  fitElements(ids: string[]): void {
    this.#fitTarget &&= { ids };
    this.#applyFitTarget();
  }

  setSelection(ids: Iterable<string>): void {
    this.view.selection = new Set(ids);
    this.onSelect?.(this.view.selection);
  }

  addButton(icon: IconNode, label: string, action: () => void): HTMLButtonElement {
    const button = createElement("button");
    setButtonIconAndLabel(button, icon, label);
    button.addEventListener("click", action);
    this.#toolbar.append(button);
    return button;
  }

  #applyFitTarget(): void {
    if (this.#fitTarget) this.view.camera = this.view.getFittedCamera(this.#fitTarget.ids);
  }

  #fitScene(): void {
    this.#fitTarget = {};
    this.view.animateTo(this.view.getFittedCamera());
  }

  #zoomBy(factor: number): void {
    this.#fitTarget = undefined;
    this.view.animateTo(this.view.targetCamera.zoomBy(factor));
  }

  #panBy(dx: number, dy: number): void {
    this.#fitTarget = undefined;
    this.view.animateTo(this.view.targetCamera.panBy(dx * PAN_STEP, dy * PAN_STEP));
  }

  #handleTap({ point, event }: PointerSample): void {
    const id = this.view.hitTest(point)?.id;
    const ids = new Set(event.shiftKey ? this.view.selection : []);
    if (id !== undefined && !ids.delete(id)) ids.add(id);
    this.setSelection(ids);
  }

  #handleKey(event: KeyboardEvent): void {
    const actions: Record<string, () => void> = {
      "+": () => this.#zoomBy(ZOOM_STEP),
      "=": () => this.#zoomBy(ZOOM_STEP),
      "-": () => this.#zoomBy(1 / ZOOM_STEP),
      Digit1: () => this.#fitScene(),
      Escape: () => this.setSelection([]),
      ArrowLeft: () => this.#panBy(1, 0),
      ArrowRight: () => this.#panBy(-1, 0),
      ArrowUp: () => this.#panBy(0, 1),
      ArrowDown: () => this.#panBy(0, -1),
    };
    const action = actions[event.key] ?? actions[event.code];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

export function setButtonIconAndLabel(button: HTMLButtonElement, icon: IconNode, label: string): void {
  button.title = button.ariaLabel = label;
  button.replaceChildren(createIcon(icon));
}

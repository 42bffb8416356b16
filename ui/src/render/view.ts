/** Displays a scene. It never modifies the scene and does not depend on the editor or the connection. */

import { clamp, getCenter, getOccupiedRect, inflateRect, intersects, Scene, type Point, type Rect } from "../model";
import { Camera } from "./camera";
import { applyCardTextTheme, FILE_DEPENDENT_SELECTOR } from "./card-text";
import { CardLayer, type CardDecorator } from "./cards";
import { createElement, toPixels } from "./dom";
import { Highlights } from "./highlights";
import { hitTest, type Hit } from "./hit";
import type { RenderHost } from "./host";
import type { Frame } from "./paint/frame";
import { beginFrame, paintGrid, paintScene } from "./paint/scene";
import { clearTextMetrics } from "./paint/text";
import { RouteLoader } from "./route-loader";
import { LIGHT_THEME, Palette, type Theme } from "./theme";

const ANIMATION_MS = 260;
/** The camera counts as moving for this long after its last change. */
const IDLE_DELAY_MS = 140;

export class CanvasView {
  /** The parent of elements that are positioned in canvas coordinates. */
  readonly canvasLayer = createElement("div", "canvas-layer");
  /** Called at the end of each frame, to paint on top of the scene and to position overlays. */
  readonly frameListeners = new Set<(frame: Frame) => void>();
  /** The margin around fitted content, in screen pixels. */
  margin = 32;
  /** The size in screen pixels of an overlay in the bottom right corner that fitted content must stay clear of. */
  reservedCorner?: { width: number; height: number };

  readonly #canvas = createElement("canvas", "scene-bitmap");
  readonly #cards: CardLayer;
  readonly #highlights = new Highlights(() => this.redraw());
  readonly #backgrounds = new Map<string, HTMLImageElement>();
  readonly #routeLoader?: RouteLoader;
  #scene = Scene.empty;
  #selection: ReadonlySet<string> = new Set();
  #palette = new Palette(LIGHT_THEME);
  #camera: Camera;
  #animation?: { from: Camera; to: Camera; start: number };
  #idleTimer?: ReturnType<typeof setTimeout>;
  #isScheduled = false;

  /** Renders into `element`, whose size must be set by CSS. */
  constructor(
    readonly element: HTMLElement,
    readonly host: RenderHost,
  ) {
    this.#cards = new CardLayer(host);
    this.#routeLoader = host.routeEdges && new RouteLoader(host.routeEdges, () => this.redraw());
    this.canvasLayer.append(this.#cards.element);
    element.classList.add("canvas-view");
    element.prepend(this.#canvas, this.canvasLayer, this.#highlights.element);
    this.#camera = new Camera(0, 0, 1, element.clientWidth, element.clientHeight);
    this.theme = LIGHT_THEME;
    new ResizeObserver(() => this.#resize()).observe(element);
    document.fonts.addEventListener("loadingdone", () => {
      clearTextMetrics();
      this.redraw();
    });
    // Drawing on a 2D context does not trigger font loading.
    void document.fonts.load("16px Inter").catch(() => undefined);
  }

  get scene(): Scene {
    return this.#scene;
  }

  set scene(scene: Scene) {
    this.#scene = scene;
    this.#routeLoader?.update(scene);
    this.redraw();
  }

  /** The ids of the nodes and edges that are drawn as selected. */
  get selection(): ReadonlySet<string> {
    return this.#selection;
  }

  set selection(ids: ReadonlySet<string>) {
    this.#selection = ids;
    this.redraw();
  }

  get palette(): Palette {
    return this.#palette;
  }

  set theme(theme: Theme) {
    this.#palette = new Palette(theme);
    const { scheme, background, text, muted, accent } = theme;
    const variables = { "color-scheme": scheme, background, color: text, "--text-muted": muted, "--accent": accent };
    for (const [name, value] of Object.entries(variables)) this.element.style.setProperty(name, value);
    applyCardTextTheme(this.element, theme);
    this.reset();
  }

  get camera(): Camera {
    return this.#camera;
  }

  set camera(camera: Camera) {
    this.#animation = undefined;
    this.#setCamera(camera);
  }

  /** The camera at the end of the current animation, or the current camera. */
  get targetCamera(): Camera {
    return this.#animation?.to ?? this.#camera;
  }

  animateTo(to: Camera): void {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) this.camera = to;
    else this.#animation = { from: this.#camera, to, start: performance.now() };
    this.redraw();
  }

  /** Returns a camera that fits the elements with `ids`, or the whole scene. */
  getFittedCamera(ids?: Iterable<string>): Camera {
    // `ResizeObserver` does not fire in a background tab.
    this.#resize();
    const bounds = (ids && this.#scene.getBounds(ids)) ?? getOccupiedRect(this.#scene.nodes.values());
    return bounds ? this.fitRect(inflateRect(bounds, 24)) : this.#camera.centerOn({ x: 0, y: 0 }, 1);
  }

  /** Returns a camera that fits `rect` within `margin` and clear of `reservedCorner`. */
  fitRect(rect: Rect): Camera {
    const { width, height } = this.#camera;
    const fitWithin = (availableWidth: number, availableHeight: number) => {
      const { x, y, zoom } = new Camera(0, 0, 1, availableWidth, availableHeight).fitRect(rect, this.margin);
      return new Camera(x, y, zoom, width, height);
    };
    const centered = fitWithin(width, height);
    const corner = this.reservedCorner;
    const cornerRect = corner && { ...corner, x: width - corner.width, y: height - corner.height };
    if (!cornerRect || !intersects(centered.rectToScreen(rect), cornerRect)) return centered;
    const beside = fitWithin(cornerRect.x + this.margin, height);
    const above = fitWithin(width, cornerRect.y + this.margin);
    return beside.zoom > above.zoom ? beside : above;
  }

  /** Outlines the elements with `ids` for a few seconds. Those that exist only in `previousScene` are crossed out. */
  highlight(ids: Iterable<string>, author: string, previousScene?: Scene): void {
    this.#highlights.add(ids, author, previousScene);
  }

  /** Sets the function that is called for each card after its content is rendered, and remounts the cards. */
  set cardDecorator(decorator: CardDecorator | undefined) {
    this.#cards.decorator = decorator;
    this.reset();
  }

  /** Sets the cards that are displayed above all others, whatever their z-order. */
  set raisedIds(ids: ReadonlySet<string>) {
    this.#cards.raisedIds = ids;
    this.redraw();
  }

  getCardElement(id: string): HTMLElement | undefined {
    return this.#cards.getElement(id);
  }

  /** `point` is in canvas coordinates. */
  hitTest(point: Point, tolerance?: number): Hit | undefined {
    return hitTest(this.#scene, point, this.#camera.zoom, tolerance);
  }

  /** Remounts every card, after the canvas, theme or language has changed. */
  reset(): void {
    this.#cards.unmount(() => true);
    this.#highlights.clear();
    this.redraw();
  }

  /** Remounts the cards that show the file at `path`, or all file cards. */
  reloadFile(path?: string): void {
    this.#backgrounds.clear();
    const matchesPath = (file: string) => file !== "" && (path === undefined || file.normalize() === path.normalize());
    this.#cards.unmount((node, card) => matchesPath(node.file) || card.querySelector(FILE_DEPENDENT_SELECTOR) !== null);
    this.redraw();
  }

  redraw(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame(() => {
      if (this.#animation) this.#stepAnimation(this.#animation);
      this.#isScheduled = false;
      this.#draw();
    });
  }

  #resize(): void {
    const { x, y, zoom, width, height, visibleRect } = this.#camera;
    const resized = new Camera(x, y, zoom, this.element.clientWidth, this.element.clientHeight);
    if (width === resized.width && height === resized.height) return;
    this.#camera = resized.centerOn(getCenter(visibleRect));
    if (this.#animation)
      this.#animation = {
        ...this.#animation,
        from: this.#camera,
        to: resized.centerOn(getCenter(this.#animation.to.visibleRect), this.#animation.to.zoom),
      };
    // Draw synchronously; otherwise the old bitmap is stretched for one frame.
    this.#draw();
  }

  #setCamera(camera: Camera): void {
    this.#camera = camera;
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => {
      this.#idleTimer = undefined;
      this.redraw();
    }, IDLE_DELAY_MS);
    this.redraw();
  }

  #stepAnimation({ from, to, start }: { from: Camera; to: Camera; start: number }): void {
    const time = (performance.now() - start) / ANIMATION_MS;
    if (time >= 1) this.camera = to;
    else this.#setCamera(from.interpolate(to, 1 - (1 - time) ** 3));
  }

  #getBackgroundImage(path: string): HTMLImageElement | undefined {
    let image = this.#backgrounds.get(path);
    if (!image) {
      const loading = (image = new Image());
      this.#backgrounds.set(path, loading);
      loading.addEventListener("load", () => this.redraw());
      // If the image fails to load, the group is painted without a background.
      this.host.files?.getImageUrl(path).then(
        (source) => (loading.src = source),
        () => undefined,
      );
    }
    return image.complete && image.naturalWidth ? image : undefined;
  }

  #draw(): void {
    const [scene, camera] = [this.#scene, this.#camera];
    if (!camera.width || !camera.height) return;
    const isMoving = this.#idleTimer !== undefined;
    const origin = camera.toScreen({ x: 0, y: 0 });
    this.canvasLayer.style.transform = `translate(${toPixels(origin.x)}, ${toPixels(origin.y)}) scale(${String(camera.zoom)})`;
    this.canvasLayer.classList.toggle("moving", isMoving);
    // Keep borders at least one screen pixel wide. This restyles every card, so it waits until the camera is idle.
    if (!isMoving)
      this.canvasLayer.style.setProperty("--line-width", toPixels(clamp(Math.ceil(1 / camera.zoom), 2, 12)));
    const hasPendingCards = this.#cards.update(scene, camera, this.#palette, this.#selection, isMoving);

    const frame = beginFrame(this.#canvas, camera, devicePixelRatio, this.#palette, this.#selection);
    paintGrid(frame);
    paintScene(
      frame,
      scene,
      (id) => this.#cards.has(id),
      (path) => this.#getBackgroundImage(path),
    );
    this.#highlights.paint(frame, scene);
    for (const listener of this.frameListeners) listener(frame);
    if (hasPendingCards || this.#animation) this.redraw();
  }
}

/** Renders the visible cards as DOM elements. Cards that are not mounted are painted on the 2D canvas. */

import { getNodeText, inflateRect, intersects, type CanvasNode, type Scene } from "../model";
import type { Camera } from "./camera";
import { followLink } from "./card-text";
import { renderContent, showsOnlyFileName } from "./content";
import { createElement, createSvgElement, toPixels } from "./dom";
import type { RenderHost } from "./host";
import { stripHiddenText } from "./markdown";
import { stripMarkdown } from "./paint/text";
import { getDashPattern, getOutlinePath, getTextBox, isMarker, isVerticallyCentered } from "./shapes";
import type { Palette } from "./theme";

/** Visible card counts at which DOM rendering starts and stops. The hysteresis prevents flicker while zooming. */
const MOUNT_THRESHOLD = 140;
const UNMOUNT_THRESHOLD = 180;
/** The time that one frame may spend mounting cards. */
const MOUNT_BUDGET_MS = { moving: 2, still: 24 };

interface MountedCard {
  node: CanvasNode;
  zIndex: number;
  readonly element: HTMLElement;
  readonly body: HTMLElement;
}

export type CardDecorator = (node: CanvasNode, element: HTMLElement, body: HTMLElement) => void;

const MAX_TITLE_LENGTH = 80;
const CONTENT_FIELDS = ["type", "text", "file", "subpath", "url", "label"] as const;
const FRAME_FIELDS = ["width", "height", "color", "shape", "border", "textAlign"] as const;

export class CardLayer {
  readonly element = createElement("div", "cards");
  decorator?: CardDecorator;
  raisedIds: ReadonlySet<string> = new Set();
  readonly #cards = new Map<string, MountedCard>();
  #isOverThreshold = false;

  constructor(readonly host: RenderHost) {
    this.element.addEventListener("click", (event) => this.#handleClick(event));
  }

  has(id: string): boolean {
    return this.#cards.has(id);
  }

  getElement(id: string): HTMLElement | undefined {
    return this.#cards.get(id)?.element;
  }

  /** Unmounts the cards for which `isStale` is true. The next update mounts them again. */
  unmount(isStale: (node: CanvasNode, element: HTMLElement) => boolean): void {
    for (const [id, card] of this.#cards) {
      if (!isStale(card.node, card.element)) continue;
      card.element.remove();
      this.#cards.delete(id);
    }
  }

  /** Returns whether some visible cards were deferred to a later frame. */
  update(scene: Scene, camera: Camera, palette: Palette, selection: ReadonlySet<string>, isMoving: boolean): boolean {
    const { visibleRect } = camera;
    const retainedRect = inflateRect(visibleRect, 200 / camera.zoom);
    const retainedIndexes = new Map<string, number>();
    let visibleCount = 0;
    scene.cards.forEach((node, index) => {
      if (visibleCount > UNMOUNT_THRESHOLD || !intersects(node, retainedRect)) return;
      retainedIndexes.set(node.id, index);
      if (intersects(node, visibleRect)) visibleCount++;
    });
    this.#isOverThreshold = visibleCount > (this.#isOverThreshold ? MOUNT_THRESHOLD : UNMOUNT_THRESHOLD);
    if (this.#isOverThreshold) retainedIndexes.clear();
    this.unmount((node) => !retainedIndexes.has(node.id));

    const deadline = performance.now() + (isMoving ? MOUNT_BUDGET_MS.moving : MOUNT_BUDGET_MS.still);
    let hasPendingCards = false;
    for (const [id, index] of retainedIndexes) {
      const node = scene.cards[index]!;
      const zIndex = this.raisedIds.has(id) ? index + scene.cards.length : index;
      let card = this.#cards.get(id);
      if (!card && !intersects(node, visibleRect)) continue;
      if (!card && performance.now() > deadline) {
        hasPendingCards = true;
        continue;
      }
      if (!card) this.#cards.set(id, (card = this.#mountCard(node, palette)));
      else if (card.node !== node) this.#updateCard(card, node, card.node, palette);
      if (card.zIndex !== zIndex) card.element.style.zIndex = String((card.zIndex = zIndex));
      card.element.classList.toggle("selected", selection.has(id));
    }
    return hasPendingCards;
  }

  #mountCard(node: CanvasNode, palette: Palette): MountedCard {
    const body = createElement("div", "card-body card-scroll");
    const card = { node, zIndex: -1, element: createElement("div", "card", body), body };
    card.element.dataset.id = node.id;
    card.element.role = "group";
    this.#updateCard(card, node, undefined, palette);
    this.element.append(card.element);
    return card;
  }

  #updateCard(card: MountedCard, node: CanvasNode, previous: CanvasNode | undefined, palette: Palette): void {
    const differs = (field: keyof CanvasNode) => node[field] !== previous?.[field];
    card.node = node;
    card.element.style.left = toPixels(node.x);
    card.element.style.top = toPixels(node.y);
    if (FRAME_FIELDS.some(differs)) updateCardFrame(card, palette);
    const crossesNameHeight = previous !== undefined && showsOnlyFileName(previous) !== showsOnlyFileName(node);
    if (!CONTENT_FIELDS.some(differs) && !crossesNameHeight) return;
    card.element.ariaLabel = getNodeTitle(node);
    card.body.replaceChildren(renderContent(node, this.host, palette));
    this.decorator?.(node, card.element, card.body);
  }

  #handleClick(event: MouseEvent): void {
    if (followLink(event, this.host) || !(event.target instanceof HTMLInputElement)) return;
    const node = this.#cards.get(event.target.closest<HTMLElement>(".card")?.dataset.id ?? "")?.node;
    // The checkbox changes state when the card is rendered with the new text.
    event.preventDefault();
    if (node?.type === "text") this.host.toggleTask?.(node, Number(event.target.dataset.line));
  }
}

/** Returns the first visible line of `node` as plain text. */
export function getNodeTitle(node: CanvasNode): string {
  const lines = stripHiddenText(getNodeText(node).slice(0, 2000)).visibleText.split("\n");
  return [...(lines.map(stripMarkdown).find(Boolean) ?? "")].slice(0, MAX_TITLE_LENGTH).join("");
}

function updateCardFrame({ node, element: { style, dataset }, element, body }: MountedCard, palette: Palette): void {
  const colors = palette.getColors(node.color);
  const outline = getOutlinePath(node);
  const box = getTextBox(node);
  Object.assign(style, { width: toPixels(node.width), height: toPixels(node.height) });
  style.setProperty("--card-border", colors.border);
  style.setProperty("--card-fill", isMarker(node) ? colors.solidFill : colors.fill);
  Object.assign(dataset, { border: node.border, align: node.textAlign || (outline ? "center" : "") });
  Object.assign(body.style, {
    left: toPixels(box.x),
    top: toPixels(box.y),
    width: toPixels(box.width),
    height: toPixels(box.height),
  });
  element.classList.toggle("shaped", outline !== undefined);
  element.classList.toggle("centered", isVerticallyCentered(node));
  element.querySelector(":scope > svg")?.remove();
  if (outline === undefined) return;
  const dashes = getDashPattern(node.border).map((length) => length * 2);
  element.prepend(
    createSvgElement("svg", {}, createSvgElement("path", { d: outline, "stroke-dasharray": dashes.join(" ") })),
  );
}

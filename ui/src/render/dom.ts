/** DOM construction helpers. String children become text nodes and are never parsed as HTML. */

import type { IconNode } from "lucide";

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export function createSvgElement(tag: string, attributes: object, ...children: Node[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export function createIcon(icon: IconNode): SVGElement {
  const parts = icon.map(([tag, attributes]) => createSvgElement(tag, attributes));
  return createSvgElement("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, ...parts);
}

export const toPixels = (length: number) => `${String(length)}px`;

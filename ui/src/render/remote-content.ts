/** Remote images and pages load only after the user approves their URL. */

import { createElement } from "./dom";

/** The URLs that the user has approved, so that a remounted card does not ask again. */
const approvedUrls = new Set<string>();

export function createImage(source: string, alt: string): HTMLImageElement {
  return Object.assign(createElement("img"), { referrerPolicy: "no-referrer", draggable: false, alt, src: source });
}

/** Calls `load` if `url` is approved. Otherwise returns a button that approves it and calls `load`. */
export function loadAfterApproval(url: URL, label: string, load: () => void): HTMLElement[] {
  if (approvedUrls.has(url.href)) {
    queueMicrotask(load);
    return [];
  }
  const button = createElement("button", "load-remote", label);
  button.title = url.href;
  button.addEventListener("click", () => {
    approvedUrls.add(url.href);
    load();
  });
  return [button];
}

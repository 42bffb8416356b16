/** Shows a search result in its card. */

import { clearMatchHighlight, highlightMatches } from "../render";
import { view } from "./state";

/** How long to wait for the card to be mounted and for the daemon to render it. */
const RENDER_TIMEOUT_MS = 5000;
/** Below this zoom, text is too small to read. */
const MIN_READABLE_ZOOM = 0.6;

let observation: AbortController | undefined;

export function clearSearchMatch(): void {
  observation?.abort();
  clearMatchHighlight();
}

/** Highlights `query` in the card `id`, and again whenever the card's content is replaced during loading. */
export function revealSearchMatch(id: string, query: string): void {
  clearSearchMatch();
  let content: Node | undefined;
  const highlight = () => {
    const card = view.element.querySelector<HTMLElement>(`.card[data-id="${CSS.escape(id)}"]`);
    if (!card || content?.isConnected) return;
    const range = highlightMatches(card, query);
    content = range?.startContainer;
    if (!range || view.targetCamera.zoom >= MIN_READABLE_ZOOM) return;
    // The card is too tall to read when fitted, so the camera moves to the match.
    const [match, bounds, node] = [
      range.getBoundingClientRect(),
      card.getBoundingClientRect(),
      view.scene.nodes.get(id)!,
    ];
    const y = node.y + ((match.top - bounds.top) / bounds.height) * node.height;
    view.animateTo(view.targetCamera.centerOn({ x: node.x + node.width / 2, y }, 1));
  };
  const observer = new MutationObserver(highlight);
  observer.observe(view.element, { childList: true, subtree: true });
  observation = new AbortController();
  const signal = AbortSignal.any([observation.signal, AbortSignal.timeout(RENDER_TIMEOUT_MS)]);
  signal.addEventListener("abort", () => observer.disconnect());
  highlight();
}

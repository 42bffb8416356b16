import { DEFAULT_CARD_SIZE, type CanvasNode } from "../model";
import { renderMarkdown } from "./card-text";
import { toPixels } from "./dom";
import type { FileProvider } from "./host";
import { needsDaemon } from "./markdown";
import { GRID_SIZE } from "./paint/scene";
import { getTextBox } from "./shapes";

/**
 * Returns the height at which the text card `node` shows all of `text`, rounded up to the grid. With `files`, the
 * daemon's rendering is measured if it is already known.
 */
export function measureCardHeight(node: CanvasNode, text: string, files?: FileProvider): number {
  const textBox = getTextBox(node);
  const content = renderMarkdown(text, { files, openUrl: () => undefined });
  content.classList.add("measured");
  Object.assign(content.style, {
    position: "fixed",
    visibility: "hidden",
    width: toPixels(textBox.width),
    height: "auto",
  });
  document.body.append(content);
  const height = (content.offsetHeight * node.height) / textBox.height;
  content.remove();
  return Math.max(Math.ceil(height / GRID_SIZE) * GRID_SIZE, DEFAULT_CARD_SIZE.height);
}

/** Like `measureCardHeight`, but first waits for the daemon to render the card's formulas, diagrams and embeds. */
export async function measureRenderedCardHeight(node: CanvasNode, files: FileProvider): Promise<number> {
  if (needsDaemon(node.text)) await Promise.allSettled([files.renderCard({ text: node.text })]);
  return measureCardHeight(node, node.text, files);
}

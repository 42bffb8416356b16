/** The file provider of the inline viewer and the HTML export, which receive each file as a string. */

import { Scene } from "../model";
import type { FileProvider } from "../render";

/** `loadFile` resolves with a `data:` URL for an image, and with JSON for a canvas. */
export function createFileProvider(
  renderCard: FileProvider["renderCard"],
  loadFile: (path: string) => Promise<string>,
): FileProvider {
  return {
    renderCard,
    getImageUrl: loadFile,
    readCanvas: async (path) => Scene.parse(JSON.parse(await loadFile(path)) as object),
  };
}

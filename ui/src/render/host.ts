/** The services that the embedding page provides to the renderer. */

import type { CanvasNode, Scene } from "../model";
import type { EdgeRouter } from "./route-loader";

/** The Markdown of a text card, or the part of a note that a file card shows. */
export type CardSource = { text: string } | { file: string; subpath: string };

/** A link as written. `from` is the vault path of the note that contains it, and is absent for the canvas itself. */
export interface FileLink {
  path: string;
  subpath: string;
  from?: string;
}

/** Access to the daemon's rendering and to files by vault path. The message of a rejection is shown on the card. */
export interface FileProvider {
  /** Returns the card's HTML, synchronously if it is already known. */
  renderCard(source: CardSource): string | Promise<string>;
  /** Returns a URL for an `<img>`. An SVG must be a `data:` URL, whose origin is opaque. */
  getImageUrl(path: string): Promise<string>;
  readCanvas(path: string): Promise<Scene>;
}

export interface RenderHost {
  /** If absent, cards show only the Markdown that the browser renders itself, and files show only their names. */
  files?: FileProvider;
  /** Receives only `http:`, `https:` and `mailto:` URLs. */
  openUrl(url: string): void;
  /** Called for a click on a `[[link]]` or on the name of a file card. */
  openFile?(link: FileLink): void;
  /** Called for a click on the checkbox on the zero-based `line` of `node`. If absent, checkboxes are read-only. */
  toggleTask?(node: CanvasNode, line: number): void;
  /** If absent, `a-star` edges have only the routes that came with the scene. */
  routeEdges?: EdgeRouter;
  /** The labels of the buttons that load remote content. If absent, remote content cannot be loaded. */
  remoteContentLabels?: { loadImage: string; loadPage: string };
}

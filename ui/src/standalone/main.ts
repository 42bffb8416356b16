/** The entry point of the HTML export: one embedded canvas with pan and zoom, and no connection. */

import { detectLanguage } from "../i18n/language";
import { VIEWER_MESSAGES } from "../i18n/viewer";
import { Scene } from "../model";
import type { CardSource, RenderedCard } from "../render";
import { createFileProvider } from "../viewer/files";
import { Stage } from "../viewer/stage";
import { applyTheme, prefersDark } from "../viewer/theme";

interface Embedded {
  nodes: unknown;
  edges: unknown;
  files: [path: string, content: string][];
  cards: [CardSource, RenderedCard][];
}

const embedded = JSON.parse(document.getElementById("canvas")!.textContent) as Embedded;
const contents = new Map(embedded.files);
const cards = new Map(embedded.cards.map(([source, card]) => [JSON.stringify(source), card]));
// A card whose file was not embedded shows its name without an error message.
const reject = (message?: string | null) => Promise.reject(new Error(message ?? ""));
const files = createFileProvider(
  (source) => {
    const card = cards.get(JSON.stringify(source));
    return card?.html ?? reject(card?.error);
  },
  async (path) => contents.get(path) ?? reject(),
);
const messages = VIEWER_MESSAGES[detectLanguage(navigator.language)];
const stage = new Stage({ files, openUrl: (url) => open(url, "_blank", "noreferrer") }, messages);
const scene = Scene.parse(embedded);

applyTheme(stage.view);
prefersDark.addEventListener("change", () => applyTheme(stage.view));
stage.title = document.title;
stage.notice = scene.nodes.size ? "" : messages.empty;
stage.setScene(scene);

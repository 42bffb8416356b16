/** Turns a card's Markdown into DOM nodes. Remote images load only after the user approves their URL. */

import DOMPurify from "dompurify";
import { Image as ImageIcon } from "lucide";
import { createElement, createIcon, toPixels } from "./dom";
import type { FileProvider, RenderHost } from "./host";
import { markdownToHtml, needsDaemon, parseSafeUrl } from "./markdown";
import { paintThumbnail } from "./paint/scene";
import { createImage, loadAfterApproval } from "./remote-content";
import type { Palette, Theme } from "./theme";

/** Matches a single line without Markdown syntax, which skips the parser. */
const PLAIN_LINE = /^\p{L}[^\n\r\\`*_[<&#~=%:$^]*$/u;
/** The height that the daemon reserves for an embed when it sizes a card. */
const RESERVED_EMBED_HEIGHT = 180;
const VERTICAL_INSET = 17;

/** Matches the content of a card that can change when another file does, or when the daemon becomes reachable. */
export const FILE_DEPENDENT_SELECTOR =
  ".card-text :is(img:not(.diagram *), .embed, .embedded-file, .embed-error), .card-text.provisional";

/** Sets the variables of `card-text.css` that depend on the theme. */
export function applyCardTextTheme({ style }: HTMLElement, { scheme, blue, presets }: Theme): void {
  [blue, ...presets].forEach((color, hue) => style.setProperty(`--hue-${String(hue)}`, color));
  for (const name of ["light", "dark"]) style.setProperty(`--${name}-display`, name === scheme ? "block" : "none");
}

export const getErrorMessage = (error: unknown) => (error instanceof Error ? error.message : String(error));

/**
 * Renders the text of a text card. If it uses syntax that only the daemon renders, the element first shows the
 * browser's rendering and is updated when the daemon's arrives. Without `palette`, embedded canvases stay blank.
 */
export function renderMarkdown(text: string, host: RenderHost, palette?: Palette): HTMLElement {
  if (PLAIN_LINE.test(text)) return createElement("div", "card-text", createElement("p", "", text));
  const container = createElement("div", "card-text");
  const show = (html: string, isProvisional = false) => {
    container.classList.toggle("provisional", isProvisional);
    void setCardHtml(container, html, host, palette).then(() => fitEmbeds(container));
  };
  const html = needsDaemon(text) ? host.files?.renderCard({ text }) : undefined;
  if (typeof html === "string") show(html);
  else show(markdownToHtml(text), needsDaemon(text));
  // If the daemon is unreachable, the browser's rendering stays.
  if (typeof html === "object") html.then(show, () => undefined);
  return container;
}

/** Renders the part of the note `file` that `subpath` selects. */
export async function renderNote(
  file: string,
  subpath: string,
  host: RenderHost & { files: FileProvider },
  palette: Palette,
): Promise<HTMLElement> {
  const container = createElement("div", "card-text");
  container.dataset.from = file;
  void setCardHtml(container, await host.files.renderCard({ file, subpath }), host, palette);
  return container;
}

/** Replaces the content of `container` at once. The result resolves when its images have loaded or failed. */
async function setCardHtml(container: HTMLElement, html: string, host: RenderHost, palette?: Palette): Promise<void> {
  const options = { RETURN_DOM_FRAGMENT: true as const, FORBID_ATTR: ["style"], ADD_TAGS: ["use"] };
  container.replaceChildren(DOMPurify.sanitize(html, options) ?? "");
  const select = (selector: string) => [...container.querySelectorAll<HTMLElement>(selector)];
  for (const { style, dataset } of select("[data-color]")) style.color = dataset.color!;
  for (const { style, dataset } of select("[data-descent]"))
    style.verticalAlign = `${String(-Number(dataset.descent))}em`;
  for (const image of select(".diagram img")) {
    image.style.aspectRatio = `${image.getAttribute("width")!} / ${image.getAttribute("height")!}`;
  }
  for (const checkbox of select("input")) checkbox.ariaLabel = checkbox.parentElement!.textContent.trim().slice(0, 200);
  for (const element of select("a, summary")) element.tabIndex = -1;
  for (const element of select("[data-canvas]")) {
    if (host.files && palette) void loadEmbeddedCanvas(element, host.files, palette);
  }
  await Promise.all(select(".embed").map((embed) => loadEmbeddedImage(embed, host)));
}

async function loadEmbeddedCanvas(element: HTMLElement, files: FileProvider, palette: Palette): Promise<void> {
  try {
    const scene = await files.readCanvas(element.dataset.canvas!);
    const preview = createElement("canvas");
    paintThumbnail(preview, scene, palette, element.clientWidth || 400, RESERVED_EMBED_HEIGHT, 2);
    element.replaceChildren(preview);
  } catch (error) {
    element.replaceChildren(createElement("span", "embed-error", getErrorMessage(error)));
  }
}

async function loadEmbeddedImage(embed: HTMLElement, { files, remoteContentLabels }: RenderHost): Promise<void> {
  const { image: source = "", width } = embed.dataset;
  const label = embed.textContent;
  const show = async (url: string) => {
    const image = createImage(url, label);
    if (width) image.style.width = toPixels(Number(width));
    embed.replaceWith(image);
    await image.decode().catch(() => undefined);
  };
  embed.replaceChildren(createIcon(ImageIcon), createElement("span", "", label));
  const remoteUrl = parseSafeUrl(source);
  if (/^data:image\//i.test(source)) await show(source);
  else if (remoteUrl && remoteContentLabels) {
    embed.append(...loadAfterApproval(remoteUrl, remoteContentLabels.loadImage, () => void show(remoteUrl.href)));
  } else if ("resolved" in embed.dataset) {
    await files?.getImageUrl(source).then(show, (error: unknown) => (embed.title = getErrorMessage(error)));
  }
}

/** Limits the height of embeds if that makes an overflowing text fit its card, as the daemon's renderer does. */
function fitEmbeds(container: HTMLElement): void {
  const embeds = container.querySelectorAll(":is(img, .embed-body):not(.embed-body *, .diagram *)");
  const setMaxHeight = (height?: number) =>
    container.style.setProperty("--max-embed-height", height === undefined ? null : toPixels(height));
  setMaxHeight();
  if (embeds.length === 0 || container.scrollHeight <= container.clientHeight + 1) return;
  setMaxHeight(RESERVED_EMBED_HEIGHT);
  container.style.height = "auto";
  const compactHeight = container.offsetHeight;
  container.style.height = "";
  const freeHeight = container.clientHeight - compactHeight;
  setMaxHeight(
    freeHeight < -VERTICAL_INSET ? undefined : RESERVED_EMBED_HEIGHT + Math.max(freeHeight, 0) / embeds.length,
  );
}

/** Opens the link that `event` targets, if any. Returns whether there was one. */
export function followLink(event: MouseEvent, host: RenderHost): boolean {
  const link = (event.target as Element).closest("a");
  if (!link) return false;
  event.preventDefault();
  const url = parseSafeUrl(link.getAttribute("href") ?? "");
  const { note: path, subpath = "" } = link.dataset;
  if (url) host.openUrl(url.href);
  else if (path !== undefined)
    host.openFile?.({ path, subpath, from: link.closest<HTMLElement>("[data-from]")?.dataset.from });
  return true;
}

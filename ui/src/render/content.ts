/** The content of a mounted card, by node type. */

import {
  File as FileIcon,
  FileText,
  Film,
  Globe,
  Image as ImageIcon,
  LayoutDashboard,
  Music,
  type IconNode,
} from "lucide";
import { getFileKind, getNodeText, type CanvasNode, type FileKind } from "../model";
import { getErrorMessage, renderMarkdown, renderNote } from "./card-text";
import { createElement, createIcon } from "./dom";
import type { FileProvider, RenderHost } from "./host";
import { parseSafeUrl } from "./markdown";
import { paintThumbnail } from "./paint/scene";
import { createImage, loadAfterApproval } from "./remote-content";
import type { Palette } from "./theme";

const HEADER_HEIGHT = 36;
/** A lower card shows only the file's name. */
const MIN_CONTENT_HEIGHT = HEADER_HEIGHT + 44;

export const showsOnlyFileName = (node: CanvasNode) => node.type === "file" && node.height < MIN_CONTENT_HEIGHT;

const FILE_ICONS: Record<FileKind, IconNode> = {
  note: FileText,
  canvas: LayoutDashboard,
  image: ImageIcon,
  pdf: FileText,
  audio: Music,
  video: Film,
  other: FileIcon,
};

function createPlaceholder(icon: IconNode, title: Node | string, ...details: (Node | string)[]): HTMLElement {
  return createElement("div", "card-placeholder", createIcon(icon), createElement("strong", "", title), ...details);
}

export function renderContent(node: CanvasNode, host: RenderHost, palette: Palette): HTMLElement {
  if (node.type === "file") return renderFileCard(node, host, palette);
  if (node.type === "link") return renderLinkCard(node, host);
  return renderMarkdown(getNodeText(node), host, palette);
}

function renderLinkCard(node: CanvasNode, { remoteContentLabels }: RenderHost): HTMLElement {
  const url = parseSafeUrl(node.url);
  if (!url) return createPlaceholder(Globe, node.url);
  const createLink = () => Object.assign(createElement("a", "", node.url), { href: url.href, tabIndex: -1 });
  const content = createElement("div", "card-file");
  const showPage = () => {
    const frame = Object.assign(createElement("iframe"), { referrerPolicy: "no-referrer", title: url.host });
    frame.sandbox.add("allow-scripts", "allow-same-origin", "allow-popups");
    frame.src = url.href;
    content.replaceChildren(createElement("header", "", createIcon(Globe), createLink()), frame);
  };
  const canFrame = remoteContentLabels && url.protocol === "https:" && url.origin !== location.origin;
  const button = canFrame ? loadAfterApproval(url, remoteContentLabels.loadPage, showPage) : [];
  const site = url.host.replace(/^www\./, "") || url.pathname;
  content.append(createPlaceholder(Globe, site, createElement("small", "", createLink()), ...button));
  return content;
}

function renderFileCard(node: CanvasNode, host: RenderHost, palette: Palette): HTMLElement {
  const [kind, name] = [getFileKind(node.file), getNodeText(node)];
  const icon = FILE_ICONS[kind];
  const createTitle = () => {
    if (!host.openFile || kind === "other") return createElement("span", "", name);
    const link = createElement("a", "", name);
    Object.assign(link.dataset, { note: `/${node.file}`, subpath: node.subpath });
    return link;
  };
  const content = createElement("div", "card-file", createPlaceholder(icon, createTitle()));
  const { files } = host;
  if (!files || (kind !== "note" && kind !== "canvas" && kind !== "image")) return content;
  renderFileBody(node, kind, { ...host, files }, palette).then(
    (body) => {
      if (kind === "image") content.replaceChildren(body);
      else if (!showsOnlyFileName(node)) {
        content.replaceChildren(createElement("header", "", createIcon(icon), createTitle()), body);
      }
    },
    (error: unknown) =>
      content.replaceChildren(createPlaceholder(icon, name, createElement("small", "", getErrorMessage(error)))),
  );
  return content;
}

async function renderFileBody(
  node: CanvasNode,
  kind: FileKind,
  host: RenderHost & { files: FileProvider },
  palette: Palette,
): Promise<HTMLElement> {
  if (kind === "image") return createImage(await host.files.getImageUrl(node.file), getNodeText(node));
  if (kind === "note")
    return createElement("div", "card-scroll", await renderNote(node.file, node.subpath, host, palette));
  const scene = await host.files.readCanvas(node.file);
  const preview = createElement("canvas");
  const scale = Math.min(2, 1600 / Math.max(node.width, node.height));
  paintThumbnail(preview, scene, palette, node.width, Math.max(node.height - HEADER_HEIGHT, 1), scale);
  return preview;
}

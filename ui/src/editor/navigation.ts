/** Opens canvases and linked files. The URL fragment tracks the open canvas, so reloading and going back work. */

import { effect, signal } from "@preact/signals";
import { formatAuthor, t } from "../i18n/editor";
import {
  getBoundingRect,
  getCenter,
  getChangedIds,
  getDisplayName,
  intersects,
  type Point,
  type Scene,
} from "../model";
import { DisconnectedError, type ResponseOf } from "../protocol/call";
import { dialog } from "./dialogs";
import { getLinkParameters } from "./pairing";
import { isNarrowWindow, showsSidebar } from "./preferences";
import {
  call,
  connection,
  openFilename,
  outbox,
  remoteChangeListeners,
  snapshot,
  subscribeToCanvas,
  workspace,
} from "./session";
import { isDragging, presentation, revealRect, review, setSelection, typingElementId, view } from "./state";
import { CanvasMap } from "./storage";
import type { DaemonEvent } from "./sync/connection";
import { showError, showToast } from "./toasts";
import { finishTyping } from "./typing/typing";
import { toVaultPath, vault } from "./vault";

/** The filenames of the workspace's canvases, once they have been listed. */
export const canvasFilenames = signal<readonly string[]>();
/** An agent's request to show elements, which waits because the user was typing or dragging. */
export const deferredShowRequest = signal<Extract<DaemonEvent, { type: "show" }>>();

const viewports = new CanvasMap<Point & { zoom: number }>("canvasd.viewports", sessionStorage);
const getLastCanvasKey = () => `canvasd.canvas.${workspace.peek()?.id ?? ""}`;
let hasRestoredSession = false;

function saveViewport(): void {
  const [filename, { visibleRect, zoom }] = [snapshot.peek()?.filename, view.targetCamera];
  if (filename) viewports.set(filename, { ...getCenter(visibleRect), zoom });
}

/** If `ids` is given, selects and fits those elements, or fits the whole canvas if it is empty. */
export async function openCanvas(filename: string | undefined, ids?: readonly string[]): Promise<void> {
  const previousFilename = snapshot.peek()?.filename;
  const isOpen = previousFilename !== undefined && filename === previousFilename;
  if (!isOpen && connection.status.peek() !== "online") return showError(new DisconnectedError());
  finishTyping();
  review.value = presentation.value = undefined;
  if (isNarrowWindow.peek() && hasRestoredSession) showsSidebar.value = false;
  if (dialog.peek()?.kind !== "prompt") dialog.value = undefined;
  if (!isOpen) {
    saveViewport();
    if (previousFilename && getLinkParameters().get("canvas") === previousFilename) history.pushState(null, "");
    setSelection([]);
    view.reset();
    if (!(await subscribeToCanvas(filename))) return;
  }
  if (ids) setSelection(ids);
  const fitted = view.getFittedCamera(ids);
  const viewport = ids ? undefined : viewports.get(openFilename.peek());
  if (!isOpen) view.camera = viewport ? fitted.centerOn(viewport, viewport.zoom) : fitted;
  else if (ids) view.animateTo(fitted);
}

/** Highlights another author's change. If it is off screen, offers to show it instead of moving the camera. */
function highlightRemoteChange(before: Scene, after: Scene, author: string): void {
  const name = author === "editor" ? t("Another tab") : formatAuthor(author);
  const ids = getChangedIds(before, after);
  if (review.peek() || presentation.peek() || !ids.length) return;
  view.highlight(ids, name, before);
  const rects = ids.flatMap((id) => after.getBounds([id]) ?? before.getBounds([id]) ?? []);
  if (!rects.length || rects.some((rect) => intersects(rect, view.camera.visibleRect))) return;
  const run = () => {
    revealRect(getBoundingRect(rects));
    view.highlight(ids, name, before);
  };
  showToast(t("{name} changed something off screen.", { name }), "activity", { label: t("Show"), run });
}

async function listCanvases(): Promise<string[]> {
  const filenames: string[] = [];
  for (let offset: number | null | undefined = 0; typeof offset === "number";) {
    const page: ResponseOf<"list_canvases"> = await call("list_canvases", { offset });
    filenames.push(...page.result);
    offset = page.next_offset;
  }
  return (canvasFilenames.value = filenames);
}

/** On the first connection, opens the linked or the last canvas. On a later one, resubscribes to the open canvas. */
async function restoreSessionOnConnect(): Promise<void> {
  const parameters = getLinkParameters();
  const [linkedFilename, linkedIds] = [parameters.get("canvas"), parameters.getAll("id")];
  const listing = listCanvases();
  const opening = (async () => {
    if (hasRestoredSession && snapshot.peek()) return subscribeToCanvas(openFilename.peek());
    if (linkedFilename) return openCanvas(linkedFilename, linkedIds.length ? linkedIds : undefined);
    const filenames = await listing;
    return openCanvas(filenames.find((name) => name === localStorage.getItem(getLastCanvasKey())) ?? filenames[0]);
  })();
  await Promise.all([listing, opening.then(() => outbox.resume())]);
  hasRestoredSession = true;
}

export function acceptShowRequest({ filename, ids, author }: Extract<DaemonEvent, { type: "show" }>): void {
  deferredShowRequest.value = undefined;
  void openCanvas(filename, ids).then(() => view.highlight(ids, formatAuthor(author)));
}

function reloadFile(path?: string): void {
  vault.invalidate(path);
  view.reloadFile(path);
}

function updateCanvasList(removed?: string, added?: string): void {
  const others = (canvasFilenames.peek() ?? []).filter((name) => name !== removed && name !== added);
  canvasFilenames.value = added ? [...others, added] : others;
  for (const name of [removed, added]) if (name) reloadFile(toVaultPath(name));
}

function handleEvent(event: DaemonEvent): void {
  // After a disconnection, the next welcome repeats the request.
  const handleError = (error: unknown) => error instanceof DisconnectedError || showError(error);
  if (event.type === "welcome" || event.type === "relist" || event.type === "file_changed") {
    reloadFile(event.type === "file_changed" ? event.path : undefined);
  }
  if (event.type === "welcome") restoreSessionOnConnect().catch(handleError);
  else if (event.type === "relist") listCanvases().catch(handleError);
  else if (event.type === "moved") updateCanvasList(event.from, event.to);
  else if (event.type === "deleted") updateCanvasList(event.filename);
  else if (event.type === "show") {
    if (typingElementId.peek() || isDragging.peek() || presentation.peek()) deferredShowRequest.value = event;
    else acceptShowRequest(event);
  } else if (event.type === "created") {
    updateCanvasList(undefined, event.filename);
    // The first canvas in an empty workspace opens automatically.
    if (hasRestoredSession && !openFilename.peek()) void openCanvas(event.filename);
  }
}

export function startNavigation(workspaceId: string): void {
  connection.listeners.add(handleEvent);
  remoteChangeListeners.add(highlightRemoteChange);
  effect(() => {
    const filename = openFilename.value;
    document.title = filename ? `${getDisplayName(filename)} · canvasd` : "canvasd";
    if (!filename && !hasRestoredSession) return;
    const parameters = new URLSearchParams({ folder: workspaceId, ...(filename && { canvas: filename }) });
    history.replaceState(null, "", `#${parameters.toString()}`);
    if (filename) localStorage.setItem(getLastCanvasKey(), filename);
  });
  addEventListener("pagehide", saveViewport);
  addEventListener("popstate", () => {
    const parameters = getLinkParameters();
    const ids = parameters.getAll("id");
    if (parameters.has("code") || parameters.get("folder") !== workspaceId) location.reload();
    else void openCanvas(parameters.get("canvas") ?? openFilename.peek(), ids.length ? ids : undefined);
  });
}

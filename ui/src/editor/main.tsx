/** The editor's entry point: pairs the tab, binds the view to the state, and renders the panels. */

import { effect } from "@preact/signals";
import { render } from "preact";
import { language, t } from "../i18n/editor";
import { getDisplayName } from "../model";
import { DARK_THEME, LIGHT_THEME, toggleTask } from "../render";
import { listenToDataTransfers } from "./actions/clipboard";
import logoUrl from "./icon.svg";
import { listenToKeyboard } from "./keyboard";
import { startNavigation } from "./navigation";
import { openFile } from "./open-file";
import { pairTab } from "./pairing";
import { App } from "./panels/App";
import { MINIMAP_AREA } from "./panels/Minimap";
import { colorScheme, isNarrowWindow, showsMinimap } from "./preferences";
import { bindPresentation } from "./presentation";
import { watchActivity } from "./review/activity";
import { startPaintingReviews } from "./review/paint";
import { trackSeenRevisions } from "./review/unseen";
import { connection, openFilename, snapshot, submitEdit } from "./session";
import { watchStaleSaves } from "./stale-saves";
import { baseScene, canEdit, currentCamera, displayedScene, focusStage, selection, view } from "./state";
import "./styles/index.css";
import { startReportingTabState } from "./tab-state";
import { showError } from "./toasts";
import { startPersistingChanges } from "./unsent";
import { vault } from "./vault";

function bindView(): void {
  view.margin = 64;
  view.element.tabIndex = 0;
  view.element.role = "application";
  view.host.openFile = (link) => void openFile(link).catch(showError);
  view.host.toggleTask = ({ id, text }, line) =>
    canEdit.peek() && submitEdit({ update_nodes: [{ id, text: toggleTask(text, line) }] });
  view.frameListeners.add((frame) => (currentCamera.value = frame.camera));
  effect(() => void (view.scene = displayedScene.value));
  effect(() => void (view.selection = selection.value));
  effect(() => void (view.reservedCorner = showsMinimap.value && !isNarrowWindow.value ? MINIMAP_AREA : undefined));
  effect(() => {
    view.theme = colorScheme.value === "dark" ? DARK_THEME : LIGHT_THEME;
    document.documentElement.dataset.scheme = colorScheme.value;
  });
  effect(() => {
    document.documentElement.lang = language.value === "zh" ? "zh-Hans" : "en";
    view.host.remoteContentLabels = { loadImage: t("Load image"), loadPage: t("Load preview") };
    view.reset();
  });
  effect(() => {
    const values = { name: getDisplayName(openFilename.value ?? ""), count: baseScene.value.cards.length };
    view.element.ariaLabel = snapshot.value ? t("Canvas {name}, cards: {count}", values) : t("Canvas");
  });
  startPaintingReviews();
  bindPresentation();
}

async function startSession(): Promise<void> {
  const pairing = await pairTab().catch(() => undefined);
  if (!pairing) {
    connection.status.value = "unpaired";
    addEventListener("hashchange", () => location.reload());
    return;
  }
  vault.token = pairing.token;
  startNavigation(pairing.workspaceId);
  watchStaleSaves();
  trackSeenRevisions();
  watchActivity();
  await startPersistingChanges(pairing.workspaceId);
  connection.connect(pairing.token);
  startReportingTabState();
  listenToKeyboard();
  listenToDataTransfers();
}

document.querySelector<HTMLLinkElement>("link[rel=icon]")!.href = logoUrl;
void startSession();
bindView();
render(<App />, document.body);
focusStage();

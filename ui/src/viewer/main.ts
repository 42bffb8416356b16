/** The inline viewer's entry point: connects to the MCP Apps host and follows its theme, size and display mode. */

import { App, applyHostFonts, applyHostStyleVariables, type McpUiHostContext } from "@modelcontextprotocol/ext-apps";
import { Maximize2, Minimize2 } from "lucide";
import { detectLanguage } from "../i18n/language";
import { toPixels } from "../render";
import { setButtonIconAndLabel } from "./stage";
import { applyTheme, prefersDark } from "./theme";
import { Viewer } from "./viewer";

const INLINE_HEIGHT = 480;

const capabilities = { availableDisplayModes: ["inline" as const, "fullscreen" as const] };
const app = new App({ name: "canvasd-viewer", version: "1" }, capabilities, { autoResize: false });

// The SDK rejects a host context that has an unknown style variable, so this listener applies and removes the
// variables before the SDK's listener receives the message.
type ContextMessage = { result?: { hostContext?: McpUiHostContext }; params?: McpUiHostContext } | null;
addEventListener("message", ({ source, data }: MessageEvent<ContextMessage>) => {
  const styles = source === parent ? (data?.result?.hostContext ?? data?.params)?.styles : undefined;
  if (!styles?.variables) return;
  applyHostStyleVariables(styles.variables);
  delete styles.variables;
});

// The host may send the call as soon as the handshake ends, so the listeners are registered before connecting.
const viewerPromise = Promise.resolve().then(startViewer);
const withViewer =
  <Event>(handle: (viewer: Viewer, event: Event) => unknown) =>
  (event: Event) =>
    void viewerPromise.then((viewer) => handle(viewer, event));
for (const name of ["toolinputpartial", "toolinput"] as const) {
  app.addEventListener(
    name,
    withViewer((viewer, input) => viewer.handleArguments(input.arguments ?? {})),
  );
}
app.addEventListener(
  "toolresult",
  withViewer((viewer, result) => viewer.handleResult(result)),
);
app.addEventListener(
  "toolcancelled",
  withViewer((viewer) => viewer.showFailure(viewer.messages.cancelled)),
);
app.onteardown = async () => {
  await (await viewerPromise).close();
  return {};
};

async function startViewer(): Promise<Viewer> {
  await app.connect();
  const locale = app.getHostContext()?.locale ?? navigator.language;
  document.documentElement.lang = locale;
  const viewer = new Viewer(app, detectLanguage(locale));
  const { stage, messages } = viewer;
  let mode = app.getHostContext()?.displayMode;

  const toggleMode = async () => {
    ({ mode } = await app.requestDisplayMode({ mode: mode === "fullscreen" ? "inline" : "fullscreen" }));
    applyHostContext();
  };
  const modeButton = stage.addButton(Maximize2, messages.fullscreen, () => {
    toggleMode().catch((error: unknown) => viewer.showError(error));
  });

  function applyHostContext(): void {
    const {
      theme,
      styles,
      availableDisplayModes,
      containerDimensions: dimensions,
      safeAreaInsets,
    } = app.getHostContext() ?? {};
    if (styles?.css?.fonts) applyHostFonts(styles.css.fonts);
    applyTheme(stage.view, theme);
    viewer.isFullscreen = mode === "fullscreen";
    for (const side of ["top", "right", "bottom", "left"] as const) {
      document.body.style.setProperty(`--inset-${side}`, toPixels(safeAreaInsets?.[side] ?? 0));
    }
    modeButton.hidden = !availableDisplayModes?.includes("fullscreen");
    if (viewer.isFullscreen) return setButtonIconAndLabel(modeButton, Minimize2, messages.leaveFullscreen);
    setButtonIconAndLabel(modeButton, Maximize2, messages.fullscreen);
    if (!dimensions || !("height" in dimensions))
      void app.sendSizeChanged({ height: Math.min(INLINE_HEIGHT, dimensions?.maxHeight ?? Infinity) });
  }
  app.addEventListener("hostcontextchanged", (change) => {
    mode = change.displayMode ?? mode;
    applyHostContext();
  });
  prefersDark.addEventListener("change", applyHostContext);
  applyHostContext();
  return viewer;
}

/** Shows the canvas of one tool call: a preview while the arguments stream, then the result, then the stored canvas. */

import type { App } from "@modelcontextprotocol/ext-apps";
import { PencilRuler } from "lucide";
import { formatError } from "../i18n/errors";
import type { Language } from "../i18n/language";
import { VIEWER_MESSAGES, type ViewerMessages } from "../i18n/viewer";
import {
  createChange,
  getChangedIds,
  getDisplayName,
  getNodeText,
  isJsonObject,
  isSyntheticId,
  Scene,
  toText,
  type CanvasNode,
  type Change,
  type Edit,
  type JsonObject,
} from "../model";
import { CardRenderer, findSourceTaskLine, toggleTask, type RenderHost } from "../render";
import { startMoveDrag, startTextEditing, type EditingContext } from "./editing";
import { createFileProvider } from "./files";
import { startPolling } from "./poll";
import { createPreviewEdit, parseArray } from "./preview";
import { RemoteCanvas } from "./remote-canvas";
import { getResultFilename, isCreateRequest, parseToolError, parseToolResult, type ToolResult } from "./result";
import { Stage } from "./stage";

/** Limits the tokens that a selection adds to the model's context. */
const MAX_DESCRIBED_ELEMENTS = 50;

export class Viewer implements EditingContext {
  readonly stage: Stage;
  readonly messages: ViewerMessages;
  isFullscreen = false;

  readonly #stopPolling = startPolling(() => this.#refresh());
  readonly #host: RenderHost;
  readonly #editorButton: HTMLButtonElement;
  readonly #previews = new Map<object, Edit>();
  #baseScene = Scene.empty;
  #request: JsonObject = {};
  #phase: "streaming" | "done" | "failed" = "streaming";
  #requestedFilename = "";
  #remote?: RemoteCanvas;
  /** The message of the last refresh's error, or "" if it succeeded. */
  #refreshError = "";

  constructor(
    readonly app: App,
    readonly language: Language,
  ) {
    this.messages = VIEWER_MESSAGES[language];
    this.#host = {
      openUrl: (url) => void app.openLink({ url }).catch(() => (this.stage.notice = url)),
      toggleTask: (node, line) => this.#canEdit && void this.#toggleTask(node, line),
    };
    this.stage = new Stage(this.#host, this.messages, {
      startDrag: (start) => (this.#canEdit ? startMoveDrag(this, start) : undefined),
      onDoubleTap: (pointer) => this.#canEdit && void startTextEditing(this, pointer),
      // In a chat, the wheel without a modifier scrolls the conversation.
      ignoresWheel: (event) => !this.isFullscreen && !event.ctrlKey && !event.metaKey,
    });
    this.stage.onSelect = (ids) => this.#sendSelectionToModel(ids);
    this.#editorButton = this.stage.addButton(PencilRuler, this.messages.openInEditor, () => void this.#openEditor());
    this.#editorButton.hidden = true;
  }

  get #canEdit(): boolean {
    return this.#phase === "done" && this.#remote?.isWritable === true;
  }

  get #filename(): string {
    return this.#remote?.filename ?? this.#requestedFilename;
  }

  handleArguments(request: JsonObject): void {
    this.#request = request;
    if (this.#phase !== "streaming") return;
    this.stage.notice = this.messages.drawing;
    // `filename` is complete once another key follows it. Only an edit has a stored canvas to show before its result.
    const keys = Object.keys(request);
    const isEdit = keys.some((key) => /^(add|update|remove)_/.test(key));
    if (isEdit && !this.#remote && keys.slice(0, -1).includes("filename")) {
      this.#openCanvas(toText(request.filename));
      void this.#refresh();
    }
    this.#render();
  }

  async handleResult(result: ToolResult): Promise<void> {
    if (result.isError) return this.showFailure(parseToolError(result).message);
    const response = parseToolResult(result);
    const canvas = isJsonObject(response.canvas) ? response.canvas : response;
    if ("nodes" in canvas) this.#baseScene = Scene.parse(canvas);
    else if (isCreateRequest(this.#request))
      this.#baseScene = Scene.empty.applyEdit(createPreviewEdit(this.#request, Scene.empty));
    const hasCanvas = "nodes" in canvas || this.#baseScene.nodes.size > 0;
    const isPartial = Number(response.node_count) > this.#baseScene.nodes.size;
    this.#phase = "done";
    this.#openCanvas(getResultFilename(this.#request, result), Number(this.#request.revision) || undefined);
    this.stage.fitElements(parseArray(this.#request.ids).map(toText));
    this.stage.notice = "";
    this.#render();
    if (this.#remote) await this.#refresh();
    else if (!hasCanvas || isPartial) this.stage.notice = hasCanvas ? this.messages.partial : this.messages.notSent;
  }

  showFailure(message: string): void {
    this.#phase = "failed";
    this.stage.notice = message;
    this.#render();
  }

  showError(error: unknown): void {
    this.stage.notice = formatError(error, this.language);
  }

  /** Resolves once the user's edits are saved. */
  async close(): Promise<void> {
    this.#stopPolling();
    for (const textArea of document.querySelectorAll("textarea")) textArea.dispatchEvent(new FocusEvent("blur"));
    await this.#remote?.waitUntilIdle();
  }

  setPreview(key: object, edit?: Edit): void {
    if (edit) this.#previews.set(key, edit);
    else this.#previews.delete(key);
    this.#render();
  }

  async saveChange(change: Change): Promise<boolean> {
    const remote = this.#remote!;
    try {
      this.stage.notice = (await remote.save(change)) ? this.messages.conflict : "";
      return true;
    } catch (error) {
      this.stage.notice = `${this.messages.notSaved} ${formatError(error, this.language)}`;
      return false;
    } finally {
      this.#baseScene = remote.scene;
      this.#render();
    }
  }

  async loadSource(node: CanvasNode): Promise<CanvasNode | undefined> {
    const remote = this.#remote;
    if (!remote || !node.raw.hasHiddenText) return node;
    try {
      await remote.loadSource(node.id);
    } catch (error) {
      this.stage.notice = formatError(error, this.language);
      return undefined;
    }
    this.#baseScene = remote.scene;
    this.#render();
    return remote.scene.nodes.get(node.id);
  }

  async #toggleTask(node: CanvasNode, visibleLine: number): Promise<void> {
    const source = await this.loadSource(node);
    const line =
      source?.text === node.text ? visibleLine : source && findSourceTaskLine(source.text, node.text, visibleLine);
    if (!source || line === undefined) return;
    await this.saveChange(
      createChange({ update_nodes: [{ id: node.id, text: toggleTask(source.text, line) }] }, this.#baseScene),
    );
  }

  #openCanvas(filename: string, pinnedRevision?: number): void {
    this.#requestedFilename = filename;
    if (!filename || !this.app.getHostCapabilities()?.serverTools) return;
    const remote = (this.#remote = new RemoteCanvas(this.app, filename, pinnedRevision));
    this.#editorButton.hidden = false;
    const renderer = new CardRenderer((cards) => remote.renderCards(cards));
    this.#host.files = createFileProvider(
      (source) => renderer.render(source),
      (path) => remote.readFile(path),
    );
    // The cards of a streamed preview were mounted before the canvas was stored.
    this.stage.view.reloadFile();
  }

  /** Fetches the stored canvas, and resolves with whether it changed. */
  async #refresh(): Promise<boolean> {
    const remote = this.#remote;
    if (!remote) return false;
    const knownRevision = remote.revision;
    const error = await remote.refresh().then(
      () => "",
      (error) => formatError(error, this.language),
    );
    if (remote !== this.#remote) return false;
    if (error !== this.#refreshError && this.#phase === "done") this.stage.notice = this.#refreshError = error;
    const [previousScene, { scene }] = [this.#baseScene, remote];
    this.#renderTitle();
    if (remote.revision === knownRevision || scene === previousScene) return false;
    this.#baseScene = scene;
    if (this.#phase === "done") this.stage.notice = scene.nodes.size ? "" : this.messages.empty;
    this.#render();
    const { view } = this.stage;
    if (knownRevision !== undefined)
      view.highlight(getChangedIds(previousScene, scene), this.messages.changed, previousScene);
    const remainingIds = [...view.selection].filter((id) => scene.has(id));
    if (remainingIds.length < view.selection.size) this.stage.setSelection(remainingIds);
    return true;
  }

  #renderTitle(): void {
    const revision = Number(this.#request.revision);
    this.stage.title =
      getDisplayName(this.#filename) + (revision ? ` · ${this.messages.revision} ${String(revision)}` : "");
  }

  #render(): void {
    const streamedEdits = this.#phase === "streaming" ? [createPreviewEdit(this.#request, this.#baseScene)] : [];
    this.stage.setScene(
      [...streamedEdits, ...this.#previews.values()].reduce((scene, edit) => scene.applyEdit(edit), this.#baseScene),
    );
    this.#renderTitle();
  }

  #sendSelectionToModel(selectedIds: ReadonlySet<string>): void {
    if (this.#phase !== "done" || !this.app.getHostCapabilities()?.updateModelContext) return;
    const { scene } = this.stage.view;
    const selection = [...selectedIds].filter((id) => !isSyntheticId(id));
    const describeElement = (id: string) => {
      const node = scene.nodes.get(id);
      const text = [...(node ? getNodeText(node) : (scene.edges.get(id)?.label ?? ""))].slice(0, 80).join("");
      return `\n- ${node ? "node" : "edge"} ${JSON.stringify(id)}: ${JSON.stringify(text)}`;
    };
    const descriptions = selection.slice(0, MAX_DESCRIBED_ELEMENTS).map(describeElement).join("");
    const text = `The user has ${String(selection.length)} selected in the canvas ${JSON.stringify(this.#filename)}.${descriptions}`;
    const context = {
      content: [{ type: "text" as const, text }],
      structuredContent: { filename: this.#filename, selection },
    };
    // The user did not request this update, so a rejection by the host is not shown.
    this.app.updateModelContext(context).catch(() => undefined);
  }

  /** The daemon opens the browser itself, because the URL that it returns contains no pairing code. */
  async #openEditor(): Promise<void> {
    this.#editorButton.disabled = true;
    try {
      const ids = [...this.stage.view.selection].filter((id) => !isSyntheticId(id));
      const { message, url, browser_session_id } = await this.#remote!.callTool("show_canvas", { ids });
      this.stage.notice = message && !browser_session_id ? this.messages.editorNotOpened : "";
      if (!browser_session_id && this.app.getHostCapabilities()?.openLinks)
        await this.app.openLink({ url: toText(url) });
    } catch (error) {
      this.showError(error);
    }
    this.#editorButton.disabled = false;
  }
}

/** A stored canvas, which the viewer fetches, polls and edits through the host's tool calls. */

import type { App } from "@modelcontextprotocol/ext-apps";
import { isEmptyEdit, rebaseChange, Scene, toText, type AvoidingRoute, type Change, type JsonObject } from "../model";
import { catchRpcError, createCall, getRenameTarget, RpcError } from "../protocol/call";
import type { CardSource, RenderedCard } from "../render";
import { parseArray } from "./preview";
import { parseToolError, parseToolResult } from "./result";

/** How often a change is rebased when other writers keep changing the canvas. */
const MAX_SAVE_ATTEMPTS = 5;

export class RemoteCanvas {
  /** Undefined until the first fetch. */
  revision?: number;
  scene = Scene.empty;
  isWritable = false;
  readonly #call = createCall((name, request) => this.callTool(name, request));
  /** The cards that the user has edited. The daemon omits the hidden text of all others. */
  readonly #sourceIds = new Set<string>();
  /** Fetches and saves run one at a time, so that an older response cannot replace a newer one. */
  #queue: Promise<unknown> = Promise.resolve();

  /** With `pinnedRevision`, the canvas stays at that revision and is read-only. */
  constructor(
    private readonly app: App,
    public filename: string,
    readonly pinnedRevision?: number,
  ) {}

  waitUntilIdle(): Promise<unknown> {
    return this.#queue;
  }

  /** Calls a tool on this canvas. If the canvas has been renamed, updates `filename` and calls again. */
  async callTool(name: string, request: object): Promise<JsonObject> {
    const { filename } = this;
    const result = await this.app.callServerTool({ name, arguments: { ...request, filename } });
    if (!result.isError) return parseToolResult(result);
    const error = parseToolError(result);
    const renameTarget = getRenameTarget(error);
    if (renameTarget === undefined || renameTarget === filename) throw error;
    this.filename = renameTarget;
    return this.callTool(name, request);
  }

  refresh(): Promise<void> {
    return this.#enqueue(() => this.#fetchScene());
  }

  /** Saves `change` on top of the latest revision. Resolves with whether it conflicted with another writer's text. */
  save(change: Change): Promise<boolean> {
    return this.#enqueue(async () => {
      for (let attempt = 1; ; attempt++) {
        // A merge with the visible text alone would delete the hidden text.
        await this.#fetchSources(
          change.edit.update_nodes?.flatMap(({ id, text }) => (text === undefined ? [] : id)) ?? [],
        );
        const { edit, hasConflict } = rebaseChange(change, this.scene);
        if (isEmptyEdit(edit)) return hasConflict;
        const { add_nodes, update_nodes } = edit;
        const request = {
          filename: this.filename,
          add_nodes,
          update_nodes,
          expected_revision: this.revision,
          include_canvas: false,
        };
        const result = await catchRpcError(this.#call("save_viewer_edit", request));
        if (result instanceof RpcError) {
          if (result.code !== "REVISION_CONFLICT" || attempt === MAX_SAVE_ATTEMPTS) throw result;
          continue;
        }
        // `revision` is left behind, so that the next fetch brings whatever the daemon's layout changed.
        this.scene = this.scene.applyEdit(edit);
        await this.#fetchScene().catch(() => undefined);
        return hasConflict;
      }
    });
  }

  async readFile(path: string): Promise<string> {
    let content = "";
    for (let offset: unknown = 0; typeof offset === "number";) {
      const page = await this.callTool("view_canvas", { file: path, offset, revision: this.pinnedRevision });
      content += toText(page.content);
      offset = page.next_offset;
    }
    return content;
  }

  async renderCards(cards: CardSource[]): Promise<RenderedCard[]> {
    // The daemon resolves the embeds only of stored text, so a pending save has to finish first.
    await this.waitUntilIdle();
    return parseArray(
      (await this.callTool("view_canvas", { cards, revision: this.pinnedRevision })).cards,
    ) as RenderedCard[];
  }

  /** Makes `scene` hold the whole text of the card `id`, including its comments and front matter. */
  loadSource(id: string): Promise<void> {
    return this.#enqueue(() => this.#fetchSources([id]));
  }

  async #fetchSources(ids: readonly string[]): Promise<void> {
    for (const id of ids) this.#sourceIds.add(id);
    if (ids.some((id) => this.scene.nodes.get(id)?.raw.hasHiddenText)) this.revision = undefined;
    await this.#fetchScene();
  }

  #enqueue<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #fetchScene(): Promise<void> {
    const source_ids = [...this.#sourceIds];
    const firstPage = await this.callTool("view_canvas", {
      source_ids,
      known_revision: this.revision,
      revision: this.pinnedRevision,
    });
    if (firstPage.revision === this.revision) return;
    const pages = [firstPage];
    for (let offset = firstPage.next_offset; typeof offset === "number"; offset = pages.at(-1)?.next_offset) {
      pages.push(await this.callTool("view_canvas", { revision: firstPage.revision, offset, source_ids }));
    }
    const concatenate = (key: string) => pages.flatMap((page) => parseArray(page[key]));
    const { nodes, edges } = Scene.parse({ nodes: concatenate("nodes"), edges: concatenate("edges") });
    this.scene = new Scene(reuseUnchanged(nodes, this.scene.nodes), reuseUnchanged(edges, this.scene.edges));
    this.scene.cacheRoutes((pages.at(-1)?.routes ?? []) as AvoidingRoute[]);
    this.revision = Number(firstPage.revision);
    this.isWritable = firstPage.writable === true && this.pinnedRevision === undefined;
  }
}

/** Returns `fetched` with the object from `previous` for each unchanged element, so the renderer skips that card. */
function reuseUnchanged<T extends { raw: JsonObject }>(
  fetched: ReadonlyMap<string, T>,
  previous: ReadonlyMap<string, T>,
): Map<string, T> {
  const select = (element: T, old?: T) =>
    old && JSON.stringify(old.raw) === JSON.stringify(element.raw) ? old : element;
  return new Map([...fetched].map(([id, element]) => [id, select(element, previous.get(id))]));
}

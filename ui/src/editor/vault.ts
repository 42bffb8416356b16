/** The daemon's rendering of cards, and the files that cards refer to. */

import { describeError, t, translateFileError } from "../i18n/editor";
import { DisconnectedError, RpcError } from "../protocol/call";
import { CardRenderer, type CardSource, type FileProvider } from "../render";
import { call, connection, openFilename, readSnapshot, workspace } from "./session";

const MAX_CACHED_FILE_COUNT = 300;

/** Returns the filename of the canvas at the vault path `path`, if it is in the workspace. */
export function toFilename(path: string): string | undefined {
  const prefix = workspace.peek()?.vault_prefix ?? "";
  return path.startsWith(prefix) ? path.slice(prefix.length) : undefined;
}

export const toVaultPath = (filename: string) => (workspace.peek()?.vault_prefix ?? "") + filename;

class Vault implements FileProvider {
  token = "";
  /** Keyed by vault path in NFC. */
  readonly #imageUrls = new Map<string, Promise<string>>();
  #attachmentPaths?: Promise<string[]>;
  /** Links resolve against the canvas, so the rendered cards belong to one. */
  #renderedFilename?: string;
  readonly #renderer = new CardRenderer(
    async (cards) => (await call("render_cards", { filename: this.#renderedFilename ?? "", cards })).cards,
    translateFileError,
  );

  /** Discards what is cached of the file at `path`, or of all files. */
  invalidate(path?: string): void {
    this.#attachmentPaths = undefined;
    this.#renderer.invalidateFiles();
    for (const key of path === undefined ? [...this.#imageUrls.keys()] : [path.normalize()]) this.#evictImage(key);
  }

  listAttachments(): Promise<string[]> {
    return (this.#attachmentPaths ??= connection
      .request({ type: "files" })
      .then(({ result }) => (result as { files: string[] }).files));
  }

  renderCard(source: CardSource): string | Promise<string> {
    if (this.#renderedFilename !== openFilename.peek()) this.#renderer.invalidateFiles();
    this.#renderedFilename = openFilename.peek();
    return this.#renderer.render(source);
  }

  getImageUrl(path: string): Promise<string> {
    const key = path.normalize();
    let url = this.#imageUrls.get(key);
    if (!url) this.#imageUrls.set(key, (url = this.fetchFile(path).then(createImageUrl)));
    if (this.#imageUrls.size > MAX_CACHED_FILE_COUNT) this.#evictImage(this.#imageUrls.keys().next().value!);
    return url;
  }

  async readCanvas(path: string) {
    const filename = toFilename(path);
    if (filename === undefined) throw new Error(t("Outside the root directory"));
    return (await readSnapshot(filename).catch(rethrowForCard)).scene;
  }

  async fetchFile(path: string): Promise<Blob> {
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch(`/api/file?path=${encodeURIComponent(path)}`, { headers }).catch(() =>
      rethrowForCard(new DisconnectedError()),
    );
    if (response.ok) return response.blob();
    const { error } = (await response.json()) as { error: ConstructorParameters<typeof RpcError>[0] };
    return rethrowForCard(new RpcError(error));
  }

  #evictImage(key: string): void {
    this.#imageUrls.get(key)?.then(
      (url) => URL.revokeObjectURL(url),
      () => undefined,
    );
    this.#imageUrls.delete(key);
  }
}

/** Throws `error` with a message that is short enough for a card. */
function rethrowForCard(error: unknown): never {
  const code = error instanceof RpcError ? error.code : undefined;
  if (code === "NOT_FOUND") throw new Error(t("File not found"));
  if (code === "TOO_LARGE") throw new Error(t("File too large"));
  throw new Error(code === "NOT_SERVED" ? t("Outside the root directory") : describeError(error));
}

/** An SVG gets a `data:` URL, since a `blob:` URL has this page's origin and its scripts would run in a new tab. */
async function createImageUrl(blob: Blob): Promise<string> {
  if (!blob.type.includes("svg")) return URL.createObjectURL(blob);
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  await new Promise((resolve) => (reader.onloadend = resolve));
  return reader.result as string;
}

export const vault = new Vault();

/** Batches and caches the requests for the daemon's rendering of cards. */

import type { CardSource } from "./host";

/** The daemon's answer for one card: its HTML, or the reason why its file cannot be displayed. */
export interface RenderedCard {
  html?: string | null;
  error?: string | null;
}

interface PendingRequest {
  source: CardSource;
  resolve: (card: RenderedCard) => void;
  reject: (error: unknown) => void;
}

const MAX_CACHED_CARD_COUNT = 1000;
const MAX_BATCH_SIZE = 50;

export class CardRenderer {
  readonly #cache = new Map<string, string | Promise<string>>();
  #queue: PendingRequest[] = [];

  /** `sendBatch` may answer only a prefix of `sources`, of at least one card. The others are sent again. */
  constructor(
    private readonly sendBatch: (sources: CardSource[]) => Promise<RenderedCard[]>,
    private readonly translateError: (message: string) => string = (message) => message,
  ) {}

  /** Discards the cached cards that depend on files. */
  invalidateFiles(): void {
    for (const key of this.#cache.keys()) if (dependsOnFiles(JSON.parse(key) as CardSource)) this.#cache.delete(key);
  }

  /** Returns a string if the card is cached, so that a remounted card does not flicker. */
  render(source: CardSource): string | Promise<string> {
    const key = JSON.stringify(source);
    const cached = this.#cache.get(key);
    if (cached !== undefined) return cached;
    const request = new Promise<RenderedCard>((resolve, reject) => {
      if (this.#queue.push({ source, resolve, reject }) === 1) queueMicrotask(() => void this.#flush());
    }).then(({ html, error }) => html ?? Promise.reject(new Error(this.translateError(error ?? ""))));
    request.then(
      (html) => this.#cache.get(key) === request && this.#cache.set(key, html),
      () => this.#cache.get(key) === request && this.#cache.delete(key),
    );
    this.#cache.set(key, request);
    if (this.#cache.size > MAX_CACHED_CARD_COUNT) this.#cache.delete(this.#cache.keys().next().value!);
    return request;
  }

  async #flush(): Promise<void> {
    const requests = this.#queue;
    this.#queue = [];
    try {
      while (requests.length > 0) {
        const cards = await this.sendBatch(requests.slice(0, MAX_BATCH_SIZE).map(({ source }) => source));
        if (cards.length === 0) throw new Error("The daemon rendered no card.");
        for (const card of cards) requests.shift()?.resolve(card);
      }
    } catch (error) {
      for (const { reject } of requests) reject(error);
    }
  }
}

/** Returns whether the HTML of `source` can change when a file of the vault does. */
const dependsOnFiles = (source: CardSource) => "file" in source || /!\[|<img/i.test(source.text);

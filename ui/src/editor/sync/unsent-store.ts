/**
 * Persists unsent changes in IndexedDB as they are made, so that they survive a crash of the tab.
 *
 * Each record names the tab that owns it, and each tab holds a Web Lock for as long as it lives. When that lock is
 * released, another tab of the same workspace takes over the records.
 */

import { signal } from "@preact/signals";
import { createStore, promisifyRequest, values } from "idb-keyval";
import { generateId, hashText } from "../../model";
import type { PendingChange } from "./outbox";

interface UnsentRecord extends Pick<PendingChange, "filename" | "key" | "change"> {
  workspaceId: string;
  ownerId: string;
  /** Increases in the order in which the changes were made. */
  sequence: number;
}

/** The format that earlier releases left in `localStorage`. */
interface LegacyRecord extends Pick<PendingChange, "filename" | "change"> {
  sent?: { key: string };
}

const LOCK_PREFIX = "canvasd.tab.";
const database = createStore("canvasd", "unsent");

export class UnsentStore {
  /** False while the browser refuses to store the changes, for example because the disk is full. */
  readonly isWorking = signal(true);
  readonly #ownerId = generateId();
  readonly #records = new Map<string, UnsentRecord>();
  #lastSequence = 0;
  #lastTransaction = Promise.resolve();

  /** `adopt` must queue the changes and pass them to `save` synchronously. */
  constructor(
    readonly workspaceId: string,
    readonly adopt: (changes: PendingChange[]) => void,
  ) {}

  /** Adopts the changes of the tabs that have closed, and those of the other tabs when they close. */
  async start(): Promise<void> {
    await this.#adoptLegacyRecords();
    // Web Locks need a secure context. Without them every record is adopted; its key still makes it apply once.
    if (!("locks" in navigator)) return this.#adoptRecords();
    await new Promise((resolve) => {
      void navigator.locks.request(LOCK_PREFIX + this.#ownerId, () => new Promise(() => resolve(undefined)));
    });
    const adoptOnClose = (ownerId: string) =>
      navigator.locks.request(LOCK_PREFIX + ownerId, () => this.#adoptRecords(ownerId));
    const channel = new BroadcastChannel(`canvasd.tabs.${this.workspaceId}`);
    channel.onmessage = ({ data }: MessageEvent<string>) => void adoptOnClose(data);
    channel.postMessage(this.#ownerId);

    const heldLocks = ((await navigator.locks.query()).held ?? []).map(({ name = "" }) => name);
    const liveOwnerIds = heldLocks
      .filter((name) => name.startsWith(LOCK_PREFIX))
      .map((name) => name.slice(LOCK_PREFIX.length));
    for (const ownerId of liveOwnerIds) if (ownerId !== this.#ownerId) void adoptOnClose(ownerId);
    for (const ownerId of new Set((await this.#readRecords()).map((record) => record.ownerId))) {
      if (liveOwnerIds.includes(ownerId)) continue;
      await navigator.locks.request(
        LOCK_PREFIX + ownerId,
        { ifAvailable: true },
        (lock) => lock && this.#adoptRecords(ownerId),
      );
    }
  }

  /** Makes `changes` this tab's stored records, writing only those that differ. */
  save(changes: readonly PendingChange[]): void {
    const keys = new Set(changes.map(({ key }) => key));
    const removedKeys = [...this.#records.keys()].filter((key) => !keys.has(key));
    const updatedRecords = changes.flatMap(({ filename, key, change }): UnsentRecord[] => {
      const stored = this.#records.get(key);
      if (stored?.change === change && stored.filename === filename && this.isWorking.peek()) return [];
      const sequence = stored?.sequence ?? (this.#lastSequence = Math.max(this.#lastSequence + 1, Date.now() * 1000));
      return [{ workspaceId: this.workspaceId, ownerId: this.#ownerId, sequence, filename, key, change }];
    });
    if (removedKeys.length + updatedRecords.length === 0) return;
    for (const key of removedKeys) this.#records.delete(key);
    for (const record of updatedRecords) this.#records.set(record.key, record);
    const writeRecords = (store: IDBObjectStore) => {
      for (const key of removedKeys) store.delete(key);
      for (const record of updatedRecords) store.put(record, record.key);
      // An explicit commit completes even if the page unloads before the requests' callbacks run.
      store.transaction.commit();
      return promisifyRequest(store.transaction);
    };
    this.#lastTransaction = database("readwrite", writeRecords).then(
      () => void (this.isWorking.value = true),
      () => void (this.isWorking.value = false),
    );
  }

  async #readRecords(): Promise<UnsentRecord[]> {
    const records = await values<UnsentRecord>(database).catch(() => []);
    return records
      .filter(({ workspaceId }) => workspaceId === this.workspaceId)
      .sort((a, b) => a.sequence - b.sequence);
  }

  async #adoptRecords(ownerId?: string): Promise<void> {
    const records = (await this.#readRecords()).filter((record) => ownerId === undefined || record.ownerId === ownerId);
    if (records.length)
      this.adopt(records.map(({ filename, key, change }) => ({ filename, key, change, isSent: true })));
    await this.#lastTransaction;
  }

  async #adoptLegacyRecords(): Promise<void> {
    const storageKey = `canvasd.unsent.${this.workspaceId}`;
    const json = localStorage.getItem(storageKey);
    if (json === null) return;
    const records = JSON.parse(json) as LegacyRecord[];
    // A derived key applies the change once even if two tabs migrate it at the same time.
    const getKey = (record: LegacyRecord, index: number) => record.sent?.key ?? `unsent-${hashText(json)}-${index}`;
    this.adopt(
      records.map((record, index) => ({
        filename: record.filename,
        change: record.change,
        key: getKey(record, index),
        isSent: true,
      })),
    );
    await this.#lastTransaction;
    if (this.isWorking.peek()) localStorage.removeItem(storageKey);
  }
}

/**
 * The writes that the daemon has not confirmed, sent one at a time and in order.
 *
 * Each write has one idempotency key for its whole life, so resending it after a lost response applies it once. A change
 * that the daemon rejects blocks the later writes to its canvas until it can be saved or the user discards it.
 */

import { signal } from "@preact/signals";
import {
  applyChange,
  isEmptyEdit,
  needsExpectedRevision,
  rebaseChange,
  type Change,
  type Scene,
  type Snapshot,
} from "../../model";
import {
  catchRpcError,
  createCall,
  DisconnectedError,
  getRenameTarget,
  RpcError,
  type Call,
  type WriteResult,
} from "../../protocol/call";
import type { ReplyFrame, RequestFrame } from "./connection";

interface QueueEntry {
  filename: string;
  key: string;
  /** Whether the write may have reached the daemon, from this tab or from an earlier one. */
  isSent?: boolean;
  /** Whether its delta has arrived, so that the saved canvas includes it. */
  isApplied?: boolean;
}

export interface PendingChange extends QueueEntry {
  change: Change;
}

/** A call whose effect only the daemon can compute, such as a layout. It is not persisted in the browser. */
export interface Task {
  /** Called once the earlier writes are confirmed, and again after a lost response. `call` adds the idempotency key. */
  run(call: Call, filename: string): Promise<void>;
  handleError(error: RpcError): void;
}

export type PendingWrite = PendingChange | (QueueEntry & { task: Task });

export interface OutboxHost {
  request(request: RequestFrame): Promise<ReplyFrame>;
  /** Returns the current state of a canvas. A cached copy at `staleRevision` must not be used. */
  getSnapshot(filename: string, staleRevision?: number): Promise<Snapshot>;
  handleSaved(result: WriteResult, hasConflict: boolean): void;
}

/** How often a rejected change is rebased and retried when the canvas has changed in the meantime. */
const MAX_RETRIES = 3;

export const isPendingChange = (write: PendingWrite) => "change" in write;

export class Outbox {
  readonly writes = signal<readonly PendingWrite[]>([]);
  /** The error that blocks the writes to each filename. */
  readonly errors = signal<ReadonlyMap<string, RpcError>>(new Map());
  #activeWrite?: PendingWrite;

  constructor(readonly host: OutboxHost) {}

  /** Ignores writes whose key is already queued. */
  add(...writes: PendingWrite[]): void {
    const queued = this.writes.peek();
    this.writes.value = [...queued, ...writes.filter(({ key }) => !queued.some((other) => other.key === key))];
    void this.#flush();
  }

  /** Returns `scene` with the unsaved changes to `filename` applied. */
  applyTo(filename: string, scene: Scene): Scene {
    return this.writes.value
      .filter(isPendingChange)
      .filter((write) => write.filename === filename && !write.isApplied)
      .reduce((result, write) => applyChange(result, write.change), scene);
  }

  /** Records that the delta for `key` has arrived. Returns whether `key` belongs to a queued write. */
  markApplied(key: string | null): boolean {
    const write = this.writes.peek().find((write) => write.key === key);
    if (write) write.isApplied = true;
    return write !== undefined;
  }

  /** Removes and returns the last change to `filename`, unless it has been sent. */
  removeLastUnsent(filename: string): PendingChange | undefined {
    const last = this.writes.peek().findLast((write) => write.filename === filename);
    if (!last || last.isSent || last === this.#activeWrite || !isPendingChange(last)) return undefined;
    this.#remove(last);
    if (!this.writes.peek().some((write) => write.filename === filename)) this.resume();
    return last;
  }

  discard(filename: string): void {
    this.writes.value = this.writes.peek().filter((write) => write.filename !== filename);
    this.resume();
  }

  rename(from: string, to: string): void {
    for (const write of this.writes.peek()) if (write.filename === from) write.filename = to;
    this.writes.value = [...this.writes.peek()];
    this.resume();
  }

  /** Clears the errors and sends the queued writes. */
  resume(): void {
    if (this.errors.peek().size) this.errors.value = new Map();
    void this.#flush();
  }

  #remove(write: PendingWrite): void {
    if (this.writes.peek().includes(write)) this.writes.value = this.writes.peek().filter((other) => other !== write);
  }

  async #flush(): Promise<void> {
    while (!this.#activeWrite) {
      const write = this.writes.peek().find((write) => !this.errors.peek().has(write.filename));
      if (!write) return;
      this.#activeWrite = write;
      const { filename } = write;
      try {
        if (isPendingChange(write)) await this.#saveChange(write);
        else await write.task.run(this.#createKeyedCall(write), filename);
        this.#remove(write);
      } catch (error) {
        if (error instanceof DisconnectedError) return;
        if (!(error instanceof RpcError)) throw error;
        const renameTarget = getRenameTarget(error);
        if (renameTarget !== undefined && renameTarget !== filename) this.rename(filename, renameTarget);
        else if (write.filename !== filename) continue;
        else if (isPendingChange(write)) this.errors.value = new Map(this.errors.peek()).set(filename, error);
        else {
          this.#remove(write);
          write.task.handleError(error);
        }
      } finally {
        this.#activeWrite = undefined;
      }
    }
  }

  async #saveChange(write: PendingChange): Promise<void> {
    const call = this.#createKeyedCall(write);
    let rejection: { revision: number; error: RpcError } | undefined;
    for (let retryCount = 0; ;) {
      const { filename, revision, scene } = await this.host.getSnapshot(write.filename, rejection?.revision);
      if (rejection && (revision === rejection.revision || retryCount > MAX_RETRIES)) throw rejection.error;
      const { edit, hasConflict } = rebaseChange(write.change, scene);
      const isResend = write.isSent;
      // An empty edit is still sent in two cases. For a resend, the daemon responds with the revision that it made. For
      // autosaved text, `expected_revision` detects an overwrite whose delta has not arrived yet.
      if (isEmptyEdit(edit) && !isResend && !write.change.earlierTexts?.length) {
        return this.host.handleSaved({ filename, revision, changed: false }, hasConflict);
      }
      const expected_revision = needsExpectedRevision(write.change) ? revision : undefined;
      const result = await catchRpcError(
        call("edit_canvas", {
          filename,
          ...edit,
          expected_revision,
          fit_text: write.change.fitsText,
          include_canvas: false,
        }),
      );
      if (!(result instanceof RpcError))
        return this.host.handleSaved(result, hasConflict && result.revision > revision);
      if (result.code !== "REVISION_CONFLICT") retryCount++;
      // Without history the daemon cannot look up the key. Rebasing on the current file then prevents a repeat.
      if (result.code === "OUTCOME_UNKNOWN" && isResend) write.isSent = false;
      else rejection = { revision, error: result };
    }
  }

  #createKeyedCall(write: PendingWrite): Call {
    return createCall(async (tool, request) => {
      const { key, isSent: resent = false } = write;
      write.isSent = true;
      const reply = await catchRpcError(
        this.host.request({ type: "call", tool, key, resent, arguments: { ...request } }),
      );
      if (!(reply instanceof RpcError)) return reply.result;
      // An error that precedes the daemon's lookup of `key`, such as NOT_FOUND, says nothing about an earlier attempt.
      write.isSent = resent;
      write.isApplied = false;
      throw reply;
    });
  }
}

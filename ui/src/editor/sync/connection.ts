/** The WebSocket to the daemon. It reconnects automatically but never resends a request; the outbox does that. */

import { signal } from "@preact/signals";
import { generateId } from "../../model";
import { DisconnectedError, RpcError } from "../../protocol/call";
import type { DaemonFrame, TabFrame } from "../../protocol/generated";

export type ReplyFrame = Extract<DaemonFrame, { type: "reply" }>;
export type DaemonEvent = Exclude<DaemonFrame, { type: "reply" | "failure" | "ping" }>;
type WithoutId<Frame> = Frame extends { id: number } ? Omit<Frame, "id"> : never;
export type RequestFrame = WithoutId<TabFrame>;

const INVALID_TOKEN_CLOSE_CODE = 1008;
/** The daemon closes the connection when it receives a larger frame. */
const MAX_FRAME_BYTES = 32 * 2 ** 20;
const RECONNECT_DELAY_MS = { min: 100, max: 1000 };

export class Connection {
  readonly status = signal<"connecting" | "online" | "offline" | "unpaired">("connecting");
  readonly listeners = new Set<(event: DaemonEvent) => void>();
  readonly #sessionId = generateId();
  readonly #pendingRequests = new Map<number, { resolve(reply: ReplyFrame): void; reject(error: Error): void }>();
  #socket?: WebSocket;
  #nextRequestId = 1;
  #reconnectDelay = RECONNECT_DELAY_MS.min;

  connect(token: string): void {
    const socket = (this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/bridge`));
    socket.onopen = () =>
      socket.send(encodeFrame({ type: "hello", token, session_id: this.#sessionId, label: "canvasd" }));
    socket.onmessage = ({ data }: MessageEvent<string>) => this.#handleFrame(JSON.parse(data) as DaemonFrame);
    socket.onclose = ({ code }) => {
      this.status.value = code === INVALID_TOKEN_CLOSE_CODE ? "unpaired" : "offline";
      for (const request of this.#pendingRequests.values()) request.reject(new DisconnectedError());
      this.#pendingRequests.clear();
      if (code === INVALID_TOKEN_CLOSE_CODE) return;
      setTimeout(() => this.connect(token), this.#reconnectDelay);
      this.#reconnectDelay = Math.min(2 * this.#reconnectDelay, RECONNECT_DELAY_MS.max);
    };
  }

  /** Sends a frame that has no response. It is dropped while offline. */
  sendNotification(frame: TabFrame): void {
    if (this.status.peek() === "online") this.#socket?.send(encodeFrame(frame));
  }

  async request(request: RequestFrame): Promise<ReplyFrame> {
    if (this.status.peek() !== "online") throw new DisconnectedError();
    const id = this.#nextRequestId++;
    const text = encodeFrame({ ...request, id });
    if (3 * text.length > MAX_FRAME_BYTES && new Blob([text]).size > MAX_FRAME_BYTES) {
      throw new RpcError({ code: "TOO_LARGE", message: "The request exceeds 32 MiB." });
    }
    this.#socket?.send(text);
    return new Promise((resolve, reject) => this.#pendingRequests.set(id, { resolve, reject }));
  }

  #handleFrame(frame: DaemonFrame): void {
    if (frame.type === "ping") return this.sendNotification({ type: "pong" });
    if (frame.type === "reply" || frame.type === "failure") {
      const request = this.#pendingRequests.get(frame.id);
      this.#pendingRequests.delete(frame.id);
      return frame.type === "reply" ? request?.resolve(frame) : request?.reject(new RpcError(frame.error));
    }
    if (frame.type === "welcome") {
      this.#reconnectDelay = RECONNECT_DELAY_MS.min;
      this.status.value = "online";
    }
    for (const listener of this.listeners) listener(frame);
  }
}

/** Replaces lone surrogates, which the daemon's JSON parser rejects. */
function encodeFrame(frame: TabFrame): string {
  return JSON.stringify({ ...frame, version: 1 }, (_key, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
}

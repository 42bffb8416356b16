// Clients of the daemon's HTTP port: MCP clients over HTTP, raw requests, and scripted tabs on the bridge.

import { once } from "node:events";
import http from "node:http";
import { SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import WebSocket from "ws";
import { connectClient } from "./clients.js";
import { createSandbox } from "./sandbox.js";

/** One of the default origins of map pages. It is only ever sent as a header. */
export const MAP_ORIGIN = "http://localhost:5173";

/** Returns a sandbox with `canvasd serve` running as `box.daemon` and the output of `canvasd pair` in `box.pairing`. */
export async function startHttpDaemon(t, args = [], options = {}) {
  const box = await createSandbox(t, options);
  box.daemon = await box.serve(args);
  box.pairing = await box.runJson(["pair"]);
  return box;
}

export function createAuthHeaders(token) {
  return { authorization: `Bearer ${token}` };
}

/** Connects the official client over "stdio", "http" or "sse". */
export function connectOver(box, transportName, options = {}) {
  if (transportName === "stdio") return connectClient(box, options);
  const { mcp_url, sse_url, http_token } = box.pairing;
  const [Transport, url] =
    transportName === "sse" ? [SSEClientTransport, sse_url] : [StreamableHTTPClientTransport, mcp_url];
  const transport = new Transport(new URL(url), { requestInit: { headers: createAuthHeaders(http_token) } });
  return connectClient(box, { ...options, transport });
}

/** Sends exactly `headers`, Host included, and resolves when the response headers arrive. `.text()` reads the body. */
export function sendHttpRequest(box, method, path, headers = {}, body = undefined) {
  return new Promise((resolve, reject) => {
    const request = http.request({ host: "127.0.0.1", port: box.port, method, path, headers, agent: false });
    box.defer(() => request.destroy());
    const resolveResponse = (response) => {
      response.on("error", () => {});
      response.text = async () => Buffer.concat(await response.toArray()).toString();
      resolve(response);
    };
    request.on("response", resolveResponse).on("error", reject);
    request.on("upgrade", (response, socket) => {
      socket.destroy();
      resolveResponse(response);
    });
    request.end(body);
  });
}

/** A WebSocket client of the bridge that sends and receives individual frames. */
export class BridgeSocket {
  /** Received frames that `receive` has not consumed. */
  inbox = [];
  #pendingReceives = [];

  static async open(box, origin = MAP_ORIGIN) {
    const socket = new this(new WebSocket(`ws://127.0.0.1:${box.port}/bridge`, { origin }));
    box.defer(() => socket.ws.terminate());
    await once(socket.ws, "open");
    return socket;
  }

  /** Connects as a map page and completes the handshake. */
  static async openMapPage(box, session_id = "page", overrides = {}) {
    const page = await this.open(box);
    page.send({ type: "hello", token: box.pairing.pairing_token, session_id, ...overrides });
    page.welcome = await page.receive("welcome");
    return page;
  }

  constructor(ws) {
    this.ws = ws.on("error", () => {});
    /** Resolves with the close code. */
    this.closed = new Promise((resolve) => ws.on("close", resolve));
    this.closed.then((code) => this.#pendingReceives.forEach(({ reject }) => reject(new Error(`closed with ${code}`))));
    ws.on("message", (data) => {
      const frame = JSON.parse(data);
      const index = this.#pendingReceives.findIndex(({ matches }) => matches(frame));
      if (index < 0) this.inbox.push(frame);
      else this.#pendingReceives.splice(index, 1)[0].resolve(frame);
    });
  }

  send(frame) {
    this.ws.send(JSON.stringify({ version: 1, ...frame }));
  }

  /** Consumes the first buffered or future frame that matches `filter`, which is a frame type or a predicate. */
  receive(filter) {
    const matches = typeof filter === "string" ? (frame) => frame.type === filter : filter;
    const index = this.inbox.findIndex(matches);
    if (index >= 0) return Promise.resolve(this.inbox.splice(index, 1)[0]);
    return new Promise((resolve, reject) => this.#pendingReceives.push({ matches, resolve, reject }));
  }

  respond({ id }, result = {}) {
    this.send({ type: "response", id, ok: true, result });
  }
}

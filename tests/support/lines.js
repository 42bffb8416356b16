// A client that writes raw JSON-RPC lines to the shim, for messages that the official clients cannot send or observe.

import { once } from "node:events";
import readline from "node:readline";

const clientInfo = { name: "line-client", version: "1.0.0" };

/** The `params._meta` of each request in protocol version 2026-07-28. */
export const STATELESS_REQUEST_META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
  "io.modelcontextprotocol/clientInfo": clientInfo,
};

export class LineClient {
  /** Received messages that `receive` has not consumed. */
  inbox = [];
  stderr = "";
  #pendingReceives = [];
  #lastId = 0;
  #hasExited = false;

  /** Options: `command`, `args`, `env`, `cwd`. */
  constructor(box, { command = box.shim, args = [], ...options } = {}) {
    this.child = box.spawn(command, args, options);
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (chunk) => (this.stderr += chunk));
    readline.createInterface({ input: this.child.stdout }).on("line", (line) => this.#dispatch(JSON.parse(line)));
    /** Resolves with the exit code. */
    this.exited = once(this.child, "close").then(([code]) => {
      this.#hasExited = true;
      for (const { reject } of this.#pendingReceives.splice(0)) reject(new Error(`the shim exited: ${this.stderr}`));
      return code;
    });
  }

  /** Starts a client and completes the `initialize` handshake. */
  static async initialized(box, options) {
    const client = new LineClient(box, options);
    await client.initialize();
    return client;
  }

  #dispatch(message) {
    const index = this.#pendingReceives.findIndex(({ matches }) => matches(message));
    if (index < 0) this.inbox.push(message);
    else this.#pendingReceives.splice(index, 1)[0].resolve(message);
  }

  /** Consumes the first buffered or future message for which `matches` returns true. */
  receive(matches = () => true) {
    const index = this.inbox.findIndex(matches);
    if (index >= 0) return Promise.resolve(this.inbox.splice(index, 1)[0]);
    if (this.#hasExited) return Promise.reject(new Error(`the shim exited: ${this.stderr}`));
    return new Promise((resolve, reject) => this.#pendingReceives.push({ matches, resolve, reject }));
  }

  waitForReply(id) {
    return this.receive((message) => message.id === id && !message.method);
  }

  /** Sends `line`, a string or bytes, unchanged and followed by a newline. */
  sendLine(line) {
    this.child.stdin.write(Buffer.concat([Buffer.from(line), Buffer.from("\n")]));
  }

  notify(method, params) {
    this.sendLine(JSON.stringify({ method, params, jsonrpc: "2.0" }));
  }

  /** Sends a request, with its id last as TypeScript clients do, and returns the id. */
  send(method, params) {
    this.sendLine(JSON.stringify({ method, params, jsonrpc: "2.0", id: ++this.#lastId }));
    return this.#lastId;
  }

  /** Sends a request and resolves with the JSON-RPC response. */
  request(method, params) {
    return this.waitForReply(this.send(method, params));
  }

  async initialize(protocolVersion = "2025-11-25") {
    const reply = await this.request("initialize", { protocolVersion, capabilities: {}, clientInfo });
    this.notify("notifications/initialized");
    return reply;
  }

  /** Resolves with a tool's structured result, and throws if the call failed. */
  async call(name, args = {}) {
    const { result, error } = await this.request("tools/call", { name, arguments: args });
    if (error || result.isError) throw new Error(`${name} failed: ${error?.message ?? result.content[0].text}`);
    return result.structuredContent;
  }

  /** Closes the shim's stdin and resolves with the exit code. */
  end() {
    this.child.stdin.end();
    return this.exited;
  }
}

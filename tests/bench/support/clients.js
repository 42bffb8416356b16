// Minimal clients for each transport. A call is timed from its first byte sent to its reply's last byte received, and
// is parsed and checked after that. Every `call` resolves with `structuredContent` and `milliseconds`.

import { once } from "node:events";
import http from "node:http";
import { EditorTab } from "../../support/editor-tab.js";

const HANDSHAKE = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };

class McpClient {
  #lastId = 0;

  /** Resolves with the result, which also has `milliseconds`. */
  async request(method, params) {
    const message = JSON.stringify({ jsonrpc: "2.0", id: ++this.#lastId, method, params });
    const startTime = performance.now();
    const [chunks, endTime] = await this.exchange(message);
    const text = Buffer.concat(chunks).toString();
    const { result, error } = JSON.parse(text.slice(text.indexOf("{")).split("\n", 1)[0]);
    if (error || result.isError) throw new Error(`${params.name ?? method} failed: ${text.slice(0, 400)}`);
    return { ...result, milliseconds: endTime - startTime };
  }

  call(name, args) {
    return this.request("tools/call", { name, arguments: args });
  }

  async initialize() {
    await this.request("initialize", HANDSHAKE);
    this.initializedAt = performance.now();
    await this.send('{"jsonrpc":"2.0","method":"notifications/initialized"}');
    return this;
  }
}

/** A client whose replies arrive as lines of one stream, among notifications. */
class StreamClient extends McpClient {
  listen(stream) {
    let chunks = [];
    stream.on("data", (chunk) => {
      const arrivalTime = performance.now();
      for (let end; (end = chunk.indexOf(10)) >= 0; chunk = chunk.subarray(end + 1), chunks = []) {
        chunks.push(chunk.subarray(0, end));
        const prefix = Buffer.concat(chunks, 80).toString();
        if (/"(result|error)":|^data: \//.test(prefix)) this.receive([chunks, arrivalTime]);
      }
      chunks.push(chunk);
    });
  }

  exchange(message) {
    return new Promise((resolve) => {
      this.receive = resolve;
      this.send(message);
    });
  }
}

class StdioClient extends StreamClient {
  send(message) {
    this.child.stdin.write(`${message}\n`);
  }

  async close() {
    this.child.stdin.end();
    await once(this.child, "close");
  }
}

/** The client's `launchMs` is the time from spawning the program to the reply to `initialize`. */
export async function connectStdio(box, { command = box.shim, args = [], env = {} } = {}) {
  const [client, startTime] = [new StdioClient(), performance.now()];
  client.child = box.spawn(command, args, { env, stdio: ["pipe", "pipe", "ignore"] });
  client.listen(client.child.stdout);
  await client.initialize();
  return Object.assign(client, { launchMs: client.initializedAt - startTime });
}

async function createHttpSender(box) {
  const agent = new http.Agent({ keepAlive: true });
  box.defer(() => agent.destroy());
  const { http_token } = await box.runJson(["pair"]);
  const headers = {
    authorization: `Bearer ${http_token}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const send = (method, path, body) =>
    new Promise((resolve, reject) => {
      const options = { host: "127.0.0.1", port: box.port, method, path, headers, agent };
      http.request(options, resolve).on("error", reject).end(body);
    });
  return { send, headers };
}

export async function connectHttp(box) {
  const [client, { send, headers }] = [new McpClient(), await createHttpSender(box)];
  client.send = client.exchange = async (message) => {
    const response = await send("POST", "/mcp", message);
    headers["mcp-session-id"] ??= response.headers["mcp-session-id"];
    const chunks = [];
    response.on("data", (chunk) => chunks.push(chunk));
    await once(response, "end");
    return [chunks, performance.now()];
  };
  return client.initialize();
}

export async function connectSse(box) {
  const [client, { send }] = [new StreamClient(), await createHttpSender(box)];
  const endpointEvent = new Promise((resolve) => (client.receive = resolve));
  client.listen((await send("GET", "/sse")).on("error", () => {}));
  const [chunks] = await endpointEvent;
  const endpoint = Buffer.concat(chunks).toString().slice("data: ".length).trim();
  client.send = async (message) => (await send("POST", endpoint, message)).resume();
  return client.initialize();
}

/** Times a whole `canvasd` process. Exit code 1 is a negative answer, such as "different", and not a failure. */
export async function runCommand(box, args, input) {
  const startTime = performance.now();
  const { code, stdout, stderr } = await box.run(args, { input });
  if (code !== 0 && code !== 1) throw new Error(`canvasd ${args.join(" ")} failed: ${(stderr + stdout).slice(0, 400)}`);
  return { stdout, milliseconds: performance.now() - startTime };
}

/** A client that runs `canvasd call` for each call. */
export function createCliClient(box) {
  const call = async (name, args) => {
    const { stdout, milliseconds } = await runCommand(box, ["call", name, "--json"], JSON.stringify(args));
    return { structuredContent: JSON.parse(stdout), milliseconds };
  };
  return { call };
}

/** A scripted editor tab. Its time includes serializing the request and parsing the reply. */
export async function connectEditorTab(box) {
  const tab = await EditorTab.connect(box);
  tab.send({ type: "state", filename: null, selection: [] });
  tab.ws.on("message", (data) => {
    const { type, filename, ids } = JSON.parse(data);
    if (type === "ping") tab.send({ type: "pong" });
    if (type === "show") tab.send({ type: "state", filename, selection: ids });
  });
  const call = async (name, args) => {
    const startTime = performance.now();
    const { result, error } = await tab.call(name, args);
    tab.inbox.length = 0;
    if (error) throw new Error(`${name} failed in the editor: ${JSON.stringify(error)}`);
    return { structuredContent: result, milliseconds: performance.now() - startTime };
  };
  return { call };
}

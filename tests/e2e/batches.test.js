// JSON-RPC batches are accepted in protocol revision 2025-03-26, and in no other.

import assert from "node:assert/strict";
import readline from "node:readline";
import { test } from "node:test";
import { Failpoints } from "../support/failpoints.js";
import { createAuthHeaders, sendHttpRequest, startHttpDaemon } from "../support/http.js";
import { LineClient } from "../support/lines.js";
import { createPlanSandbox, readCardIds, serializeCards } from "../support/storage.js";

const createRequest = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
const INITIALIZED = { jsonrpc: "2.0", method: "notifications/initialized" };

function createAddCardRequest(id) {
  const add_nodes = [{ id, type: "text", text: id }];
  return createRequest(id, "tools/call", { name: "edit_canvas", arguments: { filename: "plan", add_nodes } });
}

function createInitializeRequest(protocolVersion) {
  const clientInfo = { name: "batch-client", version: "1" };
  return createRequest(0, "initialize", { protocolVersion, capabilities: {}, clientInfo });
}

function postJson(box, path, message, extraHeaders) {
  const headers = {
    ...createAuthHeaders(box.pairing.http_token),
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...extraHeaders,
  };
  return sendHttpRequest(box, "POST", path, headers, JSON.stringify(message));
}

/** Each initializes a connection, and returns a function that sends a message and resolves with the response. */
const CONNECTORS = {
  async stdio(box, protocolVersion) {
    const client = new LineClient(box);
    await client.initialize(protocolVersion);
    return (message) => {
      client.sendLine(JSON.stringify(message));
      return client.receive((response) => !response.method);
    };
  },

  async http(box, protocolVersion) {
    const response = await postJson(box, "/mcp", createInitializeRequest(protocolVersion));
    const headers = { "mcp-session-id": response.headers["mcp-session-id"] };
    if (protocolVersion !== "2025-03-26") headers["mcp-protocol-version"] = protocolVersion;
    const notifications = protocolVersion === "2025-03-26" ? [INITIALIZED] : INITIALIZED;
    assert.equal((await postJson(box, "/mcp", notifications, headers)).statusCode, 202);
    return async (message) => JSON.parse(await (await postJson(box, "/mcp", message, headers)).text());
  },

  async sse(box, protocolVersion) {
    const stream = await sendHttpRequest(box, "GET", "/sse", createAuthHeaders(box.pairing.http_token));
    const lines = readline.createInterface({ input: stream }).on("error", () => {});
    const iterator = lines[Symbol.asyncIterator]();
    const readData = async () => {
      const { value } = await iterator.next();
      return value.startsWith("data: ") && !value.includes('"method"') ? value.slice(6) : readData();
    };
    const path = await readData();
    const send = async (message) => {
      const response = await postJson(box, path, message);
      return JSON.parse(await (response.statusCode === 202 ? readData() : response.text()));
    };
    await send(createInitializeRequest(protocolVersion));
    await postJson(box, path, INITIALIZED);
    return send;
  },
};

for (const [transport, connect] of Object.entries(CONNECTORS)) {
  test(`a batch gets one array of responses over ${transport}`, async (t) => {
    const box = await startHttpDaemon(t);
    box.write("plan.canvas", serializeCards("a"));
    const send = await connect(box, "2025-03-26");
    const notification = { jsonrpc: "2.0", method: "notifications/roots/list_changed" };
    const requests = [createAddCardRequest("b"), createRequest(2, "ping"), createRequest(3, "no/such/method")];
    const responses = await send([...requests, notification, { jsonrpc: "2.0" }]);
    const outcomes = responses.map(({ id, error }) => `${id ?? null} ${error?.code ?? "ok"}`);
    assert.deepEqual(outcomes.sort(), ["2 ok", "3 -32601", "b ok", "null -32600"]);
    assert.match(responses.find(({ id }) => id === "b").result.content[0].text, /Added node "b"/);
    assert.deepEqual(readCardIds(box), ["a", "b"]);

    const oversizedBatch = Array.from({ length: 65 }, (_, id) => createRequest(id, "ping"));
    for (const batch of [[], oversizedBatch]) assert.equal((await send(batch)).error.code, -32600);
  });

  test(`a later revision rejects a batch over ${transport}`, async (t) => {
    const send = await connect(await startHttpDaemon(t), "2025-06-18");
    assert.equal((await send([createRequest(1, "ping")])).error.code, -32600);
  });
}

test("a batch survives a crash of the daemon, and each write is applied once", async (t) => {
  const box = await createPlanSandbox(t);
  const failpoints = new Failpoints(box);
  const send = await CONNECTORS.stdio(box, "2025-03-26");
  failpoints.set("sync_folder", "crash");
  const responses = await send(["b", "c", "d"].map(createAddCardRequest));
  assert.ok(failpoints.haveAllFired());
  assert.deepEqual(
    responses.map(({ id, result }) => [id, result.isError ?? false]),
    ["b", "c", "d"].map((id) => [id, false]),
  );
  assert.deepEqual(readCardIds(box), ["a", "b", "c", "d"]);
});

// Host and Origin checks, credentials and limits of the HTTP endpoints.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import {
  MAP_ORIGIN,
  BridgeSocket,
  createAuthHeaders,
  connectOver,
  sendHttpRequest,
  startHttpDaemon,
} from "../support/http.js";
import { waitUntil, createSandbox } from "../support/sandbox.js";

const JSON_RPC_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const UPGRADE_HEADERS = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": "MDEyMzQ1Njc4OWFiY2RlZg==",
};
const formatRequest = (method, params = {}) => JSON.stringify({ jsonrpc: "2.0", method, params, id: 1 });
const clientInfo = { name: "raw", version: "1" };
const INITIALIZE_REQUEST = formatRequest("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });

const getStatusCode = async (...args) => (await sendHttpRequest(...args)).statusCode;
const createMcpHeaders = (box, extraHeaders = {}) => ({
  ...JSON_RPC_HEADERS,
  ...createAuthHeaders(box.pairing.http_token),
  ...extraHeaders,
});
const sendInitialize = (box, headers) =>
  sendHttpRequest(box, "POST", "/mcp", createMcpHeaders(box, headers), INITIALIZE_REQUEST);
const waitForClose = (response) => new Promise((resolve) => response.resume().on("close", resolve));

test("every route refuses a foreign Host, a foreign Origin, and tokens that are not its own", async (t) => {
  const box = await startHttpDaemon(t);
  const { http_token, pairing_token } = box.pairing;
  const invalidCredentials = [pairing_token, "", http_token.slice(0, -1), `${http_token}0`].map(createAuthHeaders);
  invalidCredentials.push({}, { authorization: `Basic ${http_token}` });
  const hosts = [
    "evil.example",
    `evil.example:${box.port}`,
    "localhost.evil.example",
    "127.0.0.1@evil.example",
    "0.0.0.0",
  ];
  const origins = ["http://evil.example", "null", "", "*", "http://localhost:1", `${MAP_ORIGIN}.evil.example`];
  origins.push("http://klbqmap.miyo.wiki", "https://klbqmap.miyo.wiki.evil.example", `https://127.0.0.1:${box.port}`);
  // The last two columns are the expected status with `http_token` and with any other credential.
  for (const [method, route, headers, body, authorizedStatus, unauthorizedStatus] of [
    ["POST", "/mcp", JSON_RPC_HEADERS, INITIALIZE_REQUEST, 200, 401],
    ["POST", "/mcp/", JSON_RPC_HEADERS, INITIALIZE_REQUEST, 200, 401],
    ["GET", "/mcp", JSON_RPC_HEADERS, "", 400, 401],
    ["DELETE", "/mcp", {}, "", 400, 401],
    ["GET", "/sse", {}, "", 200, 401],
    ["POST", "/messages/?session_id=none", JSON_RPC_HEADERS, INITIALIZE_REQUEST, 404, 401],
    ["POST", "/messages?session_id=none", JSON_RPC_HEADERS, INITIALIZE_REQUEST, 404, 401],
    ["GET", "/bridge", { ...UPGRADE_HEADERS, origin: MAP_ORIGIN }, "", 101, 101],
    ["GET", "/bridge", UPGRADE_HEADERS, "", 403, 403],
    ["GET", "/healthz", {}, "", 200, 200],
    ["GET", "/", {}, "", 200, 200],
    ["GET", "/api/file?path=a.md", {}, "", 401, 401],
    ["GET", "/api/file?path=a.md", { origin: MAP_ORIGIN }, "", 403, 403],
    ["POST", "/api/pair", JSON_RPC_HEADERS, JSON.stringify({ code: http_token }), 401, 401],
    ["OPTIONS", "/mcp", { origin: MAP_ORIGIN }, "", 200, 200],
    ["GET", "/nothing", {}, "", 404, 404],
  ]) {
    const assertStatus = async (extraHeaders, code) => {
      const response = await sendHttpRequest(box, method, route, { ...headers, ...extraHeaders }, body);
      assert.equal(response.statusCode, code, `${method} ${route} ${JSON.stringify(extraHeaders)}`);
      if (code === 401) assert.equal(response.headers["www-authenticate"], "Bearer");
      if (code === 403 && extraHeaders.origin) assert.equal(response.headers["access-control-allow-origin"], undefined);
    };
    await assertStatus(createAuthHeaders(http_token), authorizedStatus);
    for (const extraHeaders of invalidCredentials) await assertStatus(extraHeaders, unauthorizedStatus);
    for (const host of hosts)
      await assertStatus({ ...createAuthHeaders(http_token), host, origin: `http://${host}` }, 403);
    for (const host of hosts) await assertStatus({ ...createAuthHeaders(http_token), host }, 403);
    for (const origin of origins) await assertStatus({ ...createAuthHeaders(http_token), origin }, 403);
  }
  const health = JSON.parse(await (await sendHttpRequest(box, "GET", "/healthz")).text());
  assert.deepEqual(health, { status: "ok", service: "canvasd", version: (await box.getStatus()).version });
});

test("allowed origins get CORS, and flags add origins and hosts", async (t) => {
  const box = await startHttpDaemon(t, [
    "--allowed-origin",
    "https://Added.example/",
    "--allowed-host",
    "canvas.example",
  ]);
  const defaults = [box.url, "http://127.0.0.1:5173", MAP_ORIGIN, "https://klbqmap.miyo.wiki"];
  for (const origin of [...defaults, "https://added.example"]) {
    assert.ok(box.pairing.allowed_origins.includes(origin));
    const preflightHeaders = {
      origin,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization",
    };
    const { headers } = await sendHttpRequest(box, "OPTIONS", "/mcp", preflightHeaders);
    const allowed = ["origin", "private-network", "headers"].map((name) => headers[`access-control-allow-${name}`]);
    assert.deepEqual(allowed, [origin, "true", "authorization"]);
    const response = await sendInitialize(box, { origin });
    assert.equal(response.headers["access-control-allow-origin"], origin);
    assert.match(response.headers["access-control-expose-headers"], /mcp-session-id, mcp-protocol-version/);
  }
  for (const host of ["canvas.example", "CANVAS.example:443", "localhost:9000", "[::1]:9000"]) {
    assert.equal((await sendInitialize(box, { host })).statusCode, 200, host);
  }
});

test("MCP_CORS_ORIGINS restricts the MCP endpoints alone, and * means loopback", async (t) => {
  for (const [value, allowed, refused] of [
    ["https://host.example", "https://host.example", MAP_ORIGIN],
    ["*", "http://localhost:6274", "https://klbqmap.miyo.wiki"],
  ]) {
    const box = await startHttpDaemon(t, [], { env: { MCP_CORS_ORIGINS: value } });
    assert.equal((await sendInitialize(box, { origin: allowed })).statusCode, 200);
    assert.equal((await sendInitialize(box, { origin: refused })).statusCode, 403);
    assert.equal(await getStatusCode(box, "GET", "/bridge", { ...UPGRADE_HEADERS, origin: refused }), 101);
    assert.equal(await getStatusCode(box, "GET", "/bridge", { ...UPGRADE_HEADERS, origin: allowed }), 403);
  }
});

test("each transport turns on its own endpoints, and the bridge is always on", async (t) => {
  for (const [transport, mcp, sse] of [
    ["streamable-http", 200, 404],
    ["sse", 404, 200],
    ["http", 200, 200],
    ["stdio", 404, 404],
    ["all", 200, 200],
  ]) {
    const box = await createSandbox(t);
    const args = ["--transport", transport];
    await (["stdio", "all"].includes(transport) ? connectClient(box, { command: box.canvasd, args }) : box.serve(args));
    box.pairing = await box.runJson(["pair"]);
    const statuses = [
      (await sendInitialize(box)).statusCode,
      await getStatusCode(box, "GET", "/sse", createMcpHeaders(box)),
    ];
    assert.deepEqual(statuses, [mcp, sse], transport);
    await BridgeSocket.openMapPage(box);
  }
});

test("HTTP clients do not get the root of the client that started the daemon", async (t) => {
  const box = await createSandbox(t);
  box.write("private.canvas", {});
  await connectClient(box);
  box.pairing = await box.runJson(["pair"]);
  const client = await connectOver(box, "http", { protocolVersion: "2026-07-28" });
  assert.equal((await client.callExpectingError("list_canvases")).code, "NO_FOLDER");
  await connectClient(box, { args: ["--transport", "all"] });
  assert.deepEqual((await client.call("list_canvases")).result, ["private.canvas"]);
});

test("pair generates the tokens once, with or without a daemon, and shows the real port", async (t) => {
  const box = await createSandbox(t);
  const [first, ...others] = await Promise.all(
    [1, 2, 3, 4].map(async () => JSON.parse((await box.run(["pair"])).stdout)),
  );
  others.forEach((other) => assert.deepEqual(other, first));
  assert.equal(await box.getStatus(), null);
  const urls = [`ws://127.0.0.1:${box.port}/bridge`, `${box.url}/mcp`, `${box.url}/sse`];
  assert.deepEqual([first.bridge_url, first.mcp_url, first.sse_url], urls);
  await box.serve();
  assert.deepEqual(await box.runJson(["pair"], { env: { MCP_PORT: undefined } }), first);
});

test("credentials that the Map Engine's server wrote keep working", async (t) => {
  const box = await createSandbox(t);
  box.pairing = { pairing_token: "kept-pairing_token", http_token: "kept-http_token" };
  fs.writeFileSync(path.join(box.configDirectory, "credentials.json"), `${JSON.stringify(box.pairing)}\r\n`);
  await box.serve();
  assert.equal((await sendInitialize(box)).statusCode, 200);
  await BridgeSocket.openMapPage(box);
});

test("reset-pairing closes pages and streams at once, and no token is ever logged", async (t) => {
  const box = await startHttpDaemon(t, ["--log-level", "trace"], { env: { RUST_LOG: "trace" } });
  const oldPairing = box.pairing;
  const page = await BridgeSocket.openMapPage(box);
  const session = { "mcp-session-id": (await sendInitialize(box)).headers["mcp-session-id"] };
  const streams = [
    await sendHttpRequest(box, "GET", "/sse", createMcpHeaders(box)),
    await sendHttpRequest(box, "GET", "/mcp", createMcpHeaders(box, session)),
  ];
  assert.deepEqual(
    streams.map((stream) => stream.statusCode),
    [200, 200],
  );

  assert.equal((await box.run(["reset-pairing"])).code, 0);
  assert.equal(await page.closed, 1008);
  await Promise.all(streams.map(waitForClose));
  assert.equal((await sendInitialize(box)).statusCode, 401);
  await assert.rejects(BridgeSocket.openMapPage(box), /1008/);

  box.pairing = await box.runJson(["pair"]);
  await BridgeSocket.openMapPage(box);
  await (await connectOver(box, "sse")).call("list_sessions");
  for (const { http_token, pairing_token } of [oldPairing, box.pairing]) {
    assert.ok(!box.daemon.log.includes(http_token) && !box.daemon.log.includes(pairing_token));
  }
});

test("corrupt credentials are an error and grant no access", async (t) => {
  const box = await startHttpDaemon(t);
  for (const text of ["", "{", JSON.stringify({ pairing_token: "", http_token: "" })]) {
    fs.writeFileSync(path.join(box.configDirectory, "credentials.json"), text);
    const { code, stderr } = await box.run(["pair"]);
    assert.deepEqual([code, /credentials\.json.*reset-pairing/.test(stderr)], [2, true]);
    assert.equal((await sendInitialize(box)).statusCode, 503);
    assert.notEqual((await sendInitialize(box, createAuthHeaders(""))).statusCode, 200);
    await assert.rejects(BridgeSocket.openMapPage(box, "page", { token: "" }), /closed/);
  }
  await box.run(["reset-pairing"]);
  box.pairing = await box.runJson(["pair"]);
  assert.equal((await sendInitialize(box)).statusCode, 200);
});

test("malformed and oversized messages get an error, and the session stays open", async (t) => {
  const box = await startHttpDaemon(t);
  const session = { "mcp-session-id": (await sendInitialize(box)).headers["mcp-session-id"] };
  const stream = await sendHttpRequest(box, "GET", "/sse", createMcpHeaders(box));
  const [, messageRoute] = /data: (.*)/.exec(await once(stream, "data"));
  const ping = Buffer.from(formatRequest("ping"));
  const padRequest = (bytes) => Buffer.concat([Buffer.alloc(bytes - ping.length, " "), ping]);
  for (const [route, successStatus] of [
    ["/mcp", 200],
    [messageRoute, 202],
  ]) {
    const postMessage = async (body) => {
      const response = await sendHttpRequest(box, "POST", route, createMcpHeaders(box, session), body);
      const text = await response.text();
      const { id, error } = response.statusCode >= 400 ? JSON.parse(text) : {};
      return [response.statusCode, error?.code, id];
    };
    assert.deepEqual((await postMessage("{")).slice(0, 2), [400, -32700]);
    assert.deepEqual(await postMessage('{"id":4}'), [400, -32600, 4]);
    assert.deepEqual(await postMessage(padRequest((64 << 20) + 1)), [413, -32600, 1]);
    assert.equal((await postMessage(padRequest(64 << 20)))[0], successStatus);
  }
});

test("streams, sessions and connections are bounded, and closing them frees capacity", async (t) => {
  const box = await startHttpDaemon(t);
  const createSession = async () => {
    const response = await fetch(box.pairing.mcp_url, {
      method: "POST",
      headers: createMcpHeaders(box),
      body: INITIALIZE_REQUEST,
    });
    await response.text();
    return { "mcp-session-id": response.headers.get("mcp-session-id") };
  };
  const [listening, abandoned] = [await createSession(), await createSession()];
  const streams = [await sendHttpRequest(box, "GET", "/mcp", createMcpHeaders(box, listening))];
  for (let count = 0; count < 1023; count++) await createSession();
  const sendPing = (session) =>
    getStatusCode(box, "POST", "/mcp", createMcpHeaders(box, session), formatRequest("ping"));
  assert.deepEqual([await sendPing(listening), await sendPing(abandoned)], [200, 404]);

  while (streams.length < 300 && streams.at(-1).statusCode === 200)
    streams.push(await sendHttpRequest(box, "GET", "/sse", createMcpHeaders(box)));
  assert.deepEqual([streams.length, streams.at(-1).statusCode], [257, 503]);
  assert.equal(await getStatusCode(box, "GET", "/healthz"), 200);

  const idle = [];
  while (idle.length < 257) {
    idle.push(net.connect(box.port, "127.0.0.1").on("error", () => {}));
    await once(idle.at(-1), "connect");
  }
  assert.match(String(await once(idle.at(-1), "data")), /^HTTP\/1.1 503/);
  [...idle, ...streams].forEach((connection) => connection.destroy());
  await waitUntil(async () => (await sendPing(listening).catch(() => 0)) === 200);
});

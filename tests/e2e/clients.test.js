// The official TypeScript and Python clients run one scenario concurrently, over every transport and protocol version.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { test } from "node:test";
import { PROTOCOL_VERSIONS } from "../support/clients.js";
import { BridgeSocket, connectOver, startHttpDaemon } from "../support/http.js";
import { LineClient } from "../support/lines.js";
import { REPOSITORY_ROOT } from "../support/sandbox.js";

/** The SSE transport exists only in the protocol versions that have `initialize`. */
const CONNECTION_MODES = [
  ...PROTOCOL_VERSIONS.flatMap((protocolVersion) => ["stdio", "http"].map((kind) => [kind, protocolVersion])),
  ["sse", "legacy"],
];

async function connectTypeScriptClient(box, kind, protocolVersion, name) {
  const client = await connectOver(box, kind, { protocolVersion, name });
  return {
    name,
    tools: (await client.listTools()).tools.map((tool) => tool.name),
    call: (tool, args) => client.callTool({ name: tool, arguments: args }),
  };
}

/** Starts one process for all Python clients, and returns a function that connects one. */
function startPythonClients(box) {
  const [pythonPath, script] = [".tools/venv/bin/python", "support/python_clients.py"].map((file) =>
    path.join(REPOSITORY_ROOT, "tests", file),
  );
  const child = box.spawn(pythonPath, [script, JSON.stringify({ ...box.pairing, shim: box.shim, env: box.env })]);
  // Its shims must end with it, or they would start a new daemon.
  const closed = once(child, "close");
  box.defer(() => child.stdin.end() && closed);
  const pendingRequests = new Map();
  let [stderr, lastId] = ["", 0];
  child.stderr.on("data", (chunk) => (stderr += chunk));
  child.on("close", () => pendingRequests.forEach(({ reject }) => reject(new Error(stderr))));
  readline.createInterface({ input: child.stdout }).on("line", (line) => {
    const { id, response } = JSON.parse(line);
    pendingRequests.get(id).resolve(response);
  });
  const sendRequest = (request) =>
    new Promise((resolve, reject) => {
      pendingRequests.set(++lastId, { resolve, reject });
      child.stdin.write(`${JSON.stringify({ id: lastId, ...request })}\n`);
    });
  return async (kind, protocolVersion, name) => {
    const { tools, revision } = await sendRequest({ name, kind, protocolVersion });
    assert.equal(revision, protocolVersion === "legacy" ? "2025-11-25" : protocolVersion);
    return { name, tools, call: (tool, args) => sendRequest({ name, tool, args }) };
  };
}

async function runScenario({ name, tools, call }) {
  const callSuccessfully = async (tool, args) => {
    assert.ok(tools.includes(tool), `${name} lists ${tool}`);
    const result = await call(tool, args);
    assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
    return result.structuredContent;
  };
  const size = { y: 0, width: 250, height: 60 };
  const nodes = [
    { id: "a", type: "text", text: `# 你好 ${name}!\n"quoted" 😀`, x: 0, ...size },
    { id: "b", type: "link", url: "https://example.com/", x: 400, ...size },
  ];
  const edges = [{ id: "ab", fromNode: "a", fromSide: "right", toNode: "b", toSide: "left" }];
  assert.equal((await callSuccessfully("validate_canvas", { canvas: { nodes, edges } })).valid, true);
  assert.equal((await callSuccessfully("validate_canvas", { canvas: { nodes: nodes.slice(1), edges } })).valid, false);

  const created = await callSuccessfully("create_canvas", {
    filename: `plans/${name}`,
    nodes: JSON.stringify(nodes),
    edges,
  });
  const { filename } = created;
  assert.match(filename, new RegExp(`^plans/\\d{4}-\\d\\d-\\d\\d-${name}\\.canvas$`));
  assert.deepEqual(JSON.parse(fs.readFileSync(created.path, "utf8")), { nodes, edges });
  assert.ok((await callSuccessfully("list_canvases", {})).result.includes(filename));

  const recolor = { filename, update_nodes: [{ id: "a", color: "4" }], expected_revision: created.revision };
  const { revision } = await callSuccessfully("edit_canvas", recolor);
  const stale = await call("edit_canvas", { ...recolor, update_nodes: [{ id: "a", color: "5" }] });
  assert.deepEqual([stale.isError, JSON.parse(stale.content[0].text).error.code], [true, "REVISION_CONFLICT"]);
  const read = await callSuccessfully("read_canvas", { filename });
  assert.deepEqual([read.nodes, read.edges, read.revision], [[{ ...nodes[0], color: "4" }, nodes[1]], edges, revision]);

  const { matches } = await callSuccessfully("search_canvases", { query: `你好 ${name.toUpperCase()}!` });
  assert.deepEqual(
    matches.map((match) => [match.filename, match.id]),
    [[filename, "a"]],
  );
  assert.match(
    (await callSuccessfully("export_canvas", { filename, format: "markdown" })).content,
    /^# 你好[^]*\n- <https:\/\/example\.com\/>/,
  );
  assert.match((await callSuccessfully("export_canvas", { filename, format: "svg" })).content, /<svg/);

  await callSuccessfully("edit_canvas", { filename: "shared", add_nodes: [{ id: name, type: "text", text: name }] });
  const [{ browser_session_id }] = (await callSuccessfully("list_sessions", {})).sessions;
  assert.deepEqual(await callSuccessfully("list_items", { browser_session_id, query: name }), {
    query: name,
    offset: 0,
    limit: 100,
  });
}

test("ten clients share one daemon", async (t) => {
  const box = await startHttpDaemon(t);
  box.write("shared.canvas", {});
  const page = await BridgeSocket.openMapPage(box);
  page.ws.on("message", (data) => {
    const frame = JSON.parse(data);
    if (frame.type === "ping") page.send({ type: "pong" });
    else page.respond(frame, frame.params);
  });
  const connectPythonClient = startPythonClients(box);
  const clients = await Promise.all(
    CONNECTION_MODES.flatMap(([kind, protocolVersion]) => [
      connectTypeScriptClient(box, kind, protocolVersion, `ts-${kind}-${protocolVersion}`),
      connectPythonClient(kind, protocolVersion, `py-${kind}-${protocolVersion}`),
    ]),
  );
  await Promise.all(clients.map((client) => runScenario(client)));

  const names = clients.map(({ name }) => name).sort();
  assert.deepEqual(
    box
      .readJson("shared.canvas")
      .nodes.map(({ id }) => id)
      .sort(),
    names,
  );
  const { revisions } = (await clients[0].call("canvas_history", { filename: "shared" })).structuredContent;
  assert.deepEqual(
    revisions
      .slice(0, 10)
      .map(({ author }) => author)
      .sort(),
    names,
  );

  // Each client undoes its own card, so every transport must preserve the client's identity.
  for (const { name, call } of clients) {
    await call("undo", { filename: "shared" });
    names.splice(names.indexOf(name), 1);
    assert.deepEqual((box.readJson("shared.canvas").nodes ?? []).map(({ id }) => id).sort(), names);
  }
});

test("initialize accepts each protocol version that has a handshake", async (t) => {
  const box = await startHttpDaemon(t);
  for (const revision of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    const client = new LineClient(box);
    assert.equal((await client.initialize(revision)).result.protocolVersion, revision);
    assert.deepEqual(await client.call("list_sessions"), { sessions: [] });
  }
});

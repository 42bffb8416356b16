// Version 1 of the bridge and the map tools, frame by frame.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { connectClient } from "../support/clients.js";
import { MAP_ORIGIN, BridgeSocket, connectOver, startHttpDaemon } from "../support/http.js";
import { createRandom } from "../support/random.js";
import { waitUntil } from "../support/sandbox.js";

const pageArguments = { browser_session_id: "page" };
const writeArguments = { map_session_id: "map", expected_revision: 7 };
const moveArguments = { ...pageArguments, ...writeArguments, actor_ids: [1], delta: [1, 0, 0] };

async function startWithMapPage(t, args) {
  const box = await startHttpDaemon(t, args);
  return { box, page: await BridgeSocket.openMapPage(box), client: await connectClient(box) };
}

/** Sends `get_state` to `page` and answers it. Frames that the daemon sent earlier have arrived when this returns. */
async function assertRoundTrip(client, page, browser_session_id = "page") {
  const call = client.call("get_state", { browser_session_id });
  page.respond(await page.receive((frame) => frame.action === "get_state"), { alive: true });
  assert.deepEqual(await call, { alive: true });
}

const getRequests = (page) => page.inbox.filter((frame) => frame.type === "request");

// The heartbeat test waits 45 s, so the other tests run concurrently with it.
describe("the bridge", { concurrency: 2 }, () => {
  test("pings every 15 s, and closes a silent page and a late hello", async (t) => {
    const { box, page: silent, client } = await startWithMapPage(t);
    const startTime = performance.now();
    const [responsivePage, unpairedSocket] = [
      await BridgeSocket.openMapPage(box, "lively"),
      await BridgeSocket.open(box),
    ];
    assert.equal(await unpairedSocket.closed, 1008);
    assert.ok(performance.now() - startTime > 4900);
    for (const pingCount of [1, 2]) {
      assert.deepEqual(await responsivePage.receive("ping"), { type: "ping", version: 1 });
      assert.ok(performance.now() - startTime > pingCount * 14_900);
      responsivePage.send({ type: "pong" });
    }
    assert.equal(await silent.closed, 1001);
    assert.ok(performance.now() - startTime > 40_000);
    await assertRoundTrip(client, responsivePage, "lively");
  });

  test("accepts a page's handshake and lists its session", async (t) => {
    const { box, page, client } = await startWithMapPage(t);
    assert.deepEqual(page.welcome, { type: "welcome", version: 1, session_id: "page" });
    const label = "地".repeat(128);
    await BridgeSocket.openMapPage(box, "A_-9".repeat(32), { label });
    const { sessions } = await client.call("list_sessions");
    assert.ok(sessions.every(({ connected_at }) => Math.abs(Date.parse(connected_at) - Date.now()) < 600_000));
    assert.deepEqual(
      sessions.map(({ browser_session_id, label, origin, kind }) => [browser_session_id, label, origin, kind]),
      [
        ["page", "", MAP_ORIGIN, "map"],
        ["A_-9".repeat(32), label, MAP_ORIGIN, "map"],
      ],
    );
    assert.equal(
      (await client.callExpectingError("get_state", { browser_session_id: "other" })).code,
      "BROWSER_NOT_CONNECTED",
    );
  });

  test("closes a bad hello or frame with 1008, without affecting other connections", async (t) => {
    const { box, page, client } = await startWithMapPage(t);
    const hello = { type: "hello", version: 1, token: box.pairing.pairing_token, session_id: "page" };
    const serializeFrame = (frame) =>
      typeof frame === "string" || frame instanceof Buffer ? frame : JSON.stringify(frame);
    const invalidHandshakes = [
      ...[{ token: "wrong" }, { token: "" }, { token: box.pairing.http_token }, { token: undefined }],
      ...[{ version: 2 }, { version: "1" }, { version: undefined }, { type: "pong" }],
      ...[{ session_id: "" }, { session_id: "a b" }, { session_id: "x".repeat(129) }, { label: "x".repeat(129) }],
      { padding: "x".repeat(1 << 20) },
    ].map((change) => ({ ...hello, ...change }));
    for (const frame of [
      ...invalidHandshakes,
      "",
      "{",
      [...Object.values(hello), null],
      Buffer.from(serializeFrame(hello)),
    ]) {
      const socket = await BridgeSocket.open(box);
      socket.ws.send(serializeFrame(frame));
      assert.deepEqual([await socket.closed, socket.inbox], [1008, []], String(serializeFrame(frame)).slice(0, 200));
    }
    const response = { type: "response", version: 1, id: "x", ok: true, result: {} };
    const padResponse = (bytes) => serializeFrame(response).padEnd(bytes);
    const editorFrames = [
      { type: "call", version: 1, id: 1, tool: "list_canvases", arguments: {} },
      { type: "open", version: 1, id: 1, filename: "a" },
      { type: "files", version: 1, id: 1 },
    ];
    const changes = [{ version: 2 }, { ok: "yes" }, { result: [] }, { ok: false }, { id: undefined }];
    const responses = changes.map((change) => ({ ...response, ...change }));
    const oversized = [padResponse((1 << 20) + 1), padResponse(5 << 20)];
    for (const frame of [hello, "null", Buffer.from("{}"), ...responses, ...editorFrames, ...oversized]) {
      const other = await BridgeSocket.openMapPage(box, "other");
      other.ws.send(serializeFrame(frame));
      assert.deepEqual([await other.closed, other.inbox], [1008, []], String(serializeFrame(frame)).slice(0, 200));
    }
    page.ws.send(padResponse(1 << 20));
    await assertRoundTrip(client, page);
  });

  test("sends each tool as its action, with defaults and nothing else", async (t) => {
    const { page, client } = await startWithMapPage(t);
    const paging = { offset: 0, limit: 100 };
    const maxInteger = Number.MAX_SAFE_INTEGER;
    const ids = new Set();
    for (const [action, args, defaults] of [
      ["get_state", {}, {}],
      ["list_items", {}, { query: "", ...paging }],
      ["list_items", { query: "墙".repeat(200), offset: 5, limit: 500 }, {}],
      ["list_actors", {}, { ...paging, selected_only: false }],
      ["list_actors", { ...writeArguments, item_id: maxInteger, selected_only: true }, paging],
      ["select_actors", { ...writeArguments, actor_ids: [] }, { mode: "replace" }],
      ["select_actors", { ...writeArguments, actor_ids: [...Array(256).keys()], mode: "toggle" }, {}],
      ["place_actor", { ...writeArguments, item_id: 3, cell: [-maxInteger, 0, 2] }, { rotation_index: 0 }],
      [
        "place_actor",
        { ...writeArguments, item_id: 3, cell: [0, 0, 0], rotation_index: 3, color_linear_rgb: [1, 0.5, 7] },
        {},
      ],
      [
        "move_actors",
        { ...writeArguments, actor_ids: "[4]", delta: ["1", 2, 3] },
        { actor_ids: [4], delta: [1, 2, 3] },
      ],
      ["delete_actors", { ...writeArguments, actor_ids: [4, 5] }, {}],
      ["undo", writeArguments, {}],
      ["redo", writeArguments, {}],
    ]) {
      const call = client.callTool({ name: action, arguments: { ...pageArguments, ...args } });
      const { id, ...request } = await page.receive("request");
      assert.deepEqual(request, { type: "request", version: 1, action, params: { ...args, ...defaults } });
      assert.match(id, /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$/);
      assert.ok(!ids.has(id) && ids.add(id));
      const result = { action, unheard_of: { list: [1.5, null, "雪\n"] } };
      page.ws.send(JSON.stringify({ type: "response", version: 1, id, ok: true, result }, null, 2));
      const { structuredContent, content } = await call;
      assert.deepEqual([structuredContent, JSON.parse(content[0].text)], [result, result]);
    }
  });

  test("checks limits before sending, and names the field", async (t) => {
    const { page, client } = await startWithMapPage(t);
    const placeArguments = { ...writeArguments, item_id: 1, cell: [0, 0, 0] };
    for (const [tool, args, field] of [
      ["list_items", { query: "x".repeat(201) }, "query"],
      ["list_items", { limit: 0 }, "limit"],
      ["list_items", { limit: 501 }, "limit"],
      ["list_actors", { offset: -1 }, "offset"],
      ["select_actors", { ...writeArguments, actor_ids: [1, 1] }, "actor_ids"],
      ["select_actors", { ...writeArguments, actor_ids: [...Array(257).keys()] }, "actor_ids"],
      ["select_actors", { ...writeArguments, actor_ids: [true] }, "actor_ids[0]"],
      ["select_actors", { ...writeArguments, actor_ids: [], mode: "all" }, "mode"],
      ["place_actor", { ...placeArguments, item_id: 2 ** 53 }, "item_id"],
      ["place_actor", { ...placeArguments, cell: [0, 0] }, "cell"],
      ["place_actor", { ...placeArguments, cell: [0, 0.5, 0] }, "cell[1]"],
      ["place_actor", { ...placeArguments, rotation_index: 4 }, "rotation_index"],
      ["place_actor", { ...placeArguments, color_linear_rgb: [0, 0, "NaN"] }, "color_linear_rgb[2]"],
      ["place_actor", { ...placeArguments, script: "alert(1)" }, "script"],
      ["move_actors", { ...moveArguments, actor_ids: [] }, "actor_ids"],
      ["delete_actors", { ...writeArguments, actor_ids: [] }, "actor_ids"],
      ["undo", { ...writeArguments, expected_revision: -1 }, "expected_revision"],
      ["redo", { expected_revision: 1 }, "map_session_id"],
    ]) {
      const { code, details } = await client.callExpectingError(tool, { ...pageArguments, ...args });
      assert.deepEqual([tool, code, details.field], [tool, "INVALID_PARAMS", field]);
    }
    await assertRoundTrip(client, page);
    assert.deepEqual(getRequests(page), []);
  });

  test("keeps the code and details of a page's error", async (t) => {
    const { page, client } = await startWithMapPage(t);
    const call = client.callTool({ name: "move_actors", arguments: moveArguments });
    const sent = { code: "CELL_OCCUPIED", message: "Taken", details: { cell: [1, 0, 0] } };
    page.send({ type: "response", id: (await page.receive("request")).id, ok: false, error: sent });
    const { isError, structuredContent } = await call;
    assert.deepEqual(
      [isError, structuredContent],
      [true, { error: { ...sent, details: { browser_details: sent.details } } }],
    );
  });

  test("replaces a connection, whose calls fail and are not sent again", async (t) => {
    const { box, page, client } = await startWithMapPage(t);
    const sent = client.callExpectingError("move_actors", moveArguments);
    const request = await page.receive("request");
    const queued = client.callExpectingError("move_actors", moveArguments);
    (await BridgeSocket.openMapPage(box, "bystander")).respond(request);
    await assertRoundTrip(client, page);
    const replacementPage = await BridgeSocket.openMapPage(box);
    replacementPage.respond(request);
    assert.equal(await page.closed, 1012);
    assert.deepEqual(
      (await Promise.all([sent, queued])).map(({ code, details }) => [code, details.outcome]),
      [
        ["BROWSER_DISCONNECTED", "unknown"],
        ["BROWSER_DISCONNECTED", "not_sent"],
      ],
    );
    await assertRoundTrip(client, replacementPage);
    assert.deepEqual(getRequests(replacementPage), []);
    assert.equal((await client.call("list_sessions")).sessions.length, 2);
  });

  test("serializes writes across clients, even after a cancellation, without blocking reads", async (t) => {
    const { box, page, client } = await startWithMapPage(t);
    const other = await connectOver(box, "http");
    const [running, waiting] = [new AbortController(), new AbortController()];
    const startMove = (delta, { signal }) =>
      assert.rejects(client.callTool({ name: "move_actors", arguments: { ...moveArguments, delta } }, { signal }));
    const cancelled = [startMove([1, 1, 1], running)];
    const first = await page.receive("request");
    cancelled.push(startMove([2, 2, 2], waiting));
    const last = other.call("move_actors", moveArguments);
    await assertRoundTrip(other, page);
    [waiting, running].forEach((controller) => controller.abort());
    await Promise.all(cancelled);
    await assertRoundTrip(client, page);
    assert.deepEqual(getRequests(page), []);
    page.respond(first);
    const second = await page.receive("request");
    assert.deepEqual(second.params.delta, moveArguments.delta);
    page.respond(second, { revision: 9 });
    page.respond(second, { revision: 10 });
    assert.deepEqual(await last, { revision: 9 });
  });

  test("times out, and ignores the late response", async (t) => {
    const { page, client } = await startWithMapPage(t, ["--request-timeout", "2"]);
    const { code, details } = await client.callExpectingError("move_actors", moveArguments);
    assert.deepEqual([code, details], ["BROWSER_TIMEOUT", { outcome: "unknown" }]);
    page.respond(await page.receive("request"));
    await assertRoundTrip(client, page);
    assert.deepEqual(getRequests(page), []);
  });

  test("fails the calls of a page that stops reading, and serves the others", async (t) => {
    const box = await startHttpDaemon(t, ["--request-timeout", "2"]);
    const [page, client] = [await BridgeSocket.openMapPage(box), await connectOver(box, "http")];
    const other = await BridgeSocket.openMapPage(box, "other");
    page.ws.pause();
    const args = { ...pageArguments, map_session_id: "x".repeat(900_000) };
    const failures = await Promise.all(
      Array.from({ length: 40 }, () => client.callExpectingError("list_actors", args)),
    );
    assert.ok(failures.every(({ code }) => code === "BROWSER_TIMEOUT"));
    assert.ok(
      failures.some(({ details }) => details.outcome === "not_sent"),
      "the queue is bounded",
    );
    await assertRoundTrip(client, other, "other");
  });

  test("does not resend a write when the daemon dies, and closes with 1001 at shutdown", async (t) => {
    const { box, page, client } = await startWithMapPage(t);
    const call = client.callExpectingError("move_actors", moveArguments);
    await page.receive("request");
    await box.killDaemon();
    assert.equal((await call).details.outcome, "unknown");
    await client.call("list_sessions");
    const reconnectedPage = await BridgeSocket.openMapPage(box);
    await assertRoundTrip(client, reconnectedPage);
    await box.run(["stop"]);
    assert.deepEqual([await reconnectedPage.closed, getRequests(reconnectedPage)], [1001, []]);
  });

  test("limits unpaired sockets and tabs without locking a page out", async (t) => {
    const { box, client } = await startWithMapPage(t);
    const silent = [];
    for (let count = 0; count < 40; count++) silent.push(await BridgeSocket.open(box));
    await assertRoundTrip(client, await BridgeSocket.openMapPage(box, "real"), "real");
    assert.equal(await silent[0].closed, 1013);
    for (let count = 2; count < 128; count++) await BridgeSocket.openMapPage(box, `tab${count}`);
    await assert.rejects(BridgeSocket.openMapPage(box, "one-too-many"), /1013/);
    await assertRoundTrip(client, await BridgeSocket.openMapPage(box));
  });

  test("survives malformed frames (seeded)", async (t) => {
    const { box, page, client } = await startWithMapPage(t);
    const { below, pick } = createRandom(Number(process.env.CANVASD_SEED ?? 1));
    const fragments = [
      '"',
      "\\",
      "{",
      "}",
      "[".repeat(300),
      ",",
      ":",
      "null",
      "1e400",
      "-0",
      "\\ud83d",
      "\0",
      "雪",
      "",
    ];
    const mutateText = (text) => {
      const offset = below(text.length);
      return text.slice(0, offset) + pick(fragments) + text.slice(offset + below(4));
    };
    const hello = JSON.stringify({ type: "hello", version: 1, token: box.pairing.pairing_token, session_id: "fuzzed" });
    for (let round = 0; round < Number(process.env.CANVASD_FUZZ_ROUNDS ?? 200); round++) {
      const mutatesHello = round % 4 === 0;
      const socket = mutatesHello ? await BridgeSocket.open(box) : await BridgeSocket.openMapPage(box, "fuzzed");
      const call = mutatesHello
        ? null
        : client.callTool({ name: "get_state", arguments: { browser_session_id: "fuzzed" } });
      const body = { ok: round % 2 === 0, result: { a: [1, "two"] }, error: { code: "X", message: "m", details: [3] } };
      const id = call && (await socket.receive("request")).id;
      const frame = mutateText(mutatesHello ? hello : JSON.stringify({ type: "response", version: 1, id, ...body }));
      socket.ws.send(frame);
      socket.ws.send("no frame");
      assert.equal(await socket.closed, 1008, frame);
      if (call) assert.equal(typeof (await call).structuredContent, "object", frame);
    }
    await assertRoundTrip(client, page);
    await waitUntil(async () => (await client.call("list_sessions")).sessions.length === 1);
    assert.doesNotMatch(box.daemon.log, /panic/);
  });

  test("restricts the tools with --tools and --read-only", async (t) => {
    const { box } = await startWithMapPage(t);
    const listToolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name).sort();
    const readToolNames = ["get_state", "list_actors", "list_items", "list_sessions"];
    const writeToolNames = ["delete_actors", "move_actors", "place_actor", "redo", "select_actors", "undo"];
    assert.deepEqual(
      await listToolNames(await connectClient(box, { args: ["--tools", "map"] })),
      [...readToolNames, ...writeToolNames].sort(),
    );
    const reader = await connectClient(box, { args: ["--tools", "map", "--read-only"] });
    assert.deepEqual(await listToolNames(reader), readToolNames);
    assert.equal((await reader.callExpectingError("move_actors", moveArguments)).code, "READ_ONLY");
    const canvasClient = await connectClient(box, { args: ["--tools", "canvas"] });
    assert.ok(!(await listToolNames(canvasClient)).includes("place_actor"));
    assert.deepEqual(await canvasClient.call("list_sessions"), { sessions: [] });
  });
});

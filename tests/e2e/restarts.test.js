// A daemon crash or shutdown at any moment is transparent to its clients.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connectClient, PROTOCOL_VERSIONS } from "../support/clients.js";
import { LineClient, STATELESS_REQUEST_META } from "../support/lines.js";
import { getCpuTime, isLinux, getMemoryUsage } from "../support/processes.js";
import { waitUntil, createSandbox } from "../support/sandbox.js";

const createCardWithoutId = (text) => ({ type: "text", text, x: 0, y: 0, width: 200, height: 60 });
const createBoard = (...texts) => ({
  nodes: texts.map((text) => ({ id: text, ...createCardWithoutId(text) })),
  edges: [],
});
const readCardTexts = (box) => box.readJson("board.canvas").nodes.map((node) => node.text);

/** The card has no id, so a write that applied twice would show as two cards. */
const createAddRequest = (text) => ({
  filename: "board",
  add_nodes: [createCardWithoutId(text)],
  include_canvas: false,
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  test(`under load, repeated ${signal} loses no write and repeats none`, async (t) => {
    const box = await createSandbox(t);
    box.write("board.canvas", createBoard());
    const clients = await Promise.all(
      [...PROTOCOL_VERSIONS, ...PROTOCOL_VERSIONS].map((protocolVersion) => connectClient(box, { protocolVersion })),
    );
    const [acknowledged, progress] = [[], clients.map(() => 0)];
    let isDone = false;
    const workers = clients.map(async (client, index) => {
      while (!isDone) {
        const text = `${index}-${progress[index]}`;
        await client.call("edit_canvas", createAddRequest(text));
        acknowledged.push(text);
        const { nodes } = await client.call("read_canvas", { filename: "board", limit: 100_000 });
        assert.ok(nodes.some((node) => node.text === text));
        progress[index]++;
      }
    });
    const killRepeatedly = async () => {
      for (let round = 0; round < 15 && !isDone; round++) {
        const before = [...progress];
        await waitUntil(() => isDone || progress.every((count, index) => count > before[index]));
        await box.killDaemon(signal);
      }
    };
    await Promise.all([...workers, killRepeatedly()].map((task) => task.finally(() => (isDone = true))));
    assert.deepEqual(readCardTexts(box).sort(), acknowledged.sort());
    assert.deepEqual(fs.readdirSync(box.vault), ["board.canvas"]);
    assert.equal(clients.map((client) => client.stderr).join(""), "");
  });
}

test("writes that were committed but not acknowledged apply once, in order, even after stdin closes", async (t) => {
  const box = await createSandbox(t);
  box.write("board.canvas", createBoard("padding ".repeat(4000)));
  const client = await LineClient.initialized(box);
  // The client does not read, so some replies are still buffered in the daemon when it is killed.
  client.child.stdout.pause();
  const cardTexts = Array.from({ length: 60 }, (_, index) => `card ${index}`);
  const createCall = (text) => ({
    name: "edit_canvas",
    arguments: { ...createAddRequest(text), include_canvas: true },
  });
  const ids = cardTexts.map((text) => client.send("tools/call", createCall(text)));
  client.child.stdin.end();
  await waitUntil(() => readCardTexts(box).length > 30);
  await box.killDaemon();
  client.child.stdout.resume();

  assert.equal(await client.exited, 0);
  const replies = client.inbox.filter((message) => !message.method);
  assert.deepEqual(
    replies.map(({ id, result }) => [id, result.isError]),
    ids.map((id) => [id, false]),
  );
  assert.deepEqual(readCardTexts(box).slice(1), cardTexts);
});

test("subscriptions of both protocol versions survive a kill and a stop", async (t) => {
  const box = await createSandbox(t);
  const uri = "canvas://file/board.canvas";
  box.write("board.canvas", createBoard("a"));
  const [legacy, stateless] = [await LineClient.initialized(box), new LineClient(box)];
  await legacy.request("resources/subscribe", { uri });
  const id = stateless.send("subscriptions/listen", {
    _meta: STATELESS_REQUEST_META,
    notifications: { resourceSubscriptions: [uri] },
  });
  await stateless.receive((message) => message.method === "notifications/subscriptions/acknowledged");

  const assertBothNotified = async () => {
    const isUpdate = (message) => message.method === "notifications/resources/updated";
    const [legacyUpdate, statelessUpdate] = await Promise.all([legacy.receive(isUpdate), stateless.receive(isUpdate)]);
    const subscription = statelessUpdate.params._meta["io.modelcontextprotocol/subscriptionId"];
    assert.deepEqual([legacyUpdate.params.uri, statelessUpdate.params.uri, subscription], [uri, uri, id]);
  };
  for (const stopDaemon of [() => box.killDaemon(), () => box.run(["stop"])]) {
    await stopDaemon();
    const writer = await LineClient.initialized(box);
    await assertBothNotified();
    await writer.call("edit_canvas", createAddRequest("more"));
    await assertBothNotified();
    await writer.end();
  }
  assert.deepEqual([await legacy.end(), await stateless.end()], [0, 0]);
  assert.deepEqual(
    [...legacy.inbox, ...stateless.inbox].filter(({ method }) => !method?.includes("resources/")),
    [],
  );
});

test("while no daemon can start, requests get an error, and the client recovers afterwards", async (t) => {
  const box = await createSandbox(t);
  const client = await LineClient.initialized(box);
  await box.run(["stop"]);
  const lock = path.join(box.configDirectory, "run/daemon.lock");
  fs.rmSync(lock);
  fs.mkdirSync(lock);
  assert.match((await client.request("ping")).error.message, /daemon did not start: cannot lock/);
  fs.rmdirSync(lock);
  assert.deepEqual((await client.call("list_canvases")).result, []);
});

test("64 clients work concurrently in separate roots, and killing some does not affect the rest", async (t) => {
  const box = await createSandbox(t);
  const runClient = async (index) => {
    const client = await LineClient.initialized(box, { args: ["--root", box.resolvePath(`root ${index}`)] });
    await client.call("create_canvas", { filename: `own ${index}`, date_prefix: false, ...createBoard("a") });
    const pendingEdit = client.call("edit_canvas", { ...createAddRequest("b"), filename: `own ${index}` });
    if (index % 4 === 0) return client.child.kill("SIGKILL") && pendingEdit.catch(() => {});
    assert.equal((await pendingEdit).node_count, 2);
    assert.deepEqual((await client.call("list_canvases")).result, [`own ${index}.canvas`]);
  };
  await Promise.all(Array.from({ length: 64 }, (_, index) => runClient(index)));
  await waitUntil(async () => (await box.getStatus()).clients.length === 48);
});

test("the log holds neither card text nor tokens, even at trace", async (t) => {
  const box = await createSandbox(t, { env: { RUST_LOG: "trace" } });
  const client = await LineClient.initialized(box, { args: ["--transport", "all"] });
  const { http_token, pairing_token } = await box.runJson(["pair"]);
  await client.call("create_canvas", { filename: "board", ...createBoard("confidential") });
  client.sendLine('{"id":"broken","params":"confidential');
  await client.waitForReply("broken");
  const headers = { authorization: `Bearer ${http_token}`, "content-type": "application/json" };
  await fetch(`${box.url}/mcp`, { method: "POST", headers, body: '"confidential"' });
  await box.run(["stop"]);

  const log = fs.readFileSync(path.join(box.configDirectory, "daemon.log"), "utf8");
  assert.match(log, /client connected/);
  for (const secret of ["confidential", http_token, pairing_token]) assert.ok(!log.includes(secret), log);
});

test("an idle daemon releases the memory of a large call, and then uses no CPU", { skip: !isLinux }, async (t) => {
  const box = await createSandbox(t);
  const client = await LineClient.initialized(box);
  await client.call("list_canvases");
  const { pid } = await box.getStatus();
  const before = getMemoryUsage(pid).anonymous;
  const canvas = createBoard(...Array.from({ length: 30_000 }, (_, index) => `card ${index}`));
  assert.equal((await client.call("validate_canvas", { canvas })).valid, true);
  assert.ok(getMemoryUsage(pid).peak > before + 30);
  await waitUntil(() => getMemoryUsage(pid).anonymous < before + 6, "memory to be released");

  await sleep(500);
  const cpuTimeBefore = getCpuTime(pid);
  await sleep(1500);
  assert.ok(getCpuTime(pid) - cpuTimeBefore <= 10);
});

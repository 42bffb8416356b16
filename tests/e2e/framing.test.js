// For any input to the shim, each request gets exactly one response and the connection stays open.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { LineClient, STATELESS_REQUEST_META } from "../support/lines.js";
import { isLinux, getMemoryUsage } from "../support/processes.js";
import { createRandom } from "../support/random.js";
import { waitUntil, waitForExit, createSandbox } from "../support/sandbox.js";

const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const formatRequest = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", method, params, id });
const parseMessages = (text) => text.trimEnd().split("\n").map(JSON.parse);

test("piped input is fully processed despite a BOM, CRLF, blank lines and no final newline", async (t) => {
  const box = await createSandbox(t);
  const formatListRequest = (id) => formatRequest(id, "tools/list", { _meta: STATELESS_REQUEST_META });
  const reply = '{"jsonrpc":"2.0","id":1,"result":{}}';
  const input = `\ufeff${formatListRequest("a")}\r\n\r\n${reply}\n  \n${formatListRequest("b")}\nnonsense`;
  const { code, stdout } = await waitForExit(box.spawn(box.shim), input);
  const responses = parseMessages(stdout).map(({ id, result, error }) => `${id} ${result ? "ok" : error.code}`);
  assert.deepEqual([code, responses.sort()], [0, ["a ok", "b ok", "null -32700"]]);
});

test("every valid request gets a response among malformed messages and arbitrary chunking", async (t) => {
  const box = await createSandbox(t);
  const client = await LineClient.initialized(box);
  const random = createRandom(2027);
  const fragments = ['"', "\\", "{", "}", "[", ",", ":", "\r", "\0", "\xff", "1e400", "\\ud83d", ""];
  const lines = [];
  for (let n = 0; n < 600; n++) {
    const call = formatRequest(`bad ${n}`, "tools/call", { name: "list_canvases", arguments: { folder: '"id":1}' } });
    const offset = random.below(call.length);
    const rest = random.below(8) ? call.slice(offset + random.below(3)) : "";
    lines.push(call.slice(0, offset) + random.pick(fragments) + rest, formatRequest(`good ${n}`, "ping"));
  }
  const bytes = Buffer.from(`${lines.join("\n")}\n`, "latin1");
  for (let offset = 0; offset < bytes.length;) {
    const chunk = bytes.subarray(offset, (offset += 1 + random.below(300)));
    await new Promise((resolve) => client.child.stdin.write(chunk, resolve));
  }
  assert.equal(await client.end(), 0);

  const ids = client.inbox.map((reply) => reply.id).filter((id) => /^(good|bad) \d+$/.test(id));
  assert.equal(client.inbox.filter(({ id, result }) => /^good/.test(id) && result).length, 600);
  assert.ok(client.inbox.length > 1100, "nearly every malformed message gets a response too");
  assert.equal(new Set(ids.filter((id) => id.startsWith("good"))).size, 600);
  assert.ok(!client.inbox.some((reply) => reply.error?.message.includes("daemon exited")));
});

test("a message at the limit is served, and a larger one is rejected with its id in bounded memory", async (t) => {
  const box = await createSandbox(t);
  const client = await LineClient.initialized(box);
  const createPaddedRequest = (id, bytes) => {
    const [head, tail] = ['{"jsonrpc":"2.0","method":"tools/call","params":{"name":"x","a":"', `"},"id":"${id}"}`];
    return Buffer.concat([Buffer.from(head), Buffer.alloc(bytes - head.length - tail.length, "x"), Buffer.from(tail)]);
  };
  for (const bytes of [MAX_MESSAGE_BYTES + 1, 3 * MAX_MESSAGE_BYTES]) {
    client.sendLine(createPaddedRequest("over", bytes));
    assert.match((await client.waitForReply("over")).error.message, /^TOO_LARGE: .* 64 MiB/);
  }
  if (isLinux) assert.ok(getMemoryUsage(client.child.pid).peak < 150);

  client.sendLine(createPaddedRequest("at", MAX_MESSAGE_BYTES));
  assert.match((await client.waitForReply("at")).error.message, /Unknown tool/);
  assert.deepEqual((await client.request("ping")).result, {});
  if (isLinux) await waitUntil(() => getMemoryUsage(client.child.pid).anonymous < 5, "the shim to release its buffers");
});

test("a client that stops reading blocks no other client, and later gets every reply", async (t) => {
  const box = await createSandbox(t);
  const [blockedClient, other] = [await LineClient.initialized(box), await LineClient.initialized(box)];
  const { pid } = await box.getStatus();
  // The error for an unknown method echoes its name, which produces large replies cheaply.
  const sendLargeRequests = () => Array.from({ length: 300 }, () => blockedClient.send("x".repeat(100_000)));
  blockedClient.child.stdout.pause();
  const ids = sendLargeRequests();
  await sleep(300);
  assert.deepEqual((await other.request("ping")).result, {});
  assert.ok(
    blockedClient.child.stdin.writableLength > 20e6,
    "the daemon stopped reading, rather than queueing replies",
  );

  await box.run(["stop"]);
  assert.notEqual((await box.getStatus())?.pid, pid);
  blockedClient.child.stdout.resume();
  const replies = await Promise.all(ids.map((id) => blockedClient.waitForReply(id)));
  assert.ok(replies.every((reply) => reply.error.code === -32601));
  assert.deepEqual([await blockedClient.end(), blockedClient.inbox], [0, []]);
});

test("the 257th client is rejected with the reason, and connects once another disconnects", async (t) => {
  const box = await createSandbox(t);
  const clients = [];
  while (clients.length < 256) {
    clients.push(...(await Promise.all(Array.from({ length: 16 }, () => LineClient.initialized(box)))));
  }
  const rejectedShim = await waitForExit(box.spawn(box.shim));
  assert.equal(rejectedShim.code, 2);
  assert.match(rejectedShim.stderr, /limit of 256 clients/);

  clients[0].child.kill("SIGKILL");
  await waitUntil(async () => (await box.getStatus()).clients.length === 255);
  await LineClient.initialized(box);
});

test("a client may use one id for every call", async (t) => {
  const box = await createSandbox(t);
  const client = await LineClient.initialized(box);
  for (let round = 0; round < 300; round++) {
    client.sendLine(formatRequest(0, "tools/call", { name: "validate_canvas", arguments: { canvas: {} } }));
    assert.equal((await client.waitForReply(0)).result.structuredContent.valid, true);
  }
  assert.deepEqual([await client.end(), client.inbox], [0, []]);
});

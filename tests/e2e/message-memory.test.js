// On every transport, a message of many small values costs a small multiple of its size.

import assert from "node:assert/strict";
import { test } from "node:test";
import { EditorTab } from "../support/editor-tab.js";
import { connectOver, startHttpDaemon } from "../support/http.js";
import { LineClient } from "../support/lines.js";
import { getMemoryUsage, isLinux } from "../support/processes.js";

const MESSAGE_MEGABYTES = 4;
const MAX_GROWTH_MEGABYTES = 10 * MESSAGE_MEGABYTES;
const MANY_VALUES = Array(MESSAGE_MEGABYTES * 2 ** 17).fill({ a: 0 });
const options = { skip: !isLinux && "peak memory is read from /proc" };

async function assertBoundedMemory(pid, sendMessages) {
  const initialPeak = getMemoryUsage(pid).peak;
  await sendMessages();
  const growth = getMemoryUsage(pid).peak - initialPeak;
  assert.ok(growth < MAX_GROWTH_MEGABYTES, `the peak grew by ${growth} MB`);
}

for (const [transport, protocolVersion] of [
  ["stdio", "legacy"],
  ["sse", "legacy"],
  ["http", "legacy"],
  ["http", "2026-07-28"],
]) {
  test(`a message of many values is rejected cheaply over ${transport} (${protocolVersion})`, options, async (t) => {
    const box = await startHttpDaemon(t);
    const client = await connectOver(box, transport, { protocolVersion });
    await client.call("list_canvases");
    await assertBoundedMemory(box.daemon.pid, async () => {
      for (const tool of ["list_canvases", "get_state"]) {
        const error = await client.callExpectingError(tool, { unknown: MANY_VALUES });
        assert.match(error.message, /no argument `unknown`/);
      }
      const _meta = { unknown: MANY_VALUES };
      await assert.rejects(client.callTool({ name: "list_canvases", arguments: {}, _meta }), /TOO_LARGE/);
      await assert.rejects(client.listTools({ _meta }), /TOO_LARGE/);
    });
    await client.call("list_canvases");
  });
}

test("the shim builds no tree for a large notification or handshake", options, async (t) => {
  const client = new LineClient(await startHttpDaemon(t));
  await client.initialize("2025-03-26");
  await assertBoundedMemory(client.child.pid, async () => {
    client.notify("notifications/cancelled", { requestId: 99, unknown: MANY_VALUES });
    client.sendLine(JSON.stringify(MANY_VALUES));
    assert.match((await client.request("initialize", { unknown: MANY_VALUES })).error.message, /TOO_LARGE/);
  });
});

test("an editor frame of many values is rejected cheaply", options, async (t) => {
  const box = await startHttpDaemon(t);
  const tab = await EditorTab.connect(box);
  await tab.call("list_canvases", {});
  await assertBoundedMemory(box.daemon.pid, async () => {
    assert.match((await tab.call("list_canvases", { unknown: MANY_VALUES })).error.message, /no argument `unknown`/);
    assert.match(
      (await tab.sendRequest({ type: "files", unknown: MANY_VALUES })).error.message,
      /more than \d+ values/,
    );
  });
});

// A panic in a request handler or a background task ends one request or connection, never the daemon.

import assert from "node:assert/strict";
import { test } from "node:test";
import { EditorTab } from "../support/editor-tab.js";
import { Failpoints } from "../support/failpoints.js";
import { connectOver, sendHttpRequest } from "../support/http.js";
import { addCard, createPlanSandbox, readCardIds } from "../support/storage.js";

async function startDaemon(t) {
  const box = await createPlanSandbox(t);
  const failpoints = new Failpoints(box);
  const { pid } = await box.serve();
  box.pairing = await box.runJson(["pair"]);
  const assertDaemonSurvived = async () => {
    assert.ok(failpoints.haveAllFired());
    assert.equal((await box.getStatus()).pid, pid);
  };
  return { box, failpoints, assertDaemonSurvived };
}

for (const transport of ["stdio", "http", "sse"]) {
  test(`a panic in an MCP handler fails only that request over ${transport}`, async (t) => {
    const { box, failpoints, assertDaemonSurvived } = await startDaemon(t);
    const client = await connectOver(box, transport);
    const requests = [
      () => client.call("list_sessions"),
      () => client.call("read_canvas", { filename: "plan" }),
      () => client.listResources(),
      () => client.readResource({ uri: "canvas://schema" }),
    ];
    for (const sendRequest of requests) {
      failpoints.set("mcp_request", "panic");
      await assert.rejects(sendRequest, /Internal error in canvasd/);
      await sendRequest();
    }
    await assertDaemonSurvived();
  });
}

test("a panic in a control request or an HTTP route fails only that request", async (t) => {
  const { box, failpoints, assertDaemonSurvived } = await startDaemon(t);
  failpoints.set("control_request", "panic");
  const { code, stderr } = await box.run(["status"]);
  assert.deepEqual([code, /internal error/.test(stderr)], [2, true]);

  failpoints.set("http_request", "panic");
  assert.equal((await sendHttpRequest(box, "GET", "/healthz")).statusCode, 500);
  assert.equal((await sendHttpRequest(box, "GET", "/healthz")).statusCode, 200);
  await assertDaemonSurvived();
});

test("a panic in an editor session fails one request, or closes one tab, which can reconnect", async (t) => {
  const { box, failpoints, assertDaemonSurvived } = await startDaemon(t);
  const tab = await EditorTab.connect(box);
  const openRequest = { type: "open", filename: "plan" };
  failpoints.set("editor_request", "panic");
  assert.equal((await tab.sendRequest(openRequest)).error.code, "INTERNAL");
  assert.equal((await tab.sendRequest(openRequest)).type, "reply");

  const agent = await connectOver(box, "stdio");
  failpoints.set("editor_event", "panic");
  await addCard(agent, "b");
  assert.equal(await tab.closed, 1001);
  const reconnectedTab = await EditorTab.connect(box, { token: tab.token });
  const { result } = await reconnectedTab.sendRequest(openRequest);
  assert.deepEqual([result.nodes.length, readCardIds(box)], [2, ["a", "b"]]);
  await assertDaemonSurvived();
});

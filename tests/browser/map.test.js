// All ten map tools, through the test map page in Chromium, with two tabs and two MCP clients.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { connectOver, startHttpDaemon } from "../support/http.js";

async function servePage(t) {
  const html = fs.readFileSync(new URL("../fixtures/map-page.html", import.meta.url));
  const server = http.createServer((_, response) => response.setHeader("content-type", "text/html").end(html));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test("two clients drive two map tabs", async (t) => {
  const origin = await servePage(t);
  const box = await startHttpDaemon(t, ["--allowed-origin", origin]);
  const browser = await launchBrowser(t);
  const pairPage = async (label, token, outcome) => {
    const page = await browser.newPage();
    await page.goto(`${origin}/${label}`);
    await page.fill("#url", box.pairing.bridge_url);
    await page.fill("#token", token);
    await page.click("#connect");
    await page.getByText(outcome).waitFor();
    return page;
  };
  const left = await pairPage("#left", box.pairing.pairing_token, "paired");
  const right = await pairPage("#right", box.pairing.pairing_token, "paired");
  await pairPage("#wrong", box.pairing.http_token, "closed 1008");
  const getActorLabels = (page, selector = ".actor") =>
    page.locator(selector).evaluateAll((tiles) => tiles.map((tile) => `${tile.textContent} ${tile.title}`));
  const [first, second] = [
    await connectOver(box, "stdio"),
    await connectOver(box, "http", { protocolVersion: "2026-07-28" }),
  ];

  const { sessions } = await first.call("list_sessions");
  assert.deepEqual(
    sessions.map((session) => [session.label, session.origin]),
    [
      ["#left", origin],
      ["#right", origin],
    ],
  );
  const [onLeft, onRight] = sessions.map(({ browser_session_id }) => ({ browser_session_id }));
  assert.equal((await first.callExpectingError("list_actors", onLeft)).code, "NO_MAP");
  await left.click("#new-map");
  await right.click("#new-map");
  const getWriteArguments = async (tab) => {
    const { map_session_id, revision } = await second.call("get_state", tab);
    return { ...tab, map_session_id, expected_revision: revision };
  };

  const { items } = await second.call("list_items", { ...onLeft, query: "木" });
  assert.deepEqual(items, [{ item_id: Number.MAX_SAFE_INTEGER, name: "木箱" }]);
  const empty = await getWriteArguments(onLeft);
  const crate = { item_id: items[0].item_id, cell: [1, 2, 0], rotation_index: 1, color_linear_rgb: [1, 0.25, 0] };
  await first.call("place_actor", { ...empty, ...crate });
  await second.call("place_actor", { ...(await getWriteArguments(onLeft)), item_id: 1001, cell: [3, 2, 0] });
  assert.deepEqual((await second.call("list_actors", { ...onLeft, limit: 1 })).actors, [{ editor_id: 1, ...crate }]);
  assert.deepEqual([await getActorLabels(left), await getActorLabels(right)], [["木箱 1,2,0", "Wall 3,2,0"], []]);

  await first.call("select_actors", { ...(await getWriteArguments(onLeft)), actor_ids: [1] });
  await second.call("select_actors", { ...(await getWriteArguments(onLeft)), actor_ids: [1, 2], mode: "toggle" });
  assert.deepEqual(await getActorLabels(left, ".selected"), ["Wall 3,2,0"]);
  assert.equal((await first.call("list_actors", { ...onLeft, selected_only: true })).actors[0].editor_id, 2);

  for (const [client, tool, args, after] of [
    [second, "move_actors", { actor_ids: [1, 2], delta: [0, -1, 1] }, ["木箱 1,1,1", "Wall 3,1,1"]],
    [first, "delete_actors", { actor_ids: [1] }, ["Wall 3,1,1"]],
    [second, "undo", {}, ["木箱 1,1,1", "Wall 3,1,1"]],
    [first, "undo", {}, ["木箱 1,2,0", "Wall 3,2,0"]],
    [second, "redo", {}, ["木箱 1,1,1", "Wall 3,1,1"]],
  ]) {
    await client.call(tool, { ...(await getWriteArguments(onLeft)), ...args });
    assert.deepEqual(await getActorLabels(left), after, tool);
  }

  const move = { ...(await getWriteArguments(onLeft)), actor_ids: [1], delta: [2, 0, 0] };
  const occupiedError = await first.callExpectingError("move_actors", move);
  assert.deepEqual(
    [occupiedError.code, occupiedError.details],
    ["CELL_OCCUPIED", { browser_details: { cell: [3, 1, 1] } }],
  );
  assert.equal((await first.callExpectingError("move_actors", { ...move, ...empty })).code, "REVISION_CONFLICT");
  assert.equal((await first.callExpectingError("move_actors", { ...move, ...onRight })).code, "STALE_SESSION");
  await left.uncheck("#editing");
  assert.equal((await second.callExpectingError("move_actors", move)).code, "EDIT_MODE_REQUIRED");

  const placeRequest = { ...(await getWriteArguments(onRight)), item_id: 1002 };
  const raced = await Promise.all(
    [first, second].map((client, x) =>
      client.callTool({ name: "place_actor", arguments: { ...placeRequest, cell: [x, 0, 0] } }),
    ),
  );
  assert.deepEqual(raced.map((result) => result.structuredContent.error?.code).sort(), [
    "REVISION_CONFLICT",
    undefined,
  ]);
  assert.equal((await getActorLabels(right)).length, 1);

  await box.run(["reset-pairing"]);
  await Promise.all([left, right].map((page) => page.getByText("closed 1008").waitFor()));
  assert.equal((await first.callExpectingError("get_state", onLeft)).code, "BROWSER_NOT_CONNECTED");
});

// External changes to the workspace, with and without the file watcher.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createCard, createGrid, getIds, serializeCanvas } from "../support/canvases.js";
import { PROTOCOL_VERSIONS, connectClient } from "../support/clients.js";
import { waitUntil, createSandbox } from "../support/sandbox.js";

const listSummaries = async (client, filename) =>
  (await client.call("canvas_history", { filename })).revisions.map(({ author, summary }) => `${author}: ${summary}`);

for (const watcher of ["on", "off"]) {
  describe(`with the watcher ${watcher}`, { concurrency: true }, () => {
    const startClient = async (t) => {
      const box = await createSandbox(t, { env: { CANVASD_WATCHER: watcher } });
      return [box, await connectClient(box, { name: "agent" })];
    };

    test("a call sees every write that finished before it", async (t) => {
      const [box, client] = await startClient(t);
      for (let round = 100; round < 160; round++) {
        const filename = round % 3 ? "same.canvas" : `new${round}/deep/a.canvas`;
        box.write(filename, serializeCanvas({ nodes: [createCard("a", { text: `round ${round}` })] }));
        if (round % 2) assert.equal((await client.call("read_canvas", { filename })).nodes[0].text, `round ${round}`);
        assert.equal(
          (await client.call("search_canvases", { query: `round ${round}` })).matches[0]?.filename,
          filename,
        );
      }
      fs.renameSync(box.resolvePath("new102"), box.resolvePath("renamed"));
      assert.deepEqual((await client.call("list_canvases", { folder: "renamed" })).result, ["renamed/deep/a.canvas"]);
      box.write("renamed/deep/b.canvas", "{}");
      fs.rmSync(box.resolvePath("new105"), { recursive: true });
      const { result } = await client.call("list_canvases");
      assert.deepEqual([result.length, result.includes("renamed/deep/b.canvas")], [21, true]);
    });

    test("a root directory that is removed and recreated is served again", async (t) => {
      const [box, client] = await startClient(t);
      box.write("a.canvas", serializeCanvas(createGrid(1)));
      const { revision } = await client.call("edit_canvas", { filename: "a", add_nodes: [createCard("b")] });
      fs.rmSync(box.vault, { recursive: true });
      assert.deepEqual((await client.call("list_canvases")).result, []);
      assert.equal((await client.callExpectingError("read_canvas", { filename: "a" })).code, "NOT_FOUND");
      for (const count of [3, 4]) {
        fs.rmSync(box.vault, { recursive: true, force: true });
        box.write("a.canvas", serializeCanvas(createGrid(count)));
        assert.equal((await client.call("list_canvases", { details: true })).details[0].node_count, count);
      }
      assert.ok((await client.call("read_canvas", { filename: "a" })).revision > revision);
    });

    test("external saves are revisions, also of an untouched canvas and while the daemon is down", async (t) => {
      const box = await createSandbox(t, { env: { CANVASD_WATCHER: watcher } });
      const canvas = createGrid(2);
      box.write("a.canvas", serializeCanvas(canvas));
      const client = await connectClient(box);
      await waitUntil(
        async () =>
          (await box.getStatus()).store.history_bytes &&
          fs.readdirSync(`${box.configDirectory}/history/snapshots`).length,
      );
      box.write("a.canvas", JSON.stringify(canvas));
      await client.call("list_canvases");
      canvas.nodes.reverse();
      box.write("a.canvas", JSON.stringify(canvas));
      await client.call("read_canvas", { filename: "a" });
      await box.killDaemon();
      canvas.nodes[0].text = "New";
      box.write("a.canvas", JSON.stringify(canvas));
      assert.deepEqual(await listSummaries(client, "a"), [
        'outside: Edited node "New"',
        "outside: Reordered only; the content is the same",
        "outside: Reformatted only; the content is the same",
        "outside: Found with 2 nodes and 1 edge",
      ]);
      const { changes } = await client.call("canvas_history", { filename: "a", since: 1 });
      assert.deepEqual(changes, [
        { kind: "node", id: "n1", change: "updated", fields: { text: { from: "Card 1", to: "New" } } },
      ]);
      assert.equal(box.read("a.canvas"), JSON.stringify(canvas));
    });

    test("an edit waits for an in-place save to complete", async (t) => {
      const [box, client] = await startClient(t);
      const file = box.write("a.canvas", serializeCanvas(createGrid(2)));
      await client.call("read_canvas", { filename: "a" });
      const [text, descriptor] = [serializeCanvas(createGrid(3)), fs.openSync(file, "w")];
      const edit = client.call("edit_canvas", { filename: "a", add_nodes: [createCard("ours", { y: 900 })] });
      for (const part of [text.slice(0, 50), text.slice(50)])
        await sleep(100).then(() => fs.writeSync(descriptor, part));
      fs.closeSync(descriptor);
      assert.deepEqual(
        [(await edit).revision, getIds(box.readJson("a.canvas").nodes)],
        [3, ["n0", "n1", "n2", "ours"]],
      );
    });

    test("a rename keeps the history, also with an edit and while the daemon is down", async (t) => {
      const [box, client] = await startClient(t);
      await client.call("create_canvas", { filename: "a", date_prefix: false, ...createGrid(4) });
      fs.renameSync(box.resolvePath("a.canvas"), box.resolvePath("b.canvas"));
      assert.equal((await listSummaries(client, "b")).length, 2);
      await box.run(["stop"]);
      fs.rmSync(box.resolvePath("b.canvas"));
      box.write("sub/c.canvas", serializeCanvas(createGrid(4)).replace("Card 3", "Three"));
      assert.deepEqual(await listSummaries(client, "sub/c"), [
        'outside: Edited node "Three"',
        "outside: Moved from b.canvas",
        "outside: Moved from a.canvas",
        "agent: Created with 4 nodes and 2 edges",
      ]);
    });

    test("a stale save is reported once, and redo restores the dropped changes", async (t) => {
      const [box, client] = await startClient(t);
      const staleText = serializeCanvas(createGrid(2));
      box.write("a.canvas", staleText);
      await client.call("edit_canvas", { filename: "a", add_nodes: [createCard("ours", { y: 900 })] });
      await client.call("edit_canvas", { filename: "a", update_nodes: [{ id: "n0", color: "2" }] });
      box.write("a.canvas", staleText.replace("Card 1", "Theirs"));
      assert.match(
        (await client.call("read_canvas", { filename: "a" })).notice,
        /revisions 2 to 3. redo with revision 4/,
      );
      assert.equal((await client.call("read_canvas", { filename: "a" })).notice, undefined);
      assert.match((await listSummaries(client, "a"))[0], /^outside: Dropped the changes/);
      await client.call("redo", { filename: "a", revision: 4 });
      const { nodes } = box.readJson("a.canvas");
      assert.deepEqual([getIds(nodes), nodes[0].color, nodes[1].text], [["n0", "n1", "ours"], "2", "Theirs"]);

      box.write("a.canvas", box.read("a.canvas").replace("Theirs", "Theirs again"));
      assert.equal((await client.call("read_canvas", { filename: "a" })).notice, undefined);
    });
  });
}

for (const protocolVersion of PROTOCOL_VERSIONS) {
  test(`subscriptions survive a daemon restart (${protocolVersion})`, async (t) => {
    const box = await createSandbox(t);
    box.write("my plan.canvas", "{}");
    const client = await connectClient(box, { protocolVersion });
    const uri = "canvas://file/my%20plan.canvas";
    assert.ok((await client.listResources()).resources.some((resource) => resource.uri === uri));
    let notified = new Set();
    client.setNotificationHandler("notifications/resources/updated", ({ params }) => notified.add(params.uri));
    client.setNotificationHandler("notifications/resources/list_changed", () => notified.add("list"));
    if (protocolVersion === "legacy") await client.subscribeResource({ uri });
    else await client.listen({ resourceSubscriptions: [uri], resourcesListChanged: true });

    for (const round of [1, 2]) {
      await client.call("list_canvases");
      await sleep(150);
      notified = new Set();
      box.write("my plan.canvas", serializeCanvas(createGrid(round)));
      await waitUntil(() => notified.has(uri));
      assert.equal((await client.readResource({ uri })).contents[0].text, serializeCanvas(createGrid(round)));
      await client.call("create_canvas", { filename: `other${round}`, nodes: [] });
      await waitUntil(() => notified.has("list"));
      if (round === 1) await box.killDaemon();
    }
  });
}

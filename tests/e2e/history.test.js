import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { createCard, createGrid, getIds, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createRandom } from "../support/random.js";
import { waitUntil, createSandbox } from "../support/sandbox.js";

const filename = "a.canvas";
const addCard = (client, id) => client.call("edit_canvas", { filename, add_nodes: [createCard(id)] });
const readCardIds = (box) => getIds(box.readJson(filename).nodes).join(" ");

async function startWithCanvas(t, text = '{ "nodes": [ ], "odd": 1.50 }\r\n') {
  const box = await createSandbox(t);
  box.write(filename, text);
  return [box, await connectClient(box, { name: "agent" }), text];
}

describe("history", { concurrency: 3 }, () => {
  test("repeated undo reverts the caller's own changes and restores the original bytes", async (t) => {
    const [box, agent, original] = await startWithCanvas(t);
    const sameNameClient = await connectClient(box, { name: "agent" });
    for (const [client, id] of [
      [agent, "a1"],
      [sameNameClient, "t1"],
      [agent, "a2"],
      [sameNameClient, "t2"],
    ])
      await addCard(client, id);
    const runUndoTool = async (client, tool) => {
      const { changed, can_undo, can_redo } = await client.call(tool, { filename });
      return [readCardIds(box), changed, can_undo, can_redo];
    };
    assert.deepEqual(await runUndoTool(agent, "undo"), ["a1 t1 t2", true, true, true]);
    assert.deepEqual(await runUndoTool(agent, "undo"), ["t1 t2", true, false, true]);
    assert.deepEqual(await runUndoTool(agent, "undo"), ["t1 t2", false, false, true]);
    assert.deepEqual(await runUndoTool(agent, "redo"), ["a1 t1 t2", true, true, true]);
    await addCard(agent, "a3");
    assert.deepEqual(await runUndoTool(agent, "redo"), ["a1 t1 t2 a3", false, true, false]);

    await agent.close();
    const restarted = await connectClient(box, { name: "agent" });
    assert.equal((await runUndoTool(restarted, "undo"))[0], "a1 t1 t2");
    await restarted.call("undo", { filename, to_revision: 1 });
    assert.equal(box.read(filename), original);
    await addCard(restarted, "again");
    await runUndoTool(restarted, "undo");
    assert.equal(box.read(filename), original);
  });

  test("an undo that conflicts with a later change fails with the conflicting ids", async (t) => {
    const [box, agent] = await startWithCanvas(t, serializeCanvas(createGrid(1)));
    const other = await connectClient(box, { name: "other" });
    const { revision } = await addCard(agent, "new");
    await other.call("edit_canvas", { filename, add_edges: [{ id: "link", fromNode: "n0", toNode: "new" }] });
    const error = await agent.callExpectingError("undo", { filename });
    assert.deepEqual([error.code, error.details.ids, readCardIds(box)], ["UNDO_CONFLICT", ["new", "link"], "n0 new"]);
    await agent.call("undo", { filename, revision: revision + 1 });
    box.write(filename, box.read(filename).replace("Card 0", "Edited outside"));
    await agent.call("undo", { filename, revision });
    assert.deepEqual(
      box.readJson(filename).nodes.map(({ text }) => text),
      ["Edited outside"],
    );
  });

  test("a delete, an overwrite and a creation can be undone, also of an unreadable file", async (t) => {
    const [box, agent, unreadableText] = await startWithCanvas(t, '{"shapes": "\u00e9"}');
    await agent.call("create_canvas", { filename, date_prefix: false, overwrite: true, nodes: [createCard("a")] });
    await agent.call("delete_canvas", { filename });
    assert.match((await agent.callExpectingError("read_canvas", { filename })).message, /to_revision 2/);
    await agent.call("undo", { filename });
    assert.equal(readCardIds(box), "a");
    await agent.call("undo", { filename });
    assert.equal(box.read(filename), unreadableText);
    assert.equal((await agent.callExpectingError("read_canvas", { filename })).details.last_good_revision, 4);
    await agent.call("create_canvas", { filename: "b", date_prefix: false, nodes: [] });
    await agent.call("undo", { filename: "b" });
    assert.deepEqual(fs.readdirSync(box.vault), [filename]);
  });

  test("a move keeps history, updates file cards, replaces nothing and can be undone", async (t) => {
    const box = await createSandbox(t);
    fs.mkdirSync(box.resolvePath(".obsidian"));
    box.write("sub/a.canvas", serializeCanvas(createGrid(1)));
    box.write("sub/gone.canvas", serializeCanvas(createGrid(5)));
    const indexText = serializeCanvas({
      nodes: [createCard("f", { type: "file", text: undefined, file: "sub/a.canvas" })],
    });
    box.write("sub/index.canvas", indexText);
    const agent = await connectClient(box, { args: ["--root", box.resolvePath("sub")] });
    assert.equal((await agent.callExpectingError("move_canvas", { filename, to: "gone" })).code, "ALREADY_EXISTS");
    const deleted = await agent.call("delete_canvas", { filename: "gone" });
    const moved = await agent.call("move_canvas", { filename, to: "gone" });
    assert.ok(moved.revision > deleted.revision);
    assert.deepEqual(
      [moved.relinked, box.read("sub/index.canvas")],
      [["index.canvas"], indexText.replace("sub/a", "sub/gone")],
    );
    assert.match((await agent.callExpectingError("read_canvas", { filename })).message, /moved to "gone.canvas"/);
    assert.equal((await agent.call("read_canvas", { filename: "gone", revision: 1 })).node_count, 1);

    assert.equal((await agent.call("undo", { filename: "gone" })).filename, filename);
    assert.equal(box.read("sub/index.canvas"), indexText);
    await agent.call("undo", { filename: "gone" });
    assert.equal(box.read("sub/gone.canvas"), serializeCanvas(createGrid(5)));
  });

  test("every revision reads back byte for byte through edits, saves, undo and restarts", async (t) => {
    const [box, agent, original] = await startWithCanvas(t, serializeCanvas(createGrid(6)));
    const [random, texts] = [createRandom(4), new Map([[1, original]])];
    const pickCardId = () => random.pick(box.readJson(filename).nodes)?.id ?? "none";
    const callTool = (name, args) => agent.callTool({ name, arguments: { filename, ...args } });
    const actions = [
      (step) =>
        callTool("edit_canvas", { add_nodes: [createCard(`c${step}`, { text: "é😀".repeat(random.below(1500)) })] }),
      (step) => callTool("edit_canvas", { update_nodes: [{ id: pickCardId(), x: step }] }),
      () => callTool("edit_canvas", { remove_node_ids: [pickCardId()] }),
      () => callTool("undo"),
      () => callTool("undo", { revision: random.pick([...texts.keys()]) }),
      () => callTool("redo"),
      (step) => {
        const canvas = box.readJson(filename);
        canvas.nodes.reverse().push(createCard(`o${step}`));
        box.write(filename, random.below(2) ? serializeCanvas(canvas) : JSON.stringify(canvas, null, 2));
      },
    ];
    for (let step = 0, lastRevision = 1; step < 120; step++) {
      if (step % 30 === 29) await (step % 60 === 29 ? box.killDaemon() : box.run(["stop"]));
      await random.pick(actions)(step);
      const { revision } = await agent.call("read_canvas", { filename, limit: 1 });
      assert.ok(revision > lastRevision || box.read(filename) === texts.get(lastRevision), `step ${step}`);
      texts.set((lastRevision = revision), box.read(filename));
    }
    assert.ok(texts.size > 60);
    for (const [revision, text] of texts) {
      await agent.call("undo", { filename, to_revision: revision });
      assert.equal(box.read(filename), text, `revision ${revision}`);
    }
  });

  test("clearing deletes old content and never decreases the revision number", async (t) => {
    const [box, agent] = await startWithCanvas(t);
    await addCard(agent, "confidential");
    const { revision } = await agent.call("edit_canvas", { filename, remove_node_ids: ["confidential"] });
    assert.deepEqual(await box.runJson(["history", "--clear"]), { forgotten: 2 });
    assert.match(
      (await agent.callExpectingError("read_canvas", { filename, revision: 2 })).message,
      /older than the history/,
    );
    const historyDirectory = path.join(box.configDirectory, "history");
    assert.equal(fs.statSync(historyDirectory).mode & 0o077, 0);
    assert.ok(!fs.readFileSync(path.join(historyDirectory, "sled/db")).includes("confidential"));
    await box.killDaemon();
    assert.equal((await addCard(agent, "b")).revision, revision + 1);
    await agent.call("undo", { filename });
    assert.equal(readCardIds(box), "");
  });

  test("the size limit deletes the oldest revisions and keeps the rest readable", async (t) => {
    const box = await createSandbox(t);
    fs.writeFileSync(path.join(box.configDirectory, "config.toml"), "history_megabytes = 3\n");
    box.write(filename, serializeCanvas(createGrid(1)));
    const [agent, random] = [await connectClient(box), createRandom(1)];
    const generateRandomText = () =>
      Buffer.from(Array.from({ length: 150_000 }, () => random.below(256))).toString("base64");
    const texts = Array.from({ length: 24 }, generateRandomText);
    for (const text of texts)
      await agent.call("edit_canvas", { filename, update_nodes: [{ id: "n0", text, color: "1" }] });
    await waitUntil(async () => (await box.getStatus()).store.history_bytes < 3 << 20);
    const { revisions } = await agent.call("canvas_history", { filename });
    assert.ok(revisions.length > 2 && revisions.length < 15, `${revisions.length} revisions`);
    for (const { revision } of revisions) {
      assert.ok((await agent.call("read_canvas", { filename, revision })).nodes[0].text === texts[revision - 2]);
    }
  });

  const corruptions = {
    "a corrupt database": (historyDirectory) =>
      fs.writeFileSync(`${historyDirectory}/sled/db`, Buffer.alloc(9000, "garbage")),
    "a corrupt configuration": (historyDirectory) =>
      fs.writeFileSync(`${historyDirectory}/sled/conf`, "garbage, and more of it"),
    "a removed directory": (historyDirectory) => fs.rmSync(historyDirectory, { recursive: true }),
    "a file replacing the directory": (historyDirectory) => {
      fs.rmSync(historyDirectory, { recursive: true });
      fs.writeFileSync(historyDirectory, "");
    },
  };
  for (const [name, corrupt] of Object.entries(corruptions)) {
    test(`editing continues and revision numbers increase after ${name}`, async (t) => {
      const [box, agent] = await startWithCanvas(t);
      const revisions = [(await addCard(agent, "a")).revision];
      await box.run(["stop"]);
      corrupt(path.join(box.configDirectory, "history"));
      revisions.push((await agent.call("read_canvas", { filename })).revision, (await addCard(agent, "b")).revision);
      assert.match((await box.getStatus()).store.history_problem, /^History (was|is)/);
      await box.run(["stop"]);
      fs.rmSync(path.join(box.configDirectory, "history"), { recursive: true });
      await agent.call("read_canvas", { filename });
      revisions.push((await addCard(agent, "c")).revision);
      assert.ok(
        revisions.every((revision, index) => !index || revision > revisions[index - 1]),
        String(revisions),
      );
      await agent.call("undo", { filename });
      assert.equal(readCardIds(box), "a b");
    });
  }

  test("missing snapshots affect only old revisions", async (t) => {
    const [box, agent] = await startWithCanvas(t);
    await addCard(agent, "a");
    await box.run(["stop"]);
    fs.rmSync(path.join(box.configDirectory, "history/snapshots"), { recursive: true });
    assert.equal(
      (await agent.callExpectingError("read_canvas", { filename, revision: 1 })).code,
      "HISTORY_UNAVAILABLE",
    );
    await agent.call("delete_canvas", { filename });
    await agent.call("undo", { filename });
    assert.equal(readCardIds(box), "a");
  });
});

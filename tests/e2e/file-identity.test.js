// Which history belongs to which file after renames, replacements and moves between roots.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createCard, getIds, serializeCanvas } from "../support/canvases.js";
import { waitUntil } from "../support/sandbox.js";
import { PLAN, addCard, connectAgent, createPlanSandbox, listRevisions, serializeCards } from "../support/storage.js";

async function readRevisionIds(client, revision, filename = PLAN) {
  return getIds((await client.call("read_canvas", { filename, revision })).nodes);
}

describe("file identity", { concurrency: 3 }, () => {
  for (const delayMs of [100, 1500]) {
    test(`history stays with a name that a sync tool replaces ${delayMs} ms after renaming it`, async (t) => {
      const box = await createPlanSandbox(t);
      const agent = await connectAgent(box);
      const { revision } = await addCard(agent, "own");
      fs.renameSync(box.resolvePath(PLAN), box.resolvePath("plan.sync-conflict-1.canvas"));
      await sleep(delayMs);
      box.write(PLAN, serializeCards("a", "remote"));
      const [latest] = await listRevisions(agent);
      assert.deepEqual(await readRevisionIds(agent, 1), ["a"]);
      assert.deepEqual(await readRevisionIds(agent, revision), ["a", "own"]);
      await agent.call("redo", { filename: PLAN, revision: latest.revision });
      assert.deepEqual((await readRevisionIds(agent)).sort(), ["a", "own", "remote"]);
    });
  }

  test("a canvas that was only read before the daemon was killed is recognised after a rename", async (t) => {
    const box = await createPlanSandbox(t);
    const agent = await connectAgent(box);
    await waitUntil(async () => (await box.getStatus()).store.folders[0]?.canvases === 1);
    await agent.call("read_canvas", { filename: PLAN });
    await box.killDaemon();
    fs.renameSync(box.resolvePath(PLAN), box.resolvePath("renamed.canvas"));
    const { details } = await agent.callExpectingError("read_canvas", { filename: PLAN });
    assert.equal(details.moved_to, "renamed.canvas");
  });

  test("an unrelated canvas with the same node ids does not take a deleted canvas's history", async (t) => {
    const box = await createPlanSandbox(t);
    const serializeTexts = (y, texts) =>
      serializeCanvas({ nodes: texts.map((text, index) => createCard(String(index), { text, x: index * y, y })) });
    box.write(PLAN, serializeTexts(300, ["Hire", "Build", "Launch"]));
    const agent = await connectAgent(box);
    await agent.call("read_canvas", { filename: PLAN });
    fs.rmSync(box.resolvePath(PLAN));
    box.write("recipes.canvas", serializeTexts(700, ["Soup", "Bread", "Cake"]));
    assert.equal((await listRevisions(agent, "recipes")).length, 1);
    assert.equal((await agent.call("read_canvas", { filename: PLAN, revision: 1 })).nodes[0].text, "Hire");
  });

  test("a client cannot reach revisions from before a canvas entered its root", async (t) => {
    const box = await createPlanSandbox(t);
    box.write(PLAN, serializeCards("a", "confidential"));
    const agent = await connectAgent(box);
    await agent.call("edit_canvas", { filename: PLAN, remove_node_ids: ["confidential"] });
    await agent.call("move_canvas", { filename: PLAN, to: "shared/plan" });

    const nestedAgent = await connectAgent(box, { name: "nested", args: ["--root", box.resolvePath("shared")] });
    for (const [name, args] of [
      ["read_canvas", { revision: 1 }],
      ["view_canvas", { revision: 1 }],
      ["canvas_history", {}],
      ["canvas_history", { since: 0 }],
      ["canvas_history", { since: 1 }],
      ["undo", { revision: 2 }],
      ["undo", { to_revision: 1 }],
      ["redo", { revision: 2 }],
    ]) {
      const reply = await nestedAgent.callTool({ name, arguments: { filename: PLAN, ...args } });
      const visibleText = JSON.stringify(reply) + box.read("shared/plan.canvas");
      assert.doesNotMatch(visibleText, /confidential/, `${name} ${JSON.stringify(args)}`);
    }
    assert.deepEqual(await readRevisionIds(agent, 1, "shared/plan"), ["a", "confidential"]);
  });

  for (const daemonState of ["running", "stopped"]) {
    test(`history follows a root that is renamed while the daemon is ${daemonState}`, async (t) => {
      const box = await createPlanSandbox(t);
      const { revision } = await addCard(await connectAgent(box), "own");
      if (daemonState === "stopped") await box.run(["stop"]);
      const newRoot = path.join(box.directory, "renamed vault");
      fs.renameSync(box.vault, newRoot);
      const agent = await connectAgent(box, { args: ["--root", newRoot] });
      assert.deepEqual(await readRevisionIds(agent, 1), ["a"]);
      await agent.call("undo", { filename: PLAN, revision });
      assert.deepEqual(await readRevisionIds(agent), ["a"]);
    });
  }

  test("a copy of a root does not take the original's history", async (t) => {
    const box = await createPlanSandbox(t);
    const agent = await connectAgent(box);
    await addCard(agent, "own");
    const copiedRoot = path.join(box.directory, "copied vault");
    fs.cpSync(box.vault, copiedRoot, { recursive: true, preserveTimestamps: true });
    await addCard(await connectAgent(box, { args: ["--root", copiedRoot] }), "copy");
    assert.equal((await listRevisions(agent)).length, 2);
    assert.deepEqual(await readRevisionIds(agent, 1), ["a"]);
  });
});

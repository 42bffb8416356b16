// Another daemon or program writes a canvas while it is being committed.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Failpoints } from "../support/failpoints.js";
import { createSandbox, waitUntil } from "../support/sandbox.js";
import {
  PLAN,
  addCard,
  connectAgent,
  createPlanSandbox,
  findIdsMissingFromHistory,
  readCardIds,
  saveByRename,
  serializeCards,
  tryCall,
} from "../support/storage.js";

async function startWithFailpoints(t) {
  const box = await createPlanSandbox(t);
  const failpoints = new Failpoints(box);
  const agent = await connectAgent(box);
  await agent.call("read_canvas", { filename: PLAN });
  return { box, failpoints, agent };
}

/** Connects to a second daemon, which has its own configuration directory and serves the vault of `box`. */
async function connectToSecondDaemon(t, box) {
  return connectAgent(await createSandbox(t, { env: { OUTPUT_PATH: box.vault } }));
}

function waitUntilRecorded(agent, ids) {
  const isRecorded = async () => (await findIdsMissingFromHistory(agent, ids)).length === 0;
  return waitUntil(isRecorded, `the cards ${ids} to be in the file or in history`);
}

function overwriteThroughDescriptor(descriptor, text) {
  fs.ftruncateSync(descriptor);
  fs.writeSync(descriptor, text, 0);
  fs.closeSync(descriptor);
}

describe("concurrent writers", { concurrency: 3 }, () => {
  test("two daemons on one root lose no acknowledged edit", async (t) => {
    const box = await createPlanSandbox(t);
    const agents = [await connectAgent(box), await connectToSecondDaemon(t, box)];
    const ids = agents.map((_, agentIndex) => Array.from({ length: 100 }, (_, index) => `${agentIndex}-${index}`));
    await Promise.all(
      agents.map(async (agent, agentIndex) => {
        for (const id of ids[agentIndex]) await addCard(agent, id);
      }),
    );
    assert.deepEqual(readCardIds(box).sort(), ["a", ...ids.flat()].sort());
    assert.deepEqual(fs.readdirSync(box.vault), [PLAN]);
  });

  test("a second daemon's edit survives a commit that has passed its final check", async (t) => {
    const { box, failpoints, agent } = await startWithFailpoints(t);
    const secondAgent = await connectToSecondDaemon(t, box);
    let secondEdit;
    // The second edit may wait for the first one's lock, so the pause cannot wait for it to finish.
    const startSecondEdit = () => Promise.race([(secondEdit = addCard(secondAgent, "second")), sleep(1000)]);
    await failpoints.runWhilePaused("rename", () => addCard(agent, "first"), startSecondEdit);
    await secondEdit;
    assert.deepEqual(readCardIds(box).sort(), ["a", "first", "second"]);
  });

  test("a save by rename after an edit's final check is merged or recorded", async (t) => {
    const { box, failpoints, agent } = await startWithFailpoints(t);
    const save = () => saveByRename(box, PLAN, serializeCards("a", "external"));
    await failpoints.runWhilePaused("rename", () => addCard(agent, "own"), save);
    assert.deepEqual(await findIdsMissingFromHistory(agent, ["own", "external"]), []);
    assert.ok(readCardIds(box).includes("own"));
    assert.deepEqual(fs.readdirSync(box.vault), [PLAN]);
  });

  for (const [method, save] of [
    ["by rename", (box, text) => saveByRename(box, PLAN, text)],
    ["in place", (box, text) => box.write(PLAN, text)],
  ]) {
    test(`a save ${method} after a delete's final check is kept or recorded`, async (t) => {
      const { box, failpoints, agent } = await startWithFailpoints(t);
      const deleteCanvas = () => tryCall(agent, "delete_canvas", { filename: PLAN });
      await failpoints.runWhilePaused("rename", deleteCanvas, () => save(box, serializeCards("a", "external")));
      assert.deepEqual(await findIdsMissingFromHistory(agent, ["external"]), []);
    });
  }

  test("a save by rename is recovered if the daemon crashes right after replacing it", async (t) => {
    const { box, failpoints, agent } = await startWithFailpoints(t);
    await failpoints.runWhilePaused(
      "rename",
      () => addCard(agent, "own"),
      () => {
        saveByRename(box, PLAN, serializeCards("a", "external"));
        failpoints.set("sync_folder", "crash");
      },
    );
    await waitUntilRecorded(agent, ["own", "external"]);
    assert.ok(failpoints.haveAllFired());
  });

  for (const editCount of [1, 3]) {
    test(`a late save through a descriptor opened ${editCount} edit(s) earlier is merged or recorded`, async (t) => {
      const box = await createPlanSandbox(t);
      const agent = await connectAgent(box);
      const descriptor = fs.openSync(box.resolvePath(PLAN), "r+");
      const ids = Array.from({ length: editCount }, (_, index) => `own-${index}`);
      for (const id of ids) await addCard(agent, id);
      overwriteThroughDescriptor(descriptor, serializeCards("a", "external"));
      await waitUntilRecorded(agent, ["external"]);
      assert.deepEqual(
        readCardIds(box).filter((id) => ids.includes(id)),
        ids,
      );
    });
  }
});

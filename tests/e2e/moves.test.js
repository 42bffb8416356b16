// A move updates every file card that points at the canvas, also across a crash.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";
import { createCard, serializeCanvas } from "../support/canvases.js";
import { Failpoints } from "../support/failpoints.js";
import { isRunning } from "../support/processes.js";
import { waitUntil } from "../support/sandbox.js";
import { PLAN, connectAgent, createPlanSandbox, serializeCards } from "../support/storage.js";

const REFERRERS = Array.from({ length: 6 }, (_, index) => `referrer-${index}.canvas`);
const MOVE = { filename: PLAN, to: "moved" };

const serializeFileCard = (file) =>
  serializeCanvas({ nodes: [createCard("f", { type: "file", text: undefined, file })] });
const readTargets = (box) => [...new Set(REFERRERS.map((name) => box.readJson(name).nodes[0].file))];

async function startWithReferrers(t) {
  const box = await createPlanSandbox(t);
  for (const name of REFERRERS) box.write(name, serializeFileCard(PLAN));
  const failpoints = new Failpoints(box);
  return { box, failpoints, agent: await connectAgent(box) };
}

describe("moves", { concurrency: 3 }, () => {
  for (const hasDeletedPredecessor of [false, true]) {
    const suffix = hasDeletedPredecessor ? ", and restores no deleted canvas of that name" : "";
    test(`an undo of a move that is resent after a crash finishes relinking${suffix}`, async (t) => {
      const { box, failpoints, agent } = await startWithReferrers(t);
      if (hasDeletedPredecessor) {
        await agent.call("create_canvas", { filename: "moved", date_prefix: false, nodes: [createCard("old")] });
        await agent.call("delete_canvas", { filename: "moved" });
      }
      await agent.call("move_canvas", MOVE);
      // Pause in the write of the first referrer, and crash in that of the second.
      const undoMove = () => agent.call("undo", { filename: "moved" });
      const { filename, changed } = await failpoints.runWhilePaused("sync", undoMove, () =>
        failpoints.set("create", "crash"),
      );
      assert.ok(failpoints.haveAllFired());
      assert.deepEqual([filename, changed, readTargets(box)], [PLAN, true, [PLAN]]);
      assert.deepEqual(fs.readdirSync(box.vault).sort(), [PLAN, ...REFERRERS]);
    });
  }

  test("relinking finishes after both the daemon and its client are killed during a move", async (t) => {
    const { box, failpoints, agent } = await startWithReferrers(t);
    const { pid } = await box.getStatus();
    failpoints.set("sync", "pause");
    const interruptedMove = assert.rejects(agent.call("move_canvas", MOVE));
    await failpoints.waitUntilPaused();
    process.kill(agent.transport.pid, "SIGKILL");
    await interruptedMove;
    process.kill(pid, "SIGKILL");
    await waitUntil(() => !isRunning(pid));
    failpoints.resume();

    await (await connectAgent(box)).call("list_canvases");
    await waitUntil(() => readTargets(box).join() === "moved.canvas", "every file card to point at moved.canvas");
    assert.equal(box.read("moved.canvas"), serializeCards("a"));
  });

  test("a move in a root inside a vault updates the vault's other canvases, or has a notice", async (t) => {
    const box = await createPlanSandbox(t);
    fs.mkdirSync(box.resolvePath(".obsidian"));
    box.write("sub/old.canvas", serializeCards("a"));
    box.write(PLAN, serializeFileCard("sub/old.canvas"));
    const agent = await connectAgent(box, { args: ["--root", box.resolvePath("sub")] });
    const reply = await agent.call("move_canvas", { filename: "old", to: "new" });
    const isRelinked = box.read(PLAN) === serializeFileCard("sub/new.canvas");
    assert.ok(isRelinked || /vault/.test(reply.notice), `the card is broken, and the notice is ${reply.notice}`);
    assert.doesNotMatch(JSON.stringify(reply), /plan\.canvas/, "the reply names a canvas outside the root");
  });
});

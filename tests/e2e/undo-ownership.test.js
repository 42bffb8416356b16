// An undo without `revision` reverts only the caller's own change, and never damages another client's.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createCard } from "../support/canvases.js";
import { connectOver, startHttpDaemon } from "../support/http.js";
import { waitUntil } from "../support/sandbox.js";
import {
  PLAN,
  addCard,
  connectAgent,
  createPlanSandbox,
  readCardIds,
  serializeCards,
  tryCall,
} from "../support/storage.js";

describe("undo ownership", { concurrency: 3 }, () => {
  const disconnections = {
    "has exited": async (box, otherAgent) => {
      await otherAgent.close();
      await waitUntil(async () => (await box.getStatus()).clients.length === 1);
    },
    "has been idle since the daemon stopped": (box) => box.run(["stop"]),
  };
  for (const [description, disconnect] of Object.entries(disconnections)) {
    test(`undo skips the change of a concurrent client of the same name that ${description}`, async (t) => {
      const box = await createPlanSandbox(t);
      const [agent, otherAgent] = [await connectAgent(box), await connectAgent(box)];
      await addCard(agent, "own");
      await addCard(otherAgent, "other");
      await disconnect(box, otherAgent);
      await agent.call("undo", { filename: PLAN });
      assert.deepEqual(readCardIds(box), ["a", "other"]);
      assert.equal((await agent.call("undo", { filename: PLAN })).changed, false);
    });
  }

  test("a stateless HTTP client is asked for `revision` when two changes have its name", async (t) => {
    const box = await startHttpDaemon(t);
    box.write(PLAN, serializeCards("a"));
    const options = { name: "agent", protocolVersion: "2026-07-28" };
    const [agent, otherAgent] = [await connectOver(box, "http", options), await connectOver(box, "http", options)];
    const { revision } = await addCard(agent, "own");
    await addCard(otherAgent, "other");
    await sleep(300);
    const { code, message } = await agent.callExpectingError("undo", { filename: PLAN });
    assert.deepEqual([code, readCardIds(box)], ["INVALID_PARAMS", ["a", "own", "other"]]);
    assert.match(message, /revision/);
    await agent.call("undo", { filename: PLAN, revision });
    assert.deepEqual(readCardIds(box), ["a", "other"]);
  });

  test("undoing a group's move never leaves another client's card outside the group", async (t) => {
    const box = await createPlanSandbox(t);
    const group = { id: "group", type: "group", x: -50, y: -50, width: 900, height: 600 };
    box.write(PLAN, { nodes: [group, createCard("a")], edges: [] });
    const [agent, otherAgent] = [await connectAgent(box), await connectAgent(box, { name: "other" })];
    await agent.call("edit_canvas", { filename: PLAN, update_nodes: [{ id: "group", x: 2000 }] });
    const add_nodes = [{ id: "member", type: "text", text: "Member", parent: "group" }];
    await otherAgent.call("edit_canvas", { filename: PLAN, add_nodes });

    const { error } = await tryCall(agent, "undo", { filename: PLAN });
    const [finalGroup, , member] = box.readJson(PLAN).nodes;
    assert.deepEqual([error?.code, finalGroup.x], error ? ["UNDO_CONFLICT", 2000] : [undefined, group.x]);
    const isInside = member.x >= finalGroup.x && member.x + member.width <= finalGroup.x + finalGroup.width;
    assert.ok(isInside, `the card is at x = ${member.x} and its group at x = ${finalGroup.x}`);
  });
});

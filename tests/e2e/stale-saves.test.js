// A stale save is another program's save of an older copy, which drops later changes. Each affected client is notified.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  PLAN,
  addCard,
  connectAgent,
  createPlanSandbox,
  readCardIds,
  saveByRename,
  serializeCards,
} from "../support/storage.js";
import { createClockOffsetEnv, skipWithoutFaketime } from "../support/system.js";

/** Saves `text` as another program, and returns the revision of that save without consuming an agent's notice. */
async function saveExternally(box, text) {
  saveByRename(box, PLAN, text);
  return (await box.runJson(["history", box.resolvePath(PLAN)])).revisions[0].revision;
}

/** Asserts that the client's next reply names the stale save `revision`, and that the reply after it has no notice. */
async function assertNotifiedOnce(client, revision) {
  const { notice } = await client.call("read_canvas", { filename: PLAN });
  assert.match(notice ?? "no notice", new RegExp(`redo\\D*${revision}\\b`));
  assert.equal((await client.call("read_canvas", { filename: PLAN })).notice, undefined);
}

async function redoAndReadIds(box, client, revision) {
  await client.call("redo", { filename: PLAN, revision });
  return readCardIds(box).sort();
}

/** Returns a sandbox in which an agent has added the card `own`. */
async function startWithEdit(t) {
  const box = await createPlanSandbox(t);
  const agent = await connectAgent(box);
  await addCard(agent, "own");
  return { box, agent };
}

describe("stale saves", { concurrency: 3 }, () => {
  test("a stale save is reported after an up-to-date external save", async (t) => {
    const { box, agent } = await startWithEdit(t);
    await saveExternally(box, serializeCards("a", "own", "external"));
    const revision = await saveExternally(box, serializeCards("a"));
    await assertNotifiedOnce(agent, revision);
    assert.deepEqual(await redoAndReadIds(box, agent, revision), ["a", "external", "own"]);
  });

  test("a stale save is reported although a client of the same name read the canvas first", async (t) => {
    const { box, agent } = await startWithEdit(t);
    const otherAgent = await connectAgent(box);
    const revision = await saveExternally(box, serializeCards("a"));
    await otherAgent.call("read_canvas", { filename: PLAN });
    await assertNotifiedOnce(agent, revision);
  });

  test("a stale save is reported after a daemon restart", async (t) => {
    const { box, agent } = await startWithEdit(t);
    const revision = await saveExternally(box, serializeCards("a"));
    await box.run(["stop"]);
    await assertNotifiedOnce(agent, revision);
    assert.deepEqual(await redoAndReadIds(box, agent, revision), ["a", "own"]);
  });

  test("a stale save is reported 31 minutes after the edit", { skip: skipWithoutFaketime() }, async (t) => {
    const { box, agent } = await startWithEdit(t);
    await box.serve([], { env: createClockOffsetEnv("+31m") });
    await assertNotifiedOnce(agent, await saveExternally(box, serializeCards("a")));
  });

  test("a stale save with a different edit of the same text is reported, and redo keeps both texts", async (t) => {
    const box = await createPlanSandbox(t);
    const agent = await connectAgent(box);
    await agent.call("edit_canvas", { filename: PLAN, update_nodes: [{ id: "a", text: "Card a, agent's wording" }] });
    const revision = await saveExternally(box, serializeCards("a").replace("Card a", "Card a, external wording"));
    await assertNotifiedOnce(agent, revision);
    await agent.call("redo", { filename: PLAN, revision });
    for (const text of ["agent's wording", "external wording"]) assert.ok(box.read(PLAN).includes(text), text);
  });

  test("a stale save is still reported after further saves of the same copy", async (t) => {
    const { box, agent } = await startWithEdit(t);
    const revision = await saveExternally(box, serializeCards("a", "x"));
    await saveExternally(box, serializeCards("a", "x", "y"));
    await saveExternally(box, serializeCards("a", "x", "y", "z"));
    await assertNotifiedOnce(agent, revision);
    assert.deepEqual(await redoAndReadIds(box, agent, revision), ["a", "own", "x", "y", "z"]);
  });

  test("each of several stale saves in a row is reported and can be restored", async (t) => {
    const { box, agent } = await startWithEdit(t);
    const otherAgent = await connectAgent(box, { name: "other" });
    const firstRevision = await saveExternally(box, serializeCards("a", "x"));
    await addCard(otherAgent, "other");
    const secondRevision = await saveExternally(box, serializeCards("a", "x", "y"));
    await assertNotifiedOnce(agent, firstRevision);
    await assertNotifiedOnce(otherAgent, secondRevision);
    await agent.call("redo", { filename: PLAN, revision: firstRevision });
    assert.deepEqual(await redoAndReadIds(box, otherAgent, secondRevision), ["a", "other", "own", "x", "y"]);
  });

  test("an external save that builds on the agent's edit is not reported", async (t) => {
    const { box, agent } = await startWithEdit(t);
    await saveExternally(box, serializeCards("a", "own").replace("Card own", "Card own, continued"));
    await saveExternally(box, serializeCards("own", "x").replace("Card own", "Card own, continued"));
    assert.equal((await agent.call("read_canvas", { filename: PLAN })).notice, undefined);
  });
});

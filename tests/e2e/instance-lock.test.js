// A daemon whose lock file or socket is removed exits, and its clients continue with the next daemon.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createCard } from "../support/canvases.js";
import { isRunning } from "../support/processes.js";
import { waitUntil } from "../support/sandbox.js";
import { addCard, connectAgent, createPlanSandbox, readCardIds, tryCall } from "../support/storage.js";

const REMOVALS = {
  "the configuration directory is removed": (directory) => fs.rmSync(directory, { recursive: true, maxRetries: 5 }),
  "the configuration directory is renamed": (directory) => fs.renameSync(directory, `${directory}-old`),
  "the lock file is removed": (directory) => fs.rmSync(path.join(directory, "run/daemon.lock")),
  "the socket is removed": (directory) => fs.rmSync(path.join(directory, "run/socket")),
};

for (const [description, remove] of Object.entries(REMOVALS)) {
  test(`when ${description}, the daemon exits and no acknowledged edit is lost`, async (t) => {
    const box = await createPlanSandbox(t);
    const firstClient = await connectAgent(box);
    await addCard(firstClient, "before");
    const { pid } = await box.getStatus();
    box.defer(() => isRunning(pid) && process.kill(pid, "SIGKILL"));

    remove(box.configDirectory);
    const expectedIds = ["a", "before"];
    const addCards = async (client, prefix) => {
      for (let index = 0; index < 15; index++) {
        const id = prefix + index;
        const { error } = await tryCall(client, "edit_canvas", { filename: "plan", add_nodes: [createCard(id)] });
        // The edit that is in flight when the daemon exits cannot be checked against the history that was removed.
        if (error) assert.deepEqual([error.code, prefix], ["OUTCOME_UNKNOWN", "first"]);
        if (!error || readCardIds(box).includes(id)) expectedIds.push(id);
      }
    };
    await Promise.all([addCards(firstClient, "first"), connectAgent(box).then((client) => addCards(client, "second"))]);
    await waitUntil(() => !isRunning(pid), "the first daemon to exit");

    await addCards(firstClient, "after");
    assert.deepEqual(readCardIds(box).sort(), expectedIds.sort());
    await waitUntil(async () => (await box.getStatus()).clients.length >= 1, "a client of the next daemon");
    assert.notEqual((await box.getStatus()).pid, pid);
    await firstClient.call("undo", { filename: "plan" });
    assert.ok(!readCardIds(box).includes("after14"), "history works in the next daemon");
  });
}

test("serve fails when its socket is removed, so that a service manager restarts it", async (t) => {
  const box = await createPlanSandbox(t);
  const daemon = await box.serve();
  const closed = once(daemon, "close");
  fs.rmSync(path.join(box.configDirectory, "run/socket"));
  await waitUntil(() => daemon.exitCode !== null, "serve to exit");
  assert.deepEqual(await closed, [2, null]);
  assert.match(daemon.log, /socket was removed or replaced/);
});

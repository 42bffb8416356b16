// History survives damage to its files, a full disk and a wrong clock, and `--clear` really deletes.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import zlib from "node:zlib";
import { createCard, getIds } from "../support/canvases.js";
import { Failpoints } from "../support/failpoints.js";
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
import {
  createClockOffsetEnv,
  enterMountNamespace,
  skipWithoutFaketime,
  skipWithoutMounts,
} from "../support/system.js";

const ZSTD_MAGIC_NUMBER = "28b52ffd";

function listFiles(directory) {
  const entries = fs.readdirSync(directory, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
}

/** Returns the files in the configuration directory that contain `text`, compressed or not. */
function findStoredText(box, text) {
  return listFiles(box.configDirectory).filter((file) => {
    const bytes = fs.readFileSync(file);
    return (bytes.toString("hex", 0, 4) === ZSTD_MAGIC_NUMBER ? zlib.zstdDecompressSync(bytes) : bytes).includes(text);
  });
}

describe("history recovery", { concurrency: 3 }, () => {
  const destructiveCalls = {
    delete: ["delete_canvas", { filename: PLAN }],
    overwrite: ["create_canvas", { filename: PLAN, date_prefix: false, overwrite: true, nodes: [createCard("new")] }],
  };
  const corruptions = {
    removed: (file) => fs.rmSync(file),
    truncated: (file) => fs.truncateSync(file, 10),
  };
  for (const [callName, call] of Object.entries(destructiveCalls)) {
    for (const [corruptionName, corrupt] of Object.entries(corruptions)) {
      test(`${callName} can be undone after the snapshots were ${corruptionName} under a running daemon`, async (t) => {
        const box = await createPlanSandbox(t);
        const agent = await connectAgent(box);
        await addCard(agent, "own");
        const snapshots = listFiles(path.join(box.configDirectory, "history/snapshots"));
        assert.notEqual(snapshots.length, 0);
        snapshots.forEach(corrupt);
        await agent.call(...call);
        await box.run(["stop"]);
        await agent.call("undo", { filename: PLAN });
        assert.deepEqual(readCardIds(box), ["a", "own"]);
      });
    }
  }

  const removals = {
    "a canvas that was deleted": (box) => fs.rmSync(box.resolvePath("secret.canvas")),
    "a root that was removed": (box) => fs.rmSync(box.vault, { recursive: true }),
  };
  for (const [description, remove] of Object.entries(removals)) {
    test(`history --clear deletes the text of ${description} while no daemon ran`, async (t) => {
      const box = await createPlanSandbox(t);
      const agent = await connectAgent(box);
      await agent.call("create_canvas", {
        filename: "secret",
        date_prefix: false,
        nodes: [createCard("confidential")],
      });
      await box.run(["stop"]);
      assert.notDeepEqual(findStoredText(box, "confidential"), []);
      remove(box);
      assert.equal((await box.run(["history", "--clear"])).code, 0);
      assert.deepEqual(findStoredText(box, "confidential"), []);
      assert.equal(
        (await agent.callExpectingError("read_canvas", { filename: "secret", revision: 1 })).code,
        "NOT_FOUND",
      );
    });
  }

  test("a run with the clock 400 days ahead does not erase history", { skip: skipWithoutFaketime() }, async (t) => {
    const box = await createPlanSandbox(t);
    box.write("deleted.canvas", serializeCards("d"));
    const agent = await connectAgent(box);
    await addCard(agent, "own");
    await agent.call("delete_canvas", { filename: "deleted" });
    await box.serve([], { env: createClockOffsetEnv("+400d") });
    // The daemon first applies retention 3 to 4 seconds after it starts.
    await sleep(6000);
    await box.run(["stop"]);
    await agent.call("undo", { filename: PLAN });
    assert.deepEqual(readCardIds(box), ["a"]);
    await agent.call("undo", { filename: "deleted" });
    assert.deepEqual(readCardIds(box, "deleted.canvas"), ["d"]);
  });

  test("a temporary file that a backup restores removes no committed revision", async (t) => {
    const box = await createPlanSandbox(t);
    const failpoints = new Failpoints(box);
    const agent = await connectAgent(box);
    let temporaryName, temporaryText;
    await failpoints.runWhilePaused(
      "check",
      () => addCard(agent, "b"),
      () => {
        temporaryName = fs.readdirSync(box.vault).find((name) => name !== PLAN);
        temporaryText = box.read(temporaryName);
      },
    );
    await addCard(agent, "c");
    await addCard(agent, "d");
    await box.run(["stop"]);
    box.write(temporaryName, temporaryText);
    for (const revision of [1, 2, 3, 4]) {
      const { nodes } = await agent.call("read_canvas", { filename: PLAN, revision });
      assert.deepEqual(getIds(nodes), ["a", "b", "c", "d"].slice(0, revision));
    }
    assert.deepEqual(readCardIds(box), ["a", "b", "c", "d"]);
  });

  test("history reopens by itself once its full disk has free space", { skip: skipWithoutMounts() }, async (t) => {
    const box = await createPlanSandbox(t);
    const runInNamespace = await enterMountNamespace(t, box);
    runInNamespace("mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", box.configDirectory);
    const agent = await connectAgent(box);
    const { revision } = await addCard(agent, "before");
    const fillerFile = path.join(box.configDirectory, "filler");
    assert.throws(() => runInNamespace("cp", "/dev/zero", fillerFile), /No space left/);

    let editCount = 0;
    const editAndGetNotice = async () => {
      const update_nodes = [{ id: "a", text: `Edit ${editCount++} `.repeat(100) }];
      return (await agent.call("edit_canvas", { filename: PLAN, update_nodes })).notice;
    };
    assert.doesNotMatch(await waitUntil(editAndGetNotice), /Os \{/);
    const { pid } = await box.getStatus();
    runInNamespace("rm", fillerFile);
    await waitUntil(async () => !(await sleep(200).then(editAndGetNotice)), "an edit without a notice");

    const expectedText = box.read(PLAN);
    await agent.call("delete_canvas", { filename: PLAN });
    await agent.call("undo", { filename: PLAN });
    assert.deepEqual([box.read(PLAN), (await box.getStatus()).pid], [expectedText, pid]);
    assert.equal((await tryCall(agent, "read_canvas", { filename: PLAN, revision })).result?.node_count, 2);
  });
});

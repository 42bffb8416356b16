// Data that canvasd 0.1.0 stored opens completely. `fixtures/release-0.1.0` never changes: its archive holds the
// configuration directory and the vault as that release wrote them, and `expected.json` what it returned for them.
//
// History and pairings are keyed by absolute path, so the sandbox is mounted where the fixture was written, at /mnt.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { EditorTab } from "../support/editor-tab.js";
import { BridgeSocket, connectOver } from "../support/http.js";
import { REPOSITORY_ROOT, createSandbox } from "../support/sandbox.js";
import { addCard, connectAgent, listRevisions, readCardIds, tryCall } from "../support/storage.js";
import { enterMountNamespace, skipWithoutMounts } from "../support/system.js";

const FIXTURE_DIRECTORY = path.join(REPOSITORY_ROOT, "tests/fixtures/release-0.1.0");
const expected = JSON.parse(fs.readFileSync(path.join(FIXTURE_DIRECTORY, "expected.json"), "utf8"));
const filename = "projects/plan.canvas";

async function startOnFixture(t) {
  const box = await createSandbox(t, { env: { OUTPUT_PATH: undefined, CANVASD_CONFIG_DIR: "/mnt/config" } });
  execFileSync("tar", ["-xzf", path.join(FIXTURE_DIRECTORY, "data.tar.gz"), "--no-same-owner", "-C", box.directory]);
  const runInNamespace = await enterMountNamespace(t, box);
  runInNamespace("mount", "--bind", box.directory, "/mnt");
  await box.serve();
  return box;
}

async function readHistory(client, filename) {
  const history = [];
  for (const { revision, time, author, summary, dropped_changes_after } of await listRevisions(client, filename)) {
    const { result } = await tryCall(client, "read_canvas", { filename, revision });
    const canvas = result ? { nodes: result.nodes, edges: result.edges } : null;
    history.push({ revision, time, author, summary, ...(dropped_changes_after && { dropped_changes_after }), canvas });
  }
  return history;
}

describe("data stored by 0.1.0", { concurrency: 3, skip: skipWithoutMounts() }, () => {
  test("every revision keeps its number, time, author, summary and content, also after a restart", async (t) => {
    const box = await startOnFixture(t);
    const agent = await connectAgent(box);
    for (let run = 0; run < 2; run++) {
      for (const [filename, history] of Object.entries(expected.histories)) {
        assert.deepEqual(await readHistory(agent, filename), history, filename);
      }
      assert.equal((await box.getStatus()).store.history_problem ?? null, null);
      await box.run(["stop"]);
    }
  });

  test("earlier changes, a delete and a stale save can be reverted", async (t) => {
    const box = await startOnFixture(t);
    const [writer, reviewer] = [
      await connectAgent(box, { name: "writer" }),
      await connectAgent(box, { name: "reviewer" }),
    ];
    await reviewer.call("undo", { filename });
    assert.deepEqual(readCardIds(box, filename), ["a", "b", "c"]);
    await writer.call("redo", { filename, revision: expected.stale_save });
    assert.deepEqual(readCardIds(box, filename), ["a", "b", "c", "dropped"]);
    assert.equal((await addCard(writer, "new", filename)).revision, expected.histories[filename][0].revision + 3);
    await writer.call("undo", { filename, to_revision: 1 });
    assert.match(box.read(filename), /^\ufeff\{ "nodes": .*"custom": 1\.50 \}\r\n$/);

    for (const expectedId of ["second", "first"]) {
      await writer.call("undo", { filename: "deleted" });
      assert.deepEqual(readCardIds(box, "deleted.canvas"), [expectedId]);
    }
  });

  test("the tokens and the editor's pairing still authenticate", async (t) => {
    const box = await startOnFixture(t);
    const { http_token, pairing_token, editor_token } = expected.tokens;
    box.pairing = await box.runJson(["pair"]);
    assert.deepEqual([box.pairing.http_token, box.pairing.pairing_token], [http_token, pairing_token]);
    assert.equal((await (await connectOver(box, "http")).call("list_canvases")).total, 3);
    await BridgeSocket.openMapPage(box);
    const tab = await EditorTab.connect(box, { token: editor_token });
    assert.equal((await tab.sendRequest({ type: "open", filename })).result.nodes.length, 4);
  });

  test("every setting in config.toml still applies", async (t) => {
    const { settings } = await (await startOnFixture(t)).getStatus();
    const expectedSettings = {
      endpoints: { streamable_http: true, sse: true },
      allowed_hosts: ["canvas.example"],
      allowed_origins: ["https://added.example"],
      cors_origins: ["http://localhost:3000"],
      request_timeout: { secs: 7, nanos: 0 },
      log_level: "warn",
      history_days: 36500,
      history_megabytes: 256,
      http_root: "/mnt/vault",
      http_read_only: false,
      http_share_files: true,
    };
    for (const [key, value] of Object.entries(expectedSettings)) assert.deepEqual(settings[key], value, key);
    assert.deepEqual([settings.http_tools.canvas, settings.http_tools.map], [true, false]);
  });
});

// `canvasd doctor` detects each fault and prints its remedy.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { LineClient } from "../support/lines.js";
import { isLinux } from "../support/processes.js";
import { findFreePort, createSandbox } from "../support/sandbox.js";

/** Returns the warnings and problems of `canvasd doctor`, one per line. */
async function listFailedChecks(box, args = [], options = {}) {
  const { checks } = await box.runJson(["doctor", ...args], options);
  const lines = checks.map(({ level, name, message }) => `${level} ${name}: ${message}`);
  return lines.filter((line) => !line.startsWith("ok")).join("\n");
}

test("a correct installation passes every check, and no daemon is left running", async (t) => {
  const box = await createSandbox(t);
  box.write("one.canvas", {});
  await box.run(["setup", "codex"]);
  const { code, stdout } = await box.run(["doctor"], { env: { OUTPUT_PATH: undefined } });
  const names = ["versions", "clients", "daemon", "port", "folder", "watcher", "history", "tokens", "fonts"];
  assert.deepEqual(
    [code, stdout.match(/^\w+ +\w+/gm).map((prefix) => prefix.replace(/^ok +/, ""))],
    [0, names],
    stdout,
  );
  assert.ok(stdout.includes(`${box.vault}: 1 canvas\n`));
  assert.equal(await box.getStatus(), null);
});

test("each fault is named with its remedy", async (t) => {
  const box = await createSandbox(t);
  assert.match(await listFailedChecks(box), /^warning clients: .*canvasd setup CLIENT/);

  const entry = { command: path.join(box.home, "moved/canvasd-shim"), args: ["--root=~/Valut"] };
  box.write("../home/.cursor/mcp.json", { mcpServers: { canvasd: entry } });
  box.write("../home/.gemini/settings.json", "{");
  box.write("../config/credentials.json", "damaged");
  fs.rmSync(path.join(box.configDirectory, "history"), { recursive: true });
  box.write("../config/history", "not a folder");
  await LineClient.initialized(box);
  const failedChecks = await listFailedChecks(box, [
    "--port",
    await findFreePort(),
    "--root",
    box.write("file.txt", ""),
  ]);
  for (const expected of [
    /^problem clients: Cursor launches .*moved.*does not run.*canvasd setup cursor/m,
    /^warning clients: .*settings\.json.*not valid JSON/m,
    /^warning port: .*config\.toml/m,
    /^warning folder: .*home\/Valut does not exist/m,
    /^problem folder: .*file\.txt/m,
    /^problem history: .*config\/history.*canvasd stop/m,
    /^problem tokens: .*reset-pairing/m,
  ]) {
    assert.match(failedChecks, expected);
  }
  assert.equal((await box.run(["doctor"])).code, 1);
});

test("missing fonts and a daemon that cannot start are reported together", { skip: !isLinux }, async (t) => {
  const box = await createSandbox(t);
  fs.mkdirSync(path.join(box.configDirectory, "run/daemon.lock"), { recursive: true });
  const env = { FONTCONFIG_FILE: box.write("fonts.conf", "<fontconfig></fontconfig>") };
  assert.match(await listFailedChecks(box, [], { env }), /problem daemon: .*cannot lock[^]*warning fonts: .*Noto/);
});

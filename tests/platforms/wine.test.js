// The Windows executables under Wine, with the official MCP client. `tests/platforms/run wine` runs this file.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { findFreePort, waitForExit, waitUntil } from "../support/sandbox.js";

const binaries = process.env.WINDOWS_BINARIES;
const toWindowsPath = (unixPath) => `Z:${unixPath.replaceAll("/", "\\")}`;

/** Returns an object with the members of a sandbox that `connectClient` uses, for the executables in `binaries`. */
async function createWineSandbox(t, { useDefaultConfig = false } = {}) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), "canvasd-wine-"));
  const vault = path.join(directory, "Vault é");
  fs.mkdirSync(vault);
  const env = {
    ...process.env,
    MCP_PORT: String(await findFreePort()),
    OUTPUT_PATH: toWindowsPath(vault),
    LC_ALL: "C.UTF-8",
  };
  if (!useDefaultConfig) env.CANVASD_CONFIG_DIR = toWindowsPath(path.join(directory, "config"));
  const cleanups = [];
  const runWine = (...args) => waitForExit(spawn("wine", args, { env, cwd: directory }));
  const box = {
    directory,
    vault,
    env,
    runWine,
    defer: (cleanup) => cleanups.push(cleanup),
    run: (...args) => runWine(path.join(binaries, "canvasd.exe"), ...args),
    runJson: async (...args) => JSON.parse((await box.run(...args, "--json")).stdout),
    connect: (name, shim = path.join(binaries, "canvasd-shim.exe")) =>
      connectClient(box, { name, command: "wine", args: [shim] }),
    readCardIds: (name) => JSON.parse(fs.readFileSync(path.join(vault, name), "utf8")).nodes.map(({ id }) => id),
  };
  t.after(async () => {
    for (const cleanup of cleanups) await cleanup();
    await box.run("stop");
    fs.rmSync(directory, { recursive: true });
  });
  return box;
}

function addCard(client, id, filename = "plan") {
  return client.call("edit_canvas", { filename, add_nodes: [{ id, type: "text", text: id }] });
}

test("two clients share a daemon through a named pipe, and survive its kill and stop", async (t) => {
  const box = await createWineSandbox(t);
  const first = await box.connect("first");
  const second = await box.connect("second");
  const { pid, started_at, clients, url } = await box.runJson("status");
  assert.deepEqual(
    clients.map(({ name }) => name),
    ["first", "second"],
  );
  assert.match(fs.readFileSync(path.join(box.directory, "config/run/socket"), "utf8"), /^canvasd-[0-9a-f]{64}$/);
  assert.equal((await fetch(`${url}/healthz`)).status, 200);

  await t.test("edit and undo", async () => {
    await first.call("create_canvas", {
      filename: "plan",
      date_prefix: false,
      nodes: [{ id: "a", type: "text", text: "a" }],
    });
    await addCard(first, "b");
    await addCard(second, "c");
    await first.call("undo", { filename: "plan" });
    assert.deepEqual(box.readCardIds("plan.canvas"), ["a", "c"]);
  });

  await t.test("concurrent edits", async () => {
    const ids = Array.from({ length: 20 }, (_, index) => `n${index}`);
    await Promise.all(ids.map((id, index) => addCard(index % 2 ? first : second, id)));
    assert.deepEqual(box.readCardIds("plan.canvas").slice(2).sort(), ids.sort());
  });

  await t.test("a response larger than the pipe's buffer", async () => {
    const text = "x".repeat(300_000);
    const nodes = [{ id: "a", type: "text", text, x: 0, y: 0, width: 400, height: 400 }];
    const { canvas } = await first.call("create_canvas", { filename: "large", nodes, include_canvas: true });
    assert.equal(canvas.nodes[0].text, text);
  });

  await t.test("kill", async () => {
    assert.equal((await box.runWine("taskkill", "/f", "/pid", String(pid))).code, 0);
    await addCard(second, "after-kill");
    assert.notEqual((await box.runJson("status")).started_at, started_at);
    await second.call("undo", { filename: "plan" });
    await second.call("undo", { filename: "plan" });
    assert.equal(box.readCardIds("plan.canvas").length, 21, "history from before the kill is intact");
  });

  await t.test("move, render, delete and undo", async () => {
    // Wine 8 ignores a rename that changes only letter case, so the result of this one cannot be checked.
    await first.call("move_canvas", { filename: "plan", to: "Plan" });
    await first.call("move_canvas", { filename: "Plan", to: "Moved" });
    assert.ok(fs.readdirSync(box.vault).includes("Moved.canvas"));
    const { content } = await first.callTool({ name: "render_canvas", arguments: { filename: "Moved" } });
    assert.equal(Buffer.from(content[0].data, "base64").toString("latin1", 1, 4), "PNG");
    await first.call("delete_canvas", { filename: "Moved" });
    await first.call("undo", { filename: "Moved" });
    assert.equal(box.readCardIds("Moved.canvas").length, 21);
  });

  await t.test("stop", async () => {
    assert.deepEqual(await box.runJson("stop"), { stopped: true });
    assert.deepEqual(await box.runJson("status"), { running: false });
    assert.equal((await first.call("list_canvases")).total, 2);
  });
});

test("the configuration directory moves out of AppData, and setup replaces running executables", async (t) => {
  const users = path.join(process.env.WINEPREFIX, "drive_c/users");
  const home = path.join(
    users,
    fs.readdirSync(users).find((name) => name !== "Public"),
  );
  const removeFiles = () => {
    for (const name of [".canvasd", ".cursor", ".local"])
      fs.rmSync(path.join(home, name), { recursive: true, force: true });
  };
  removeFiles();
  const box = await createWineSandbox(t, { useDefaultConfig: true });
  t.after(removeFiles);
  const legacyDirectory = path.join(home, "AppData/Local/canvasd");
  const { http_token } = await box.runJson("pair", "--config-dir", toWindowsPath(legacyDirectory));
  assert.equal((await box.runJson("pair")).http_token, http_token);
  assert.deepEqual([fs.existsSync(legacyDirectory), fs.existsSync(path.join(home, ".canvasd"))], [false, true]);

  await box.run("setup", "cursor");
  const { command } = JSON.parse(fs.readFileSync(path.join(home, ".cursor/mcp.json"), "utf8")).mcpServers.canvasd;
  assert.match(command, /^C:.*\\\.local\\share\\canvasd\\bin\\canvasd-shim\.exe$/);
  const client = await box.connect("installed", command);

  const newerShim = path.join(box.directory, "canvasd-shim.exe");
  for (const name of ["canvasd.exe", "canvasd-shim.exe"])
    fs.copyFileSync(path.join(binaries, name), path.join(box.directory, name));
  fs.appendFileSync(newerShim, "newer");
  const { code, stderr } = await box.runWine(path.join(box.directory, "canvasd.exe"), "setup", "cursor");
  assert.equal(code, 0, stderr);
  assert.equal(
    fs.statSync(path.join(home, ".local/share/canvasd/bin/canvasd-shim.exe")).size,
    fs.statSync(newerShim).size,
  );
  await client.call("list_canvases");
  assert.match((await box.run("doctor")).stdout, /^ok +clients +Cursor launches .*responds/m);
  await waitUntil(async () => (await box.runJson("status")).clients.length === 1, "doctor's clients to disconnect");
});

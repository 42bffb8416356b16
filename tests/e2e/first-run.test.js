// What a new user gets without naming a root, and what `setup` and `doctor` do with an installed package.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { isLinux } from "../support/processes.js";
import { createSandbox, waitForExit } from "../support/sandbox.js";

const NOBODY = 65534;
const APPLICATION_DIRECTORY = process.platform === "darwin" ? "Library/Application Support" : ".config";

/** Copies both executables into `directory`, and returns the path of `canvasd` there. */
function copyExecutables(box, directory) {
  fs.mkdirSync(directory, { recursive: true });
  for (const file of [box.canvasd, box.shim]) fs.copyFileSync(file, path.join(directory, path.basename(file)));
  return path.join(directory, "canvasd");
}

function readCursorEntry(box) {
  return box.readJson("../home/.cursor/mcp.json").mcpServers.canvasd;
}

test("the default root is ./output, or ~/output if the working directory is not writable", async (t) => {
  const box = await createSandbox(t, { env: { OUTPUT_PATH: "" } });
  let launcher = { command: box.shim };
  if (process.getuid() === 0) {
    const shim = `${copyExecutables(box, path.join(box.directory, "bin"))}-shim`;
    launcher = { command: "setpriv", args: [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", shim] };
    for (const directory of [box.directory, box.home, box.configDirectory]) fs.chownSync(directory, NOBODY, NOBODY);
    const stop = () => box.spawn("setpriv", [...launcher.args.slice(0, -1), shim.replace(/-shim$/, ""), "stop"]);
    box.defer(() => waitForExit(stop()));
  }
  for (const [cwd, expectedParent] of [
    ["/", box.home],
    [box.directory, box.directory],
  ]) {
    const client = await connectClient(box, { ...launcher, cwd });
    const created = await client.call("create_canvas", { filename: "plan", nodes: [{ type: "text", text: "a" }] });
    assert.equal(path.dirname(created.path), path.join(expectedParent, "output"));
    assert.ok(fs.existsSync(created.path));
  }
});

/** Registers two vaults and a deleted one with Obsidian. Returns the two, most recently opened first. */
function createVaults(box) {
  const [older, newer] = ["Old vault", "Notes é"].map((name) => path.dirname(box.write(`${name}/note.md`, "")));
  const vaults = { a: { path: older, ts: 1 }, b: { path: box.resolvePath("deleted"), ts: 3 } };
  box.write(`../home/${APPLICATION_DIRECTORY}/obsidian/obsidian.json`, { vaults });
  const flatpakSettings = { vaults: { a: vaults.a, c: { path: newer, ts: 2, open: true } } };
  box.write("../home/.var/app/md.obsidian.Obsidian/config/obsidian/obsidian.json", flatpakSettings);
  return [newer, older];
}

test("setup without a root lists Obsidian's vaults in its error, and changes nothing", async (t) => {
  const box = await createSandbox(t, { env: { OUTPUT_PATH: undefined } });
  const vaults = createVaults(box);
  assert.deepEqual((await box.runJson(["setup", "cursor"])).error.details.vaults, vaults);
  const { code, stderr } = await box.run(["setup", "cursor"], { input: "1\n" });
  assert.ok(code === 2 && stderr.includes("--root") && stderr.includes(`\n  2. ${vaults[1]}`), stderr);
  assert.ok(!fs.existsSync(path.join(box.home, ".cursor")));
});

test("setup on a terminal prompts for a vault", { skip: !isLinux && "uses util-linux's script" }, async (t) => {
  const box = await createSandbox(t, { env: { OUTPUT_PATH: undefined } });
  const vaults = createVaults(box);
  const runOnTerminal = (input) =>
    waitForExit(box.spawn("script", ["-qec", `'${box.canvasd}' setup cursor`, "/dev/null"]), input);
  for (const input of ["0\n", "3\n", "\n"]) assert.equal((await runOnTerminal(input)).code, 2);
  const { code, stdout } = await runOnTerminal("2\n");
  assert.ok(code === 0 && stdout.includes(`1. ${vaults[0]}`), stdout);
  const { args } = readCursorEntry(box);
  assert.equal(args[args.indexOf("--root") + 1], vaults[1]);
});

for (const directoryName of ["cache/node_modules/canvasd-linux-x64/bin", "cache/venv/bin"]) {
  test(`setup and service record a copy of the executables in ${directoryName}`, async (t) => {
    const box = await createSandbox(t);
    box.write("../cache/venv/pyvenv.cfg", "");
    const cachedDaemon = copyExecutables(box, path.join(box.directory, directoryName));
    const runCached = (...args) => waitForExit(box.spawn(cachedDaemon, args));
    const installedDaemon = path.join(box.home, ".local/share/canvasd/bin/canvasd");

    box.write("../home/.cursor/mcp.json", { mcpServers: { canvasd: { command: `${cachedDaemon}-shim` } } });
    assert.match((await box.run(["doctor"])).stdout, /^warning +clients .*package manager may delete.*setup cursor/m);
    assert.ok((await runCached("service", "install", "--print")).stdout.includes(installedDaemon));
    await runCached("setup", "cursor");
    const client = await connectClient(box, readCursorEntry(box));

    // An upgrade replaces the copies while they are running.
    fs.appendFileSync(cachedDaemon, "newer");
    assert.equal((await runCached("setup", "cursor")).code, 0);
    assert.equal(fs.statSync(installedDaemon).size, fs.statSync(cachedDaemon).size);
    assert.deepEqual(fs.readdirSync(path.dirname(installedDaemon)), ["canvasd", "canvasd-shim"]);

    fs.rmSync(path.join(box.directory, "cache"), { recursive: true });
    await box.run(["stop"]);
    await client.call("list_canvases");
    assert.equal(readCursorEntry(box).command, `${installedDaemon}-shim`);
  });
}

test("doctor launches each entry, and leaves no daemon running in any configuration directory", async (t) => {
  const box = await createSandbox(t);
  const env = { CANVASD_CONFIG_DIR: path.join(box.directory, "other-config"), MCP_PORT: 0, CANVASD_TOOLS: "map" };
  box.defer(() => box.run(["stop"], { env }));
  const writeEntry = (file, canvasd) => box.write(`../home/${file}`, { mcpServers: { canvasd } });
  writeEntry(".cursor/mcp.json", { command: box.shim, env });
  writeEntry(".claude.json", { command: box.shim, args: ["--rooot", "x"] });
  writeEntry(".gemini/settings.json", { command: "true" });
  const { code, stdout } = await box.run(["doctor"]);
  assert.match(stdout, /^ok +clients +Cursor launches .*responds with 10 tools$/m);
  assert.match(stdout, /^problem +clients +Claude Code .*does not respond .*'--rooot'.*canvasd setup claude-code/m);
  assert.match(stdout, /^problem +clients +Gemini CLI launches true, which does not respond\./m);
  assert.deepEqual([code, await box.getStatus(), await box.getStatus({ env })], [1, null, null]);
});

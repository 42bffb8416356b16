// `canvasd setup` and `canvasd service`, on a fresh home.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { isLinux } from "../support/processes.js";
import { waitForExit, createSandbox } from "../support/sandbox.js";

const APPLICATION_CONFIG_DIRECTORY = process.platform === "darwin" ? "Library/Application Support" : ".config";
const CLIENTS = {
  "claude-desktop": [`${APPLICATION_CONFIG_DIRECTORY}/Claude/claude_desktop_config.json`, "mcpServers"],
  "claude-code": [".claude.json", "mcpServers", "stdio"],
  cursor: [".cursor/mcp.json", "mcpServers", "stdio"],
  vscode: [`${APPLICATION_CONFIG_DIRECTORY}/Code/User/mcp.json`, "servers", "stdio"],
  codex: [".codex/config.toml", "mcp_servers"],
  gemini: [".gemini/settings.json", "mcpServers"],
};
const SPECIAL_CHARACTER_NAME = `my "notes" & <é> 100% $HOME \\ 'x'`;

/** Runs a Python script on `input`, for the parsers that Node lacks. */
async function runPython(box, script, input) {
  const { code, stdout, stderr } = await waitForExit(box.spawn("python3", ["-c", script]), input);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

const createParserScript = (module) =>
  `import json, sys, ${module}; print(json.dumps(${module}.load(sys.stdin.buffer)))`;

for (const [client, [name, key, type]] of Object.entries(CLIENTS)) {
  test(`setup ${client} writes an entry that works from anywhere, once`, async (t) => {
    const box = await createSandbox(t);
    const file = path.join(box.home, name);
    const setup = ["setup", client, "--root", SPECIAL_CHARACTER_NAME, "--read-only"];
    const printed = await box.run([...setup, "--print"]);
    assert.ok(printed.stderr.includes(file) && !fs.existsSync(file));

    assert.deepEqual(await box.runJson(setup), { file, changed: true, backup: null });
    assert.deepEqual(await box.runJson(setup), { file, changed: false, backup: null });
    const text = fs.readFileSync(file, "utf8");
    assert.equal(text, printed.stdout);
    const parsed = client === "codex" ? await runPython(box, createParserScript("tomllib"), text) : JSON.parse(text);
    const { command, args, ...rest } = parsed[key].canvasd;
    assert.deepEqual([command, rest], [box.shim, type ? { type } : {}]);

    const env = { CANVASD_CONFIG_DIR: "", OUTPUT_PATH: "", MCP_PORT: "" };
    await connectClient(box, { command, args, env, cwd: "/" });
    const { port, clients } = await box.getStatus();
    assert.deepEqual(
      [port, clients[0].root, clients[0].read_only],
      [box.port, path.join(box.directory, SPECIAL_CHARACTER_NAME), true],
    );

    assert.equal((await box.runJson(["setup", client, "--remove"])).changed, true);
    assert.ok(!fs.readFileSync(file, "utf8").includes("canvasd"));
  });
}

test("setup edits through a symlink, keeps the mode and comments, and backs the file up", async (t) => {
  const box = await createSandbox(t);
  const original = '{\n  // Mine.\n  "mcpServers": {\n    "other": { "command": "x" }\n  }\n}\n';
  const [target, link] = [box.write("dotfiles/claude.json", original), path.join(box.directory, ".claude.json")];
  fs.chmodSync(target, 0o640);
  fs.symlinkSync(target, link);
  const options = { env: { CLAUDE_CONFIG_DIR: box.directory } };

  const { backup } = await box.runJson(["setup", "claude-code"], options);
  assert.deepEqual([fs.readFileSync(backup, "utf8"), fs.statSync(backup).mode & 0o777], [original, 0o600]);
  assert.deepEqual([fs.lstatSync(link).isSymbolicLink(), fs.statSync(target).mode & 0o777], [true, 0o640]);
  assert.match(fs.readFileSync(target, "utf8"), /Mine[^]*"other"[^]*"canvasd"/);
  await box.run(["setup", "claude-code", "--remove"], options);
  assert.equal(fs.readFileSync(target, "utf8"), original);
});

test("setup does not modify a file that it cannot parse, and requires a root", async (t) => {
  const box = await createSandbox(t);
  const file = path.join(box.home, ".claude.json");
  for (const [bytes, cause] of [
    [Buffer.from('{"mcpServers": {'), /not valid JSON/],
    [Buffer.from("\ufeff{}", "utf16le"), /not UTF-8/],
  ]) {
    fs.writeFileSync(file, bytes);
    const { code, stderr } = await box.run(["setup", "claude-code"]);
    assert.match(stderr, cause);
    assert.deepEqual([code, fs.readFileSync(file), fs.readdirSync(box.home)], [2, bytes, [".claude.json"]]);
  }
  assert.match((await box.run(["setup", "cursor"], { env: { OUTPUT_PATH: undefined } })).stderr, /--root/);
});

test("the systemd unit verifies, and is installed and removed through systemctl", { skip: !isLinux }, async (t) => {
  const box = await createSandbox(t);
  fs.chmodSync(box.write("bin/systemctl", '#!/bin/sh\necho "$*" >> "$HOME/calls"\n'), 0o755);
  const options = { env: { PATH: box.resolvePath("bin") } };
  const install = ["service", "install", "--root", SPECIAL_CHARACTER_NAME];
  const unit = (await box.run([...install, "--print"], options)).stdout;
  assert.ok(unit.includes(String.raw`/my \"notes\" & <é> 100%% $$HOME \\ 'x'"`), unit);
  assert.deepEqual(fs.readdirSync(box.home), []);

  const { file } = await box.runJson(install, options);
  assert.equal(file, path.join(box.home, ".config/systemd/user/canvasd.service"));
  assert.equal(fs.readFileSync(file, "utf8"), unit);
  const env = { XDG_RUNTIME_DIR: box.directory };
  const verified = await waitForExit(box.spawn("systemd-analyze", ["--user", "verify", file], { env }));
  assert.deepEqual([verified.code, verified.stderr.match(/.*canvasd.*/g)], [0, null]);

  await box.run(["service", "uninstall"], options);
  assert.ok(!fs.existsSync(file));
  const calls = ["daemon-reload", "enable canvasd.service", "restart canvasd.service", "disable --now canvasd.service"];
  assert.equal(box.read("../home/calls"), calls.map((call) => `--user ${call}\n`).join(""));
});

test("the launchd agent parses, and its command notifies a service manager when it is ready", async (t) => {
  const box = await createSandbox(t);
  const origins = ["--allowed-origin", "http://a.test", "--allowed-origin", "http://b.test"];
  const printed = await box.run([
    "service",
    "install",
    "--manager=launchd",
    "--print",
    "--root",
    SPECIAL_CHARACTER_NAME,
    ...origins,
  ]);
  fs.writeFileSync(path.join(box.directory, "agent.plist"), printed.stdout);
  const agent = await runPython(
    box,
    createParserScript("plistlib").replace("sys.stdin.buffer", "open('agent.plist', 'rb')"),
  );
  assert.deepEqual([agent.Label, agent.KeepAlive], ["canvasd", { SuccessfulExit: false }]);

  const listenerScript = `import socket
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("notify")
print("bound", flush=True)
print(manager.recv(100).decode().strip())`;
  const manager = box.spawn("python3", ["-c", listenerScript]);
  await once(manager.stdout, "data");
  const notification = waitForExit(manager);
  const [command, ...args] = agent.ProgramArguments;
  const env = {
    NOTIFY_SOCKET: path.join(box.directory, "notify"),
    CANVASD_CONFIG_DIR: "",
    OUTPUT_PATH: "",
    MCP_PORT: "",
  };
  const service = box.spawn(command, args, { env });
  assert.equal((await notification).stdout.trim(), "READY=1");

  await connectClient(box);
  const { pid, settings } = await box.getStatus();
  assert.deepEqual([pid, settings.http_root], [service.pid, path.join(box.directory, SPECIAL_CHARACTER_NAME)]);
  assert.deepEqual(settings.allowed_origins, ["http://a.test", "http://b.test"]);
  service.kill("SIGHUP");
  assert.deepEqual(await once(service, "exit"), [0, null]);
});

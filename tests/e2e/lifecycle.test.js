// How the daemon starts, is replaced and stops.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { LineClient } from "../support/lines.js";
import { listDescriptors, getProcessIds, isLinux, isRunning } from "../support/processes.js";
import { waitUntil, waitForExit, findFreePort, createSandbox } from "../support/sandbox.js";

const assertPing = async (client) => assert.deepEqual((await client.request("ping")).result, {});

async function occupyPort(box, port) {
  const server = net.createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  box.defer(() => server.close());
}

/** Copies `programs` with their version string patched to `version`, which must have the same length. */
async function copyWithVersion(box, version, programs = [box.canvasd, box.shim]) {
  const currentVersion = (await box.run(["--version"])).stdout.trim();
  const directory = fs.mkdtempSync(path.join(box.directory, "release-"));
  for (const program of programs) {
    const bytes = fs.readFileSync(program);
    for (let offset = bytes.indexOf(currentVersion); offset >= 0; offset = bytes.indexOf(currentVersion, offset + 1)) {
      bytes.write(`canvasd ${version}`, offset);
    }
    fs.writeFileSync(path.join(directory, path.basename(program)), bytes, { mode: 0o755 });
  }
  return { directory: directory, shim: path.join(directory, "canvasd-shim"), canvasd: path.join(directory, "canvasd") };
}

test("a shim starts a daemon that outlives it, and stop waits for its exit", async (t) => {
  const box = await createSandbox(t);
  assert.equal((await box.run(["status"])).code, 1);
  const client = await LineClient.initialized(box);
  const { pid, port, version, clients } = await box.getStatus();
  assert.deepEqual([port, clients.map(({ name, root }) => [name, root])], [box.port, [["line-client", box.vault]]]);
  assert.match((await box.run(["status"])).stdout, /Clients +line-client \(process \d+\) on .*vault/);
  assert.equal(await client.end(), 0);
  assert.equal(client.stderr, "");

  assert.deepEqual(await (await fetch(`${box.url}/healthz`)).json(), { status: "ok", service: "canvasd", version });
  assert.deepEqual(await box.runJson(["stop"]), { stopped: true });
  await waitUntil(() => !isRunning(pid));
  assert.equal(await box.getStatus(), null);
  assert.ok(!fs.existsSync(path.join(box.configDirectory, "run/socket")));
  assert.deepEqual(await box.runJson(["stop"]), { stopped: false });
});

test(
  "the daemon inherits no session, working directory or descriptor from its client",
  { skip: !isLinux },
  async (t) => {
    const box = await createSandbox(t);
    const inherited = fs.openSync(box.write("inherited.txt", ""));
    const stdio = ["pipe", "pipe", "pipe", inherited];
    const client = await LineClient.initialized(box, { stdio, detached: true });
    fs.closeSync(inherited);
    const { pid } = await box.getStatus();

    assert.ok(!Object.values(getProcessIds(pid)).includes(client.child.pid));
    assert.equal(fs.readlinkSync(`/proc/${pid}/cwd`), "/");
    await waitUntil(() => listDescriptors(pid).filter((target) => target === "/dev/null").length === 3);
    assert.ok(!listDescriptors(pid).includes(box.resolvePath("inherited.txt")));
    assert.equal(fs.statSync(path.join(box.configDirectory, "run")).mode & 0o777, 0o700);

    process.kill(-client.child.pid, "SIGKILL");
    await client.exited;
    assert.equal((await box.getStatus()).pid, pid);
  },
);

test("64 clients launched at once, over a dead daemon's socket, share one new daemon", async (t) => {
  const box = await createSandbox(t);
  await (await LineClient.initialized(box)).end();
  await box.killDaemon();
  assert.ok(fs.existsSync(path.join(box.configDirectory, "run/socket")));

  const clients = await Promise.all(Array.from({ length: 64 }, () => LineClient.initialized(box)));
  await Promise.all(clients.map(assertPing));
  assert.equal((await box.getStatus()).clients.length, 64);
  assert.equal(fs.readFileSync(path.join(box.configDirectory, "daemon.log"), "utf8").match(/ is process /g).length, 2);
  assert.equal(clients.map((client) => client.stderr).join(""), "");
});

test("of daemons started concurrently without the launch lock, one runs and all report ready", async (t) => {
  const box = await createSandbox(t);
  const startProgram = () =>
    box.spawn(box.canvasd, ["detached", box.configDirectory, JSON.stringify({ port: box.port })]);
  const daemons = Array.from({ length: 8 }, startProgram);
  const outputs = await Promise.all(daemons.map(async (daemon) => String(await once(daemon.stdout, "data"))));
  assert.deepEqual(new Set(outputs), new Set(["ready\n"]));
  await waitUntil(() => daemons.filter((daemon) => daemon.exitCode === 0).length === 7);
  assert.equal((await box.getStatus()).pid, daemons.find((daemon) => daemon.exitCode === null).pid);
});

test("a suspended daemon is waited for, not replaced", async (t) => {
  const box = await createSandbox(t);
  await LineClient.initialized(box);
  const { pid } = await box.getStatus();
  process.kill(pid, "SIGSTOP");
  setTimeout(() => process.kill(pid, "SIGCONT"), 500);
  await LineClient.initialized(box);
  assert.equal((await box.getStatus()).pid, pid);
});

test("a terminal and a desktop client find the same daemon, however long the path of the home", async (t) => {
  const box = await createSandbox(t, { env: { CANVASD_CONFIG_DIR: undefined } });
  box.env.HOME = path.join(box.home, "a long name ".repeat(15));
  fs.mkdirSync(box.env.HOME);
  await LineClient.initialized(box, { cwd: "/", args: ["--root", "~/notes"] });
  await LineClient.initialized(box, { env: { OUTPUT_PATH: undefined } });

  const env = { XDG_CONFIG_HOME: box.directory, XDG_RUNTIME_DIR: box.directory, TMPDIR: box.directory };
  const roots = (await box.getStatus({ env })).clients.map((client) => client.root);
  assert.deepEqual(roots, [path.join(box.env.HOME, "notes"), path.join(box.directory, "output")]);
});

test("start-up errors reach the shim's stderr", async (t) => {
  const box = await createSandbox(t);
  const assertStartupError = async (shim, args, pattern, env) => {
    const { code, stdout, stderr } = await waitForExit(box.spawn(shim, args, { env }));
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, pattern);
  };
  await assertStartupError(box.shim, ["--port", "many"], /--port is 'many'/);
  const shimOnly = await copyWithVersion(box, "0.0.1", [box.shim]);
  await assertStartupError(shimOnly.shim, [], /canvasd must be beside canvasd-shim or on PATH/, { PATH: box.home });
  fs.mkdirSync(path.join(box.configDirectory, "run/daemon.lock"));
  await assertStartupError(box.shim, [], /the daemon did not start: cannot lock .*daemon\.lock/);
});

test("a busy port makes serve fail, and a shim's daemon use a free one", async (t) => {
  const box = await createSandbox(t);
  await occupyPort(box, box.port);
  const client = await LineClient.initialized(box);
  const { pid, port } = await box.getStatus();
  assert.notEqual(port, box.port);
  await waitUntil(() => client.stderr.includes(`port ${port}`));

  const { code, stderr } = await box.run(["serve"]);
  assert.equal(code, 2);
  assert.match(stderr, new RegExp(`port ${box.port} is in use`));
  assert.equal((await box.getStatus()).pid, pid);
});

test("a replacement keeps the dead daemon's settings, and stop discards them", async (t) => {
  const box = await createSandbox(t);
  const first = await LineClient.initialized(box, { args: ["--transport", "all", "--request-timeout", "7"] });
  const { settings } = await box.getStatus();
  const port = await findFreePort();
  const second = await LineClient.initialized(box, { args: ["--port", port, "--root", box.home] });
  await waitUntil(() => second.stderr.includes("--port"));
  await first.end();

  await box.killDaemon();
  await assertPing(second);
  assert.deepEqual((await box.getStatus()).settings, settings);

  await box.run(["stop"]);
  assert.equal(await box.getStatus(), null);
  await assertPing(second);
  const restartedStatus = await box.getStatus();
  assert.deepEqual([restartedStatus.port, restartedStatus.settings.http_root], [port, null]);
});

test("canvasd itself is a shim for stdio and all, and all never changes the root of HTTP clients", async (t) => {
  const box = await createSandbox(t);
  const startProgram = (...args) => LineClient.initialized(box, { command: box.canvasd, args });
  const getHttpSettings = async () =>
    (({ endpoints, http_root }) => [endpoints.sse, http_root])((await box.getStatus()).settings);
  await startProgram("--transport", "stdio");
  await startProgram();
  assert.deepEqual(await getHttpSettings(), [false, null]);
  await startProgram("serve", "--transport", "all");
  const laterClient = await startProgram("--transport=all", "--root", box.home);
  assert.deepEqual(await getHttpSettings(), [true, box.vault]);
  await waitUntil(() => laterClient.stderr.includes("HTTP clients keep their root"));
});

test("serve takes over from a shim's daemon, refuses a second serve, and exits cleanly on SIGTERM", async (t) => {
  const box = await createSandbox(t);
  const client = await LineClient.initialized(box);
  const serve = await box.serve();
  await waitUntil(async () => (await box.getStatus()).clients.length === 1);
  await assertPing(client);
  assert.equal((await box.getStatus()).settings.http_root, box.vault);

  for (const args of [["serve"], ["--transport", "sse", "--port", "0"]]) {
    const second = await box.run(args);
    assert.equal(second.code, 2);
    assert.match(second.stderr, new RegExp(`another .canvasd serve. is running \\(process ${serve.pid}\\)`));
  }
  serve.kill("SIGTERM");
  assert.deepEqual(await once(serve, "exit"), [0, null]);
  assert.equal(await box.getStatus(), null);
  await assertPing(client);
  assert.deepEqual([client.inbox, client.stderr], [[], ""]);
});

test("a newer shim upgrades the daemon, and an older one never downgrades it", { skip: !isLinux }, async (t) => {
  const box = await createSandbox(t);
  const oldRelease = await copyWithVersion(box, "0.0.1");
  const oldClient = await LineClient.initialized(box, { command: oldRelease.shim });
  const before = await box.getStatus();
  assert.equal(before.version, "0.0.1");

  const newShimOnly = await copyWithVersion(box, "9.0.0", [box.shim]);
  const newShimClient = await LineClient.initialized(box, {
    command: newShimOnly.shim,
    env: { PATH: oldRelease.directory },
  });
  assert.equal((await box.getStatus()).pid, before.pid, "a shim with only an old canvasd to start leaves it running");
  await waitUntil(() => newShimClient.stderr.includes("older than 9.0.0"));

  await LineClient.initialized(box, { args: ["--port", "0"] });
  await assertPing(oldClient);
  await LineClient.initialized(box, { command: oldRelease.shim });
  const after = await box.getStatus();
  assert.deepEqual([`canvasd ${after.version}\n`, after.port], [(await box.run(["--version"])).stdout, before.port]);

  const serve = box.spawn(oldRelease.canvasd, ["serve"]);
  await waitUntil(async () => (await box.getStatus())?.pid === serve.pid);
  await LineClient.initialized(box);
  assert.equal((await box.getStatus()).pid, serve.pid, "a service is left to its manager");
});

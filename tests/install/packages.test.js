// The npm packages, the wheel and the bundle of a release, in an empty home with no Rust on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { connectClient } from "../support/clients.js";
import { REPOSITORY_ROOT, createSandbox, waitForExit } from "../support/sandbox.js";

const distDirectory = fs.mkdtempSync(path.join(os.tmpdir(), "canvasd-dist-"));
after(() => fs.rmSync(distDirectory, { recursive: true }));
const profile = process.env.CANVASD_PROFILE === "release" ? "release" : "dev";
const releaseScript = path.join(REPOSITORY_ROOT, "packaging/release.py");
const releaseFiles = readOutput(releaseScript, "--into", distDirectory, "build", "--profile", profile).split("\n");

function readOutput(command, ...args) {
  return execFileSync(command, args, { encoding: "utf8" }).trim();
}

/** Returns a sandbox whose PATH contains only `commands`. */
async function createNewUser(t, commands) {
  const box = await createSandbox(t, { env: { CANVASD_CONFIG_DIR: "", OUTPUT_PATH: "" } });
  box.env.PATH = path.join(box.directory, "bin");
  fs.mkdirSync(box.env.PATH);
  for (const command of commands) {
    fs.symlinkSync(readOutput("sh", "-c", `command -v ${command}`), path.join(box.env.PATH, command));
  }
  return box;
}

async function runSuccessfully(box, command, args, env) {
  const { code, stdout, stderr } = await waitForExit(box.spawn(command, args, { env }));
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

async function assertServesClient(box, { command, args }, filename) {
  const client = await connectClient(box, { command, args, cwd: "/" });
  const source = "flowchart LR\n  Install --> Draw";
  const created = await client.call("create_canvas", { filename, source, source_format: "mermaid" });
  assert.equal(path.dirname(created.path), path.join(box.home, "Vault"));
  const { content } = await client.callTool({ name: "render_canvas", arguments: { filename: created.filename } });
  assert.equal(Buffer.from(content[0].data, "base64").toString("latin1", 1, 4), "PNG");
  await client.close();
  await box.run(["stop"]);
}

/** Sets up a client with `runner`, and checks its entry before and after `cacheDirectory` is deleted. */
async function assertSetupOutlivesCache(box, [runner, ...runnerArguments], env, cacheDirectory) {
  await runSuccessfully(box, runner, [...runnerArguments, "setup", "cursor", "--root", "~/Vault"], env);
  await assertServesClient(
    box,
    { command: "env", args: [...formatVariables(env), runner, ...runnerArguments, "--root=~/Vault"] },
    "direct",
  );
  const entry = box.readJson("../home/.cursor/mcp.json").mcpServers.canvasd;
  await assertServesClient(box, entry, "before");
  fs.rmSync(cacheDirectory, { recursive: true });
  await assertServesClient(box, entry, "after");
}

function formatVariables(env) {
  return Object.entries(env).map(([name, value]) => `${name}=${value}`);
}

/** Serves the release's npm packages on a loopback port, and returns the registry's URL. */
async function startNpmRegistry(t) {
  const routes = new Map();
  const server = http.createServer(({ url }, response) => {
    response.writeHead(routes.has(url) ? 200 : 404).end(routes.get(url) ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const registryUrl = `http://127.0.0.1:${server.address().port}`;
  for (const file of releaseFiles.filter((file) => file.endsWith(".tgz"))) {
    const manifest = JSON.parse(readOutput("tar", "-xzOf", file, "package/package.json"));
    const [{ name, version }, tarball] = [manifest, fs.readFileSync(file)];
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const versions = { [version]: { ...manifest, dist: { tarball: `${registryUrl}/${name}.tgz`, integrity } } };
    routes.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
    routes.set(`/${name}.tgz`, tarball);
  }
  return registryUrl;
}

test("npx sets up a client, whose entry outlives npm's cache", async (t) => {
  const box = await createNewUser(t, ["node", "npx", "sh", "env"]);
  const env = { npm_config_registry: await startNpmRegistry(t), npm_config_update_notifier: "false" };
  const { code, stderr } = await waitForExit(box.spawn("npx", ["--yes", "canvasd", "validate", "missing"], { env }));
  assert.deepEqual([code, /^canvasd: .*missing/m.test(stderr)], [2, true], stderr);
  await assertSetupOutlivesCache(box, ["npx", "--yes", "canvasd"], env, path.join(box.home, ".npm"));
});

test("uvx sets up a client, whose entry outlives uv's cache", async (t) => {
  const box = await createNewUser(t, ["uv", "uvx", "env"]);
  const env = { UV_PYTHON: readOutput("python3", "-c", "import sys; print(sys.executable)"), UV_OFFLINE: "1" };
  const runner = ["uvx", "--no-config", "--no-index", "--find-links", distDirectory, "canvasd"];
  await assertSetupOutlivesCache(box, runner, env, path.join(box.home, ".cache/uv"));
});

test("pip installs the wheel, and uninstalls it completely", async (t) => {
  const box = await createNewUser(t, []);
  const prefix = path.join(box.home, "venv");
  readOutput("python3", "-m", "venv", prefix);
  const pip = path.join(prefix, "bin/pip");
  await runSuccessfully(box, pip, ["install", "--no-index", "--find-links", distDirectory, "canvasd"]);
  await assertServesClient(box, { command: path.join(prefix, "bin/canvasd-shim"), args: ["--root=~/Vault"] }, "plan");
  await runSuccessfully(box, pip, ["uninstall", "--yes", "canvasd"]);
  assert.ok(!fs.readdirSync(path.join(prefix, "bin")).some((name) => name.startsWith("canvasd")));
});

test("the bundle starts although it was extracted without execute permissions", async (t) => {
  const box = await createNewUser(t, ["chmod"]);
  const extensionPath = path.join(box.home, `Claude "Extensions" $HOME`);
  const bundle = releaseFiles.find((file) => file.endsWith(".mcpb"));
  readOutput("python3", "-m", "zipfile", "--extract", bundle, extensionPath);
  assert.equal(fs.statSync(path.join(extensionPath, "canvasd")).mode & 0o111, 0);

  const { getMcpConfigForManifest } = await import("@anthropic-ai/mcpb");
  const manifest = JSON.parse(fs.readFileSync(path.join(extensionPath, "manifest.json"), "utf8"));
  const host = { extensionPath, systemDirs: {}, pathSeparator: path.sep };
  const userConfig = { folder: path.join(box.home, "Vault") };
  await assertServesClient(box, await getMcpConfigForManifest({ manifest, userConfig, ...host }), "plan");
});

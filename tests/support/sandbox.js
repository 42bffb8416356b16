// An isolated environment for each test: a home directory, a configuration directory, a vault and a loopback port.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const REPOSITORY_ROOT = path.resolve(import.meta.dirname, "../..");
export const EXECUTABLE_SUFFIX = process.platform === "win32" ? ".exe" : "";

/** Returns cargo's output directory for `profile`. `CANVASD_PROFILE` overrides `profile`. */
export function getBinaryDirectory(profile) {
  const target = process.env.CARGO_TARGET_DIR ?? path.join(REPOSITORY_ROOT, "target");
  return path.join(target, process.env.CANVASD_PROFILE ?? profile);
}

export async function findFreePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Polls `condition` until it returns a truthy value, and returns that value. Throws after 30 seconds. */
export async function waitUntil(condition, description = String(condition)) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`timed out after 30 s waiting for ${description}`);
    await sleep(10);
  }
}

/** Resolves with a child's exit code and output. */
export async function waitForExit(child, input) {
  const [stdout, stderr] = [[], []];
  child.stdout.on("data", (chunk) => stdout.push(chunk));
  child.stderr.on("data", (chunk) => stderr.push(chunk));
  child.stdin.on("error", () => {}).end(input);
  const [code, signal] = await once(child, "close");
  const bytes = Buffer.concat(stdout);
  return { code, signal, bytes, stdout: bytes.toString(), stderr: Buffer.concat(stderr).toString() };
}

/**
 * Creates a sandbox that is closed when the test `t` ends. With `t` null, call `close()` yourself.
 * Options: `profile` ("debug"), `bin` (the directory of the executables), `env` (additional variables).
 */
export async function createSandbox(t, options = {}) {
  const box = new Sandbox(await findFreePort(), options);
  t?.after(() => box.close());
  return box;
}

class Sandbox {
  #cleanups = [];

  constructor(port, { profile = "debug", bin: binaryDirectory = getBinaryDirectory(profile), env = {} }) {
    this.directory = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "canvasd-")));
    this.home = path.join(this.directory, "home");
    this.vault = path.join(this.directory, "vault");
    this.configDirectory = path.join(this.directory, "config");
    this.port = port;
    this.url = `http://127.0.0.1:${port}`;
    this.canvasd = path.join(binaryDirectory, `canvasd${EXECUTABLE_SUFFIX}`);
    this.shim = path.join(binaryDirectory, `canvasd-shim${EXECUTABLE_SUFFIX}`);
    this.env = {
      PATH: process.env.PATH,
      HOME: this.home,
      CANVASD_CONFIG_DIR: this.configDirectory,
      OUTPUT_PATH: this.vault,
      MCP_PORT: String(port),
      ...env,
    };
    for (const directory of [this.home, this.vault, this.configDirectory]) fs.mkdirSync(directory);
  }

  /** Registers `cleanup` to run in `close`, before the daemon is stopped. */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  resolvePath(name) {
    return path.join(this.vault, name);
  }

  /** Writes text, bytes or a JSON value into the vault. */
  write(name, content) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    fs.mkdirSync(path.dirname(this.resolvePath(name)), { recursive: true });
    fs.writeFileSync(this.resolvePath(name), isRaw ? content : JSON.stringify(content, null, "\t"));
    return this.resolvePath(name);
  }

  read(name) {
    return fs.readFileSync(this.resolvePath(name), "utf8");
  }

  readJson(name) {
    return JSON.parse(this.read(name).replace(/^\ufeff/, ""));
  }

  /** Starts a program in the sandbox. In `env`, `undefined` removes a variable. */
  spawn(command, args = [], { env, ...options } = {}) {
    const child = spawn(command, args, { cwd: this.directory, env: { ...this.env, ...env }, ...options });
    this.defer(() => child.kill("SIGKILL"));
    return child;
  }

  /** Runs `canvasd` and resolves with `{ code, stdout, stderr, bytes }`. Options: `input`, `env`, `cwd`. */
  run(args, { input, ...options } = {}) {
    return waitForExit(this.spawn(this.canvasd, args, options), input);
  }

  /** Runs `canvasd` with `--json` and parses its stdout. */
  async runJson(args, options) {
    return JSON.parse((await this.run([...args, "--json"], options)).stdout);
  }

  /** Returns the running daemon's status, or null if none is running. */
  async getStatus(options) {
    const { code, stdout } = await this.run(["status", "--json"], options);
    return code === 0 ? JSON.parse(stdout) : null;
  }

  /** Starts `canvasd serve` and resolves with the process once it is ready. Its stderr accumulates in `.log`. */
  async serve(args = [], options = {}) {
    const child = this.spawn(this.canvasd, ["serve", ...args], options);
    child.log = "";
    child.stderr.on("data", (chunk) => (child.log += chunk));
    await waitUntil(async () => {
      if (child.exitCode !== null) throw new Error(`serve exited: ${child.log}`);
      return (await this.getStatus({ env: options.env }))?.pid === child.pid;
    }, "serve to become ready");
    return child;
  }

  /** Kills this sandbox's daemon and returns the process id that it had. */
  async killDaemon(signal = "SIGKILL") {
    const { pid } = await this.getStatus();
    process.kill(pid, signal);
    await waitUntil(async () => (await this.getStatus())?.pid !== pid, "the daemon to exit");
    return pid;
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
    await this.run(["stop"]);
    fs.rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

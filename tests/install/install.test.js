// Installs from the README's commands, the archive and the bundle into an empty home directory, and renders a canvas.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { getBinaryDirectory, waitForExit, REPOSITORY_ROOT, createSandbox } from "../support/sandbox.js";

const isRelease = process.env.CANVASD_PROFILE === "release";
const targetDirectory = path.dirname(getBinaryDirectory("debug"));
const readme = fs.readFileSync(path.join(REPOSITORY_ROOT, "README.md"), "utf8");

async function runSuccessfully(box, command, args, options) {
  const { code, stdout, stderr } = await waitForExit(box.spawn(command, args, options));
  assert.equal(code, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

/** Returns a sandbox with only the port configured, whose executables will be in `directory` under its home. */
async function createUserSandbox(t, directory) {
  const box = await createSandbox(t, { env: { CANVASD_CONFIG_DIR: undefined, OUTPUT_PATH: undefined } });
  box.canvasd = path.join(box.home, directory, "canvasd");
  return box;
}

async function assertCreatesAndRenders(box, { command, args }) {
  const client = await connectClient(box, {
    command,
    args,
    cwd: "/",
    env: { CANVASD_CONFIG_DIR: "", OUTPUT_PATH: "" },
  });
  const source = "flowchart LR\n  Install --> Draw";
  const created = await client.call("create_canvas", { filename: randomUUID(), source, source_format: "mermaid" });
  assert.equal(JSON.parse(fs.readFileSync(created.path, "utf8")).nodes.length, 2);
  assert.equal(path.dirname(created.path), path.join(box.home, "Vault"));
  const { content } = await client.callTool({ name: "render_canvas", arguments: { filename: created.filename } });
  assert.equal(Buffer.from(content[0].data, "base64").toString("latin1", 1, 4), "PNG");
  await client.close();
}

/** Commits the working tree to a new repository. Identical files give an identical commit, so cargo can reuse its build. */
function createSnapshotRepository() {
  const directory = path.join(targetDirectory, "install-test");
  const date = "2000-01-01T00:00:00Z";
  const env = { PATH: process.env.PATH, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const runGit = (...args) => execFileSync("git", args, { cwd: directory, env });
  fs.rmSync(directory, { recursive: true, force: true });
  fs.mkdirSync(directory);
  runGit("init", "--quiet");
  runGit("--work-tree", REPOSITORY_ROOT, "add", "--all");
  runGit("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--quiet", "--message=Snapshot");
  return directory;
}

test("the README's commands install from git without Node, and all work", async (t) => {
  const box = await createUserSandbox(t, ".cargo/bin");
  for (const name of ["node", "npm"]) fs.chmodSync(box.write(name, "#!/bin/sh\nexit 1\n"), 0o755);
  for (const name of ["xdg-open", "open"]) fs.chmodSync(box.write(name, "#!/bin/sh\n"), 0o755);
  const toolchain = {
    CARGO_HOME: process.env.CARGO_HOME ?? path.join(os.homedir(), ".cargo"),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? path.join(os.homedir(), ".rustup"),
  };
  const PATH = [box.vault, path.dirname(box.canvasd), process.env.PATH].join(path.delimiter);
  const runShell = (line, cwd, env) => runSuccessfully(box, "bash", ["-c", line], { cwd, env: { ...env, PATH } });

  const lines = [...readme.matchAll(/```sh\n([^]*?)```/g)].flatMap(([, block]) => block.trim().split("\n"));
  for (const line of lines.filter((line) => !line.startsWith("tests/run"))) {
    const buildEnv = { ...process.env, ...toolchain, ...box.env };
    if (line.startsWith("cargo install")) {
      // The dependencies that are already built are shared; the finished programs are not.
      const cargoDirectories = {
        CARGO_BUILD_BUILD_DIR: targetDirectory,
        CARGO_TARGET_DIR: path.join(box.directory, "target"),
      };
      const env = { ...buildEnv, ...cargoDirectories, CARGO_INSTALL_ROOT: path.join(box.home, ".cargo") };
      await runShell(isRelease ? line : line.replace("--locked", "--locked --debug"), createSnapshotRepository(), env);
    } else if (line.startsWith("cargo run")) {
      await runShell(isRelease ? line : line.replace("--release", ""), REPOSITORY_ROOT, buildEnv);
    } else {
      await runShell(line, box.directory);
    }
  }

  const entry = JSON.parse(fs.readFileSync(path.join(box.home, ".claude.json"), "utf8")).mcpServers.canvasd;
  assert.equal(entry.command, `${box.canvasd}-shim`);
  await assertCreatesAndRenders(box, entry);
  await assertCreatesAndRenders(box, {
    ...JSON.parse(readme.match(/```json\n([^]*?)```/)[1]).mcpServers.canvasd,
    command: entry.command,
  });
});

test("release artifacts", async (t) => {
  const dist = fs.mkdtempSync(path.join(os.tmpdir(), "canvasd-dist-"));
  t.after(() => fs.rmSync(dist, { recursive: true }));
  const runReleaseScript = (...args) =>
    execFileSync(path.join(REPOSITORY_ROOT, "packaging/release.py"), ["--into", dist, ...args], {
      encoding: "utf8",
    }).trim();
  const [archive, bundle] = runReleaseScript("build", "--profile", isRelease ? "release" : "dev").split("\n");

  await t.test("the archive works from an empty prefix, and has its documents", async (t) => {
    const box = await createUserSandbox(t, ".local/bin");
    const prefix = path.join(box.home, ".local");
    fs.mkdirSync(prefix);
    await runSuccessfully(box, "tar", ["-xzf", archive, "--strip-components=1", "-C", prefix]);
    const { file } = await box.runJson(["setup", "cursor", "--root", "~/Vault"]);
    await assertCreatesAndRenders(box, JSON.parse(fs.readFileSync(file, "utf8")).mcpServers.canvasd);

    const readSharedFile = (name) => fs.readFileSync(path.join(prefix, "share", name), "utf8");
    assert.match(readSharedFile("man/man1/canvasd.1"), /^\.SS canvasd doctor$/m);
    assert.match(readSharedFile("doc/canvasd/LICENSE"), /MIT/);
    for (const part of [/^tokio /m, /^preact /m, /OPEN FONT LICENSE/i]) {
      assert.match(readSharedFile("doc/canvasd/THIRD-PARTY-LICENSES"), part);
    }
    const completionScript = `. ~/.local/share/bash-completion/completions/canvasd
      COMP_WORDS=(canvasd doc) COMP_CWORD=1; _canvasd canvasd doc canvasd; echo $COMPREPLY`;
    assert.equal(await runSuccessfully(box, "bash", ["-c", completionScript]), "doctor\n");
  });

  await t.test("the bundle passes its own tool, and its command works", async (t) => {
    const box = await createUserSandbox(t, "extension");
    const [mcpb, directory] = [path.join(REPOSITORY_ROOT, "tests/node_modules/.bin/mcpb"), path.dirname(box.canvasd)];
    await runSuccessfully(box, mcpb, ["unpack", bundle, directory]);
    await runSuccessfully(box, mcpb, ["validate", path.join(directory, "manifest.json")]);

    const { getMcpConfigForManifest } = await import("@anthropic-ai/mcpb");
    const manifest = JSON.parse(fs.readFileSync(path.join(directory, "manifest.json"), "utf8"));
    const userConfig = { folder: path.join(box.home, "Vault") };
    const host = { extensionPath: directory, systemDirs: {}, pathSeparator: path.sep };
    await assertCreatesAndRenders(box, await getMcpConfigForManifest({ manifest, userConfig, ...host }));
  });

  await t.test("server.json names the bundle by its URL and hash", () => {
    const { name, version, packages } = JSON.parse(
      fs.readFileSync(runReleaseScript("registry", "example/canvasd"), "utf8"),
    );
    const url = `https://github.com/example/canvasd/releases/download/v${version}/${path.basename(bundle)}`;
    const hash = createHash("sha256").update(fs.readFileSync(bundle)).digest("hex");
    assert.deepEqual([name, packages[0].identifier, packages[0].fileSha256], ["io.github.example/canvasd", url, hash]);
  });
});

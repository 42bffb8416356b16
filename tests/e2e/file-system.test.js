// Files that are not canvases, file metadata, symlinks, mounts, and the memory that cached files take.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { createCard } from "../support/canvases.js";
import { getMemoryUsage, isLinux } from "../support/processes.js";
import { waitUntil } from "../support/sandbox.js";
import { PLAN, addCard, connectAgent, createPlanSandbox, readCardIds, serializeCards } from "../support/storage.js";
import { enterMountNamespace, skipUnlessSucceeds, skipWithoutMounts } from "../support/system.js";

const NOTE = "# Diary\n\nThe only copy of this text.\n";
const EXPORT = { filename: PLAN, format: "markdown", save_as: "diary", overwrite: true };

function listBackups(box) {
  return fs.globSync(path.join(box.configDirectory, "backups/**")).filter((file) => fs.statSync(file).isFile());
}

/** Asserts that the only backup contains `expectedText` and that `output` names it. */
function assertBackedUp(box, expectedText, output) {
  const backups = listBackups(box);
  assert.deepEqual(
    backups.map((file) => fs.readFileSync(file, "utf8")),
    [expectedText],
  );
  assert.ok(output.includes(backups[0]), `${output} does not name ${backups[0]}`);
}

describe("exports", { concurrency: 3 }, () => {
  test("export_canvas backs up a note that it overwrites, and names the backup", async (t) => {
    const box = await createPlanSandbox(t);
    box.write("diary.md", NOTE);
    const reply = await (await connectAgent(box)).call("export_canvas", EXPORT);
    assertBackedUp(box, NOTE, JSON.stringify(reply));
    assert.match(box.read("diary.md"), /Card a/);
  });

  test("a directory export backs up a note that it overwrites, and names the backup", async (t) => {
    const box = await createPlanSandbox(t);
    box.write("plan.md", NOTE);
    const { code, stdout, stderr } = await box.run(["export", box.vault, "--format", "markdown", "--overwrite"]);
    assert.equal(code, 0, stderr);
    assertBackedUp(box, NOTE, stdout + stderr);
  });

  test("an earlier export is backed up only if it was edited", async (t) => {
    const box = await createPlanSandbox(t);
    const agent = await connectAgent(box);
    await agent.call("export_canvas", EXPORT);
    await addCard(agent, "b");
    await agent.call("export_canvas", EXPORT);
    assert.deepEqual(listBackups(box), []);
    const editedText = box.read("diary.md") + NOTE;
    box.write("diary.md", editedText);
    assertBackedUp(box, editedText, JSON.stringify(await agent.call("export_canvas", EXPORT)));
  });
});

describe("the file system", { concurrency: 3 }, () => {
  /** Runs `script` with the path of `PLAN` as `$1` and returns its output. */
  const runOnPlan = (box, script) =>
    execFileSync("sh", ["-c", script, "sh", box.resolvePath(PLAN)], { encoding: "utf8", stdio: "pipe" });

  for (const [description, setScript, getScript] of [
    ["ACL", 'setfacl -m u:12345:rw,g::---,m::rw "$1"', 'getfacl "$1"'],
    ["extended attributes", 'setfattr -n user.xdg.tags -v red "$1"', 'getfattr -d "$1"'],
  ]) {
    const probe = `set -- "$(mktemp)"; trap 'rm "$1"' EXIT; ${setScript}`;
    const skip = skipUnlessSucceeds(`cannot set a file's ${description}`, "sh", "-c", probe);
    test(`an edit keeps the file's ${description}`, { skip }, async (t) => {
      const box = await createPlanSandbox(t);
      runOnPlan(box, setScript);
      const expected = runOnPlan(box, getScript);
      await addCard(await connectAgent(box), "b");
      assert.equal(runOnPlan(box, getScript), expected);
    });
  }

  test("an edit keeps a hard link or reports that it broke", async (t) => {
    const box = await createPlanSandbox(t);
    const hardLink = path.join(box.home, "link.canvas");
    fs.linkSync(box.resolvePath(PLAN), hardLink);
    const { notice } = await addCard(await connectAgent(box), "b");
    const isKept = fs.readFileSync(hardLink, "utf8") === box.read(PLAN);
    assert.ok(isKept || /hard link/.test(notice), `the link has the old text, and the notice is ${notice}`);
  });

  test("an absolute symlink is followed inside the root, and refused if it leaves the root", async (t) => {
    const box = await createPlanSandbox(t);
    box.write("sub/nested.canvas", serializeCards("n"));
    box.write(".trash/hidden.canvas", serializeCards("secret"));
    const externalFile = box.write("../vault-sibling/private.canvas", serializeCards("secret"));
    const symlinks = {
      "link.canvas": box.resolvePath(PLAN),
      "linked-directory": box.resolvePath("sub"),
      "external.canvas": externalFile,
      "traversal.canvas": `${box.vault}/../vault-sibling/private.canvas`,
      "hidden.canvas": box.resolvePath(".trash/hidden.canvas"),
    };
    for (const [name, target] of Object.entries(symlinks)) fs.symlinkSync(target, box.resolvePath(name));
    const agent = await connectAgent(box);
    assert.equal((await addCard(agent, "b", "link")).filename, PLAN);
    assert.deepEqual(
      [readCardIds(box), fs.lstatSync(box.resolvePath("link.canvas")).isSymbolicLink()],
      [["a", "b"], true],
    );
    assert.equal((await agent.call("read_canvas", { filename: "linked-directory/nested" })).nodes[0].id, "n");
    for (const filename of ["external", "traversal", "hidden"]) {
      assert.equal((await agent.callExpectingError("read_canvas", { filename })).code, "INVALID_PARAMS", filename);
    }
  });

  test("canvases on a file system that is mounted later are listed", { skip: skipWithoutMounts() }, async (t) => {
    const box = await createPlanSandbox(t);
    box.write("sub/covered.canvas", serializeCards("covered"));
    const runInNamespace = await enterMountNamespace(t, box);
    const agent = await connectAgent(box);
    const listCanvases = async () => (await agent.call("list_canvases")).result.join();
    assert.equal(await listCanvases(), `${PLAN},sub/covered.canvas`);
    runInNamespace("mount", "-t", "tmpfs", "tmpfs", box.resolvePath("sub"));
    runInNamespace("cp", box.write("../source", serializeCards("mounted")), box.resolvePath("sub/x.canvas"));
    await waitUntil(async () => (await listCanvases()) === `${PLAN},sub/x.canvas`, "sub/x.canvas to be listed");
    assert.equal((await agent.call("search_canvases", { query: "Card mounted" })).total, 1);
  });

  test("the cache limit applies to created canvases", { skip: !isLinux && "needs /proc" }, async (t) => {
    const box = await createPlanSandbox(t);
    const agent = await connectAgent(box);
    const nodes = [createCard("a", { payload: "x".repeat(2_000_000) })];
    for (let index = 0; index < 70; index++) await agent.call("create_canvas", { filename: `large-${index}`, nodes });
    // The limit is 64 MiB of text, and 134 MiB were created.
    const { anonymous } = getMemoryUsage((await box.getStatus()).pid);
    assert.ok(anonymous < 160, `the daemon holds ${anonymous} MB`);
  });
});

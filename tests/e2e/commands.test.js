import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { createCard, createGrid, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createSandbox } from "../support/sandbox.js";

test("validate and search need no daemon and report their result in the exit code", async (t) => {
  const box = await createSandbox(t);
  const validFile = box.write(
    "sub/good.canvas",
    serializeCanvas({ nodes: [createCard("a", { text: "Stra\u00dfe\u001b[31m" })] }),
  );
  assert.equal((await box.run(["validate", validFile])).code, 0);
  box.write("bad.canvas", serializeCanvas({ nodes: [createCard("b", { color: "9" })] }));
  const validation = await box.run(["validate"]);
  assert.deepEqual([validation.code, validation.stdout.split("\n").at(-2)], [1, "2 checked, 1 invalid."]);
  assert.match(validation.stdout, /bad.canvas: error: Node "b" has an invalid `color`/);
  assert.equal((await box.runJson(["validate", "-"], { input: '{"nodes":[' })).problems[0].code, "unreadable");
  assert.equal((await box.run(["validate", "missing.canvas"])).code, 2);

  assert.equal((await box.run(["search", "STRASSE"])).stdout, "sub/good.canvas: node a text: Stra\u00dfe [31m\n");
  assert.equal((await box.run(["search", "STRASSE", "bad"])).code, 1);
  assert.equal(await box.getStatus(), null);
});

test("history lists an agent's changes, and undo reverts them", async (t) => {
  const box = await createSandbox(t);
  const file = box.write("a.canvas", serializeCanvas(createGrid(1)));
  await (
    await connectClient(box, { name: "agent" })
  ).call("edit_canvas", { filename: "a", update_nodes: [{ id: "n0", x: 40 }] });
  const { stdout } = await box.run(["history", file, "--since", "1"]);
  assert.match(
    stdout,
    /^ +2 {2}\d{4}-\d\d-\d\d [\d:]{8} {2}agent +Moved node "Card 0"\n\n~ node n0\n {4}x: 0 -> 40\n$/,
  );
  assert.deepEqual([(await box.run(["undo", file])).code, box.read("a.canvas")], [0, serializeCanvas(createGrid(1))]);
  assert.equal((await box.run(["undo", file])).code, 1);
  await box.run(["undo", "a", "--redo"]);
  assert.deepEqual(
    [box.readJson("a.canvas").nodes[0].x, (await box.runJson(["history", file])).revisions[0].author],
    [40, "cli"],
  );
});

test("git diffs and merges canvases by id", async (t) => {
  const box = await createSandbox(t);
  const options = { cwd: box.vault, env: box.env, encoding: "utf8", stdio: "pipe" };
  const runGit = (...args) => execFileSync("git", args, options);
  const commitChange = (change) => {
    const canvas = box.readJson("a.canvas");
    change(canvas);
    box.write("a.canvas", serializeCanvas(canvas));
    runGit("add", "-A");
    runGit("commit", "-m", "Change");
  };
  runGit("init", "-b", "main");
  const settings = {
    "user.name": "Test",
    "user.email": "test@example.com",
    "merge.canvas.driver": `'${box.canvasd}' merge %O %A %B`,
    "diff.canvas.command": `'${box.canvasd}' diff`,
  };
  for (const setting of Object.entries(settings)) runGit("config", ...setting);
  box.write(".gitattributes", "*.canvas merge=canvas diff=canvas\n");
  box.write("a.canvas", createGrid(2));
  commitChange(() => {});
  runGit("checkout", "-b", "theirs");
  commitChange(({ nodes }) => nodes.reverse().push(createCard("theirs")) && (nodes[1].text = "Theirs"));
  runGit("checkout", "main");
  commitChange(({ nodes }) => nodes.push(createCard("ours")) && (nodes[0].x = 7));
  assert.match(runGit("diff", "HEAD~"), /^canvas a.canvas\n~ node n0\n {4}x: 0 -> 7\n\+ node ours /);
  runGit("merge", "--no-edit", "theirs");
  const merged = createGrid(2);
  Object.assign(merged.nodes[0], { text: "Theirs", x: 7 });
  merged.nodes = [merged.nodes[0], createCard("theirs"), merged.nodes[1], createCard("ours")];
  assert.equal(box.read("a.canvas"), serializeCanvas(merged));

  commitChange(({ nodes }) => (nodes[0].text = "Ours wins"));
  runGit("checkout", "theirs");
  commitChange(({ nodes }) => (nodes[1].text = "Theirs wins"));
  runGit("checkout", "main");
  const conflict = spawnSync("git", ["merge", "theirs"], options);
  assert.equal(conflict.status, 1);
  assert.match(conflict.stderr, /node "n0": both sides changed text/);
  const texts = box.readJson("a.canvas").nodes.map(({ text }) => text);
  assert.ok(texts.includes("Ours wins") && texts.includes("Theirs wins"));
});

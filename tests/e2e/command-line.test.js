import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createCard, createGrid, getIds, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { isLinux } from "../support/processes.js";
import { createSandbox, waitForExit } from "../support/sandbox.js";

const WITHOUT_ROOT = { OUTPUT_PATH: undefined };
const createTextNode = (id) => ({ id, type: "text", text: `Card ${id}` });

test("a canvas is created, edited, read, moved, listed, deleted and restored without a configured root", async (t) => {
  const box = await createSandbox(t);
  const options = { cwd: box.vault, env: WITHOUT_ROOT };
  const input = `\ufeff${JSON.stringify({ nodes: [createTextNode("a")] }, null, 2).replaceAll("\n", "\r\n")}`;
  const created = await box.run(["create", "drafts/plan"], { ...options, input });
  assert.deepEqual([created.code, created.stdout], [0, "plan.canvas, revision 1. Created with 1 node and 0 edges.\n"]);

  const changes = JSON.stringify({ add_nodes: [createTextNode("b")], add_edges: [{ fromNode: "a", toNode: "b" }] });
  const edited = await box.runJson(["edit", "drafts/plan", changes, "--expected-revision", "1"], options);
  assert.deepEqual([edited.revision, edited.generated_ids.edges.length, edited.canvas], [2, 1, undefined]);
  assert.match((await box.run(["read", "drafts/plan"], options)).stdout, /\na "Card a" @.*\n {2}-> b .*\nb "Card b"/);
  assert.deepEqual(getIds((await box.runJson(["read", "drafts/plan", "--revision", "1"], options)).nodes), ["a"]);

  assert.equal((await box.run(["move", "drafts/plan", "archive/"], options)).code, 0);
  assert.equal((await box.run(["list"], options)).stdout, "archive/plan.canvas\n");
  assert.equal(
    (await box.run(["list", "archive", "-l"], options)).stdout,
    "plan.canvas, revision 3: 2 nodes, 1 edges\n",
  );
  assert.equal((await box.run(["delete", "archive/plan.canvas"], options)).code, 0);
  assert.deepEqual((await box.runJson(["list"], options)).result, []);
  await box.run(["undo", "archive/plan"], options);
  assert.deepEqual(getIds(box.readJson("archive/plan.canvas").nodes), ["a", "b"]);
});

test("a failed command exits with 2, changes nothing and gives a hint in terms of commands", async (t) => {
  const box = await createSandbox(t);
  const text = serializeCanvas(createGrid(1));
  box.write("plan.canvas", text);
  for (const [args, code, message] of [
    [["create", "plan", "{}"], "ALREADY_EXISTS", /--overwrite/],
    [["create", "plan", "--overwrite"], "INVALID_PARAMS", /give a JSON object/],
    [["edit", "plan", '{"filename": "other", "remove_node_ids": ["n0"]}'], "INVALID_PARAMS", /omit `filename`/],
    [
      ["call", "render_canvas", '{"filename": "plan"}', "-o", box.write("note.md", "A note")],
      "ALREADY_EXISTS",
      /note.md/,
    ],
    [["edit", "plan", "{"], "INVALID_PARAMS", /not a JSON object/],
    [["edit", "plan", '{"add_node": []}'], "INVALID_PARAMS", /no argument `add_node`/],
    [["delete", "plan", "--expected-revision", "7"], "REVISION_CONFLICT", /canvasd history PATH --since 7/],
    [["delete", box.vault], "INVALID_PARAMS", /is a directory/],
    [["read", "plans"], "NOT_FOUND", /Did you mean "plan.canvas"/],
    [["list", "missing"], "NOT_FOUND", /no directory/],
    [["call", "no_such_tool"], "NOT_FOUND", /`canvasd call` lists them/],
    [["call", "delete_canvas", '{"filename": "plan"}', "--read-only"], "READ_ONLY", /--read-only/],
  ]) {
    const [result, { error }] = [await box.run(args), await box.runJson(args)];
    assert.deepEqual([result.code, result.stdout, error.code], [2, "", code], args.join(" "));
    assert.match(result.stderr, message);
  }
  assert.equal((await box.run(["read", "plan", "--id", "missing"])).code, 1);
  assert.equal(box.read("plan.canvas"), text);
});

test("create accepts a canvas file and the output of read", async (t) => {
  const box = await createSandbox(t);
  const canvas = createGrid(2);
  const file = await box.run(["create", "a"], { input: JSON.stringify({ ...canvas, metadata: { version: "1" } }) });
  assert.match(file.stderr, /not `metadata`/);
  await box.run(["create", "b"], { input: (await box.run(["read", "a", "--json"])).stdout });
  assert.deepEqual([box.readJson("a.canvas"), box.readJson("b.canvas")], [canvas, canvas]);
});

test("call undo reverts only changes of the command line, and the undo command anyone's", async (t) => {
  const box = await createSandbox(t);
  box.write("plan.canvas", "{}");
  await box.run(["edit", "plan", JSON.stringify({ add_nodes: [createCard("shell")] })]);
  await (await connectClient(box)).call("edit_canvas", { filename: "plan", add_nodes: [createCard("agent")] });
  for (const changed of [true, false]) {
    assert.equal((await box.runJson(["call", "undo", '{"filename": "plan"}'])).changed, changed);
    assert.deepEqual(getIds(box.readJson("plan.canvas").nodes), ["agent"]);
  }
  await box.run(["undo", "plan"]);
  assert.deepEqual(box.readJson("plan.canvas").nodes, []);
});

test("call reaches every tool, and its results have no size limit", async (t) => {
  const box = await createSandbox(t);
  const { tools } = await (await connectClient(box, { args: ["--tools", "canvas,map,notes"] })).listTools();
  assert.deepEqual((await box.runJson(["call"])).tools, tools);
  assert.deepEqual(
    await box.runJson(["call", "undo", "--schema"]),
    tools.find(({ name }) => name === "undo"),
  );
  assert.deepEqual(await box.runJson(["call", "list_sessions"]), { sessions: [] });

  const canvas = createGrid(10, () => "x".repeat(1 << 20));
  box.write("wide.canvas", serializeCanvas(canvas));
  const { stdout } = await box.run(["call", "read_canvas"], { input: '{"filename": "wide"}' });
  assert.deepEqual([JSON.parse(stdout).nodes, JSON.parse(stdout).next_offset], [canvas.nodes, null]);

  box.write("small.canvas", serializeCanvas(createGrid(2)));
  const { width } = await box.runJson(["call", "render_canvas", '{"filename": "small"}', "-o", "small.png"]);
  assert.equal(fs.readFileSync(path.join(box.directory, "small.png")).readUInt32BE(16), width);
});

test("validate reports an oversized file and still checks the others", async (t) => {
  const box = await createSandbox(t);
  fs.truncateSync(box.write("big.canvas", ""), 129 << 20);
  box.write("invalid.canvas", serializeCanvas({ nodes: [createCard("a", { color: "9" })] }));
  box.write("valid.canvas", "{}");
  const { code, stdout } = await box.run(["validate", box.vault]);
  assert.equal(code, 1);
  assert.match(stdout, /big.canvas: error: .*128 MiB[^]*invalid.canvas: error: [^]*3 checked, 2 invalid/);
});

test(
  "no command prints a control character from a file or its name",
  { skip: process.platform === "win32" },
  async (t) => {
    const box = await createSandbox(t);
    const escape = "\u001b]0;title\u0007\u009b2J";
    const source = box.write("source.mmd", `${escape}\n`);
    const broken = box.write(`broken${escape}.canvas`, "{");
    const valid = box.write(`valid${escape}.canvas`, { nodes: [createCard(`id${escape}`, { text: `a\r${escape}` })] });
    const empty = box.write("empty.canvas", "{}");
    for (const args of [
      ["import", source],
      ["export", broken],
      ["export", valid, "--format", "markdown"],
      ["export", box.vault, "--format", "mermaid", "--overwrite"],
      ["diff", broken, valid],
      ["diff", empty, valid],
      ["read", valid],
      ["read", valid, "--view", "json"],
      ["layout", valid],
      ["history", valid, "--since", "0"],
      ["list"],
      ["validate"],
      ["search", "title"],
    ]) {
      for (const flags of [[], ["--json"]]) {
        const { stdout, stderr } = await box.run([...args, ...flags]);
        assert.ok(stdout + stderr, args[0]);
        assert.doesNotMatch((stdout + stderr).replace(/[\n\t]/g, ""), /\p{Cc}/u, JSON.stringify([...args, ...flags]));
      }
    }
  },
);

test("the memory of a directory command does not grow by the file", { skip: !isLinux }, async (t) => {
  const box = await createSandbox(t);
  const script =
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
  const measurePeakKilobytes = async (args) => {
    const { code, stdout, stderr } = await waitForExit(box.spawn("python3", ["-c", script, box.canvasd, ...args]));
    assert.equal(code, 0, stderr);
    return Number(stdout);
  };
  const text = serializeCanvas(createGrid(1));
  for (let index = 0; index < 650; index++) box.write(`${index < 50 ? "few" : "many"}/${index}.canvas`, text);
  for (const args of [["validate"], ["export", "--format", "markdown"]]) {
    const few = await measurePeakKilobytes([...args, box.resolvePath("few")]);
    const many = await measurePeakKilobytes([...args, box.resolvePath("many")]);
    assert.ok(many - few < 550 * 10, `${args[0]} took ${few} KB for 50 files and ${many} KB for 600`);
  }
});

test("no client name grants the privileges of the command line or the identity of the editor", async (t) => {
  const box = await createSandbox(t);
  box.write("plan.canvas", "{}");
  await (await connectClient(box)).call("edit_canvas", { filename: "plan", add_nodes: [createCard("a")] });
  for (const name of ["cli", "canvasd-cli", "editor", "outside"]) {
    const client = await connectClient(box, { name });
    assert.equal((await client.call("undo", { filename: "plan" })).changed, false, name);
    await client.call("edit_canvas", { filename: "plan", update_nodes: [{ id: "a", text: name }] });
    const [{ author }] = (await client.call("canvas_history", { filename: "plan" })).revisions;
    assert.ok(!["cli", "editor", "outside"].includes(author), author);
  }
});

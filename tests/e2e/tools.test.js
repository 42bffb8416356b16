import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { createCard, createGrid, getIds, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createSandbox } from "../support/sandbox.js";

const box = await createSandbox(null);
after(() => box.close());
const client = await connectClient(box);
const callRaw = (name, args) => client.callTool({ name, arguments: args });
const containsNode = (group, node) =>
  group.x <= node.x &&
  group.y <= node.y &&
  node.x + node.width <= group.x + group.width &&
  node.y + node.height <= group.y + group.height;

test("a created canvas is dated, in Obsidian's style, and replaces no file without overwrite", async () => {
  const canvas = createGrid(4);
  const created = await client.call("create_canvas", { filename: "plans/q1", ...canvas });
  assert.match(created.filename, /^plans\/\d{4}-\d\d-\d\d-q1\.canvas$/);
  assert.equal(created.path, box.resolvePath(created.filename));
  assert.deepEqual([created.node_count, created.edge_count, created.revision, created.canvas], [4, 2, 1, canvas]);
  assert.equal(box.read(created.filename), serializeCanvas(canvas));
  assert.equal(
    (await client.callExpectingError("create_canvas", { filename: "plans/q1", nodes: [] })).code,
    "ALREADY_EXISTS",
  );

  const notFound = await client.callExpectingError("read_canvas", { filename: "plans/q1" });
  assert.deepEqual([notFound.code, notFound.details.suggestions[0]], ["NOT_FOUND", created.filename]);
  assert.equal((await client.call("read_canvas", { filename: created.path })).node_count, 4);
});

test("omitted geometry is computed, and explicit values are kept", async () => {
  const { canvas } = await client.call("create_canvas", {
    filename: "drafted",
    date_prefix: false,
    nodes: [
      { id: "a", type: "text", text: "A", parent: "g", width: 333 },
      { id: "g", type: "group", label: "G" },
      { id: "b", type: "text", text: "B" },
    ],
    edges: [{ fromNode: "a", toNode: "b", toSide: "top" }],
  });
  const [group, member] = canvas.nodes;
  assert.deepEqual([group.id, member.width, member.parent, containsNode(group, member)], ["g", 333, undefined, true]);
  assert.match(canvas.edges[0].id, /^[0-9a-f]{16}$/);
  assert.ok(canvas.edges[0].fromSide && canvas.edges[0].toSide === "top");

  const edited = await client.call("edit_canvas", {
    filename: "drafted",
    add_nodes: [{ type: "text", text: "C", parent: "g" }],
    update_nodes: [{ id: "b", parent: "g" }],
  });
  assert.deepEqual(edited.generated_ids.nodes, [edited.canvas.nodes[3].id]);
  assert.ok(edited.canvas.nodes.slice(1).every((node) => containsNode(edited.canvas.nodes[0], node) && !node.parent));
  const report = await client.call("validate_canvas", { filename: "drafted" });
  assert.deepEqual([report.valid, report.warnings.filter(({ code }) => code === "overlap")], [true, []]);
});

test("an edit is atomic, and a no-op edit does not write the file", async () => {
  const text = serializeCanvas(createGrid(4));
  const file = box.write("whole.canvas", text);
  const { ino } = fs.statSync(file);
  const error = await client.callExpectingError("edit_canvas", {
    filename: "whole",
    add_nodes: [createCard("fine")],
    update_nodes: [
      { id: "n1", width: -1 },
      { id: "n2", x: "far" },
    ],
  });
  assert.equal(error.code, "INVALID_PARAMS");
  assert.deepEqual(
    error.details.problems.map(({ id, field }) => [id, field]),
    [
      ["n1", "width"],
      ["n2", "x"],
    ],
  );
  assert.equal(
    (await client.callExpectingError("edit_canvas", { filename: "whole", remove_node_ids: ["nobody"] })).code,
    "NOT_FOUND",
  );
  const stale = await client.callExpectingError("edit_canvas", {
    filename: "whole",
    remove_node_ids: ["n0"],
    expected_revision: 7,
  });
  assert.deepEqual([stale.code, stale.details.revision], ["REVISION_CONFLICT", 1]);
  const unchanged = await client.call("edit_canvas", {
    filename: "whole",
    update_nodes: '[{"id":"n0","x":"0"}]',
    expected_revision: "1",
  });
  assert.deepEqual(
    [unchanged.changed, unchanged.revision, box.read("whole.canvas"), fs.statSync(file).ino],
    [false, 1, text, ino],
  );
});

test("an error names a new element without an id by its index in the request", async () => {
  box.write("nameless.canvas", {});
  const edit = await client.callExpectingError("edit_canvas", {
    filename: "nameless",
    add_nodes: [createCard("a"), { text: "b" }],
    add_edges: [{ fromNode: "a" }],
  });
  assert.deepEqual(
    edit.details.problems.map(({ id, field }) => [id, field]),
    [
      ["add_nodes[1]", "type"],
      ["add_edges[0]", "toNode"],
    ],
  );
  const create = await client.callExpectingError("create_canvas", {
    filename: "orphan",
    nodes: [{ type: "text", text: "a", parent: "g" }],
  });
  assert.match(create.message, /The parent "g" of "nodes\[0\]" does not exist/);
});

test("files keep their formatting and their mode", async () => {
  const loneSurrogateText = '{"nodes":[{"id":"a","type":"text","text":"\\ud83d","x":7,"y":1.50,"p":{"q":null},},],}';
  for (const [name, text] of [
    ["v1.2 notes", `\ufeff${loneSurrogateText}\r\n`],
    ["cafe\u0301/e\u0301", loneSurrogateText],
  ]) {
    fs.chmodSync(box.write(`${name}.canvas`, text), 0o640);
    const edited = await client.call("edit_canvas", {
      filename: name.normalize("NFC"),
      update_nodes: [{ id: "a", x: 8 }],
    });
    assert.deepEqual(edited.canvas.nodes, [{ id: "a", type: "text", text: "\ufffd", x: 8, y: 1.5, p: { q: null } }]);
    assert.equal(box.read(`${name}.canvas`), text.replace('"x":7', '"x":8'));
    assert.equal(fs.statSync(box.resolvePath(`${name}.canvas`)).mode & 0o777, 0o640);
  }
  for (const text of ["", "{}"]) {
    box.write(`blank${text.length}.canvas`, text);
    await client.call("edit_canvas", { filename: `blank${text.length}`, add_nodes: [createCard("a")] });
    assert.equal(box.read(`blank${text.length}.canvas`), serializeCanvas({ nodes: [createCard("a")] }));
  }
});

test("a file that cannot be parsed is reported, left unmodified and skipped", async () => {
  const files = { cut: '{"nodes":[\n{"id":"needle', utf16: Buffer.from("\ufeff{}", "utf16le"), other: '{"shapes":[]}' };
  for (const [name, bytes] of Object.entries(files)) box.write(`broken/${name}.canvas`, bytes);
  box.write("broken/whole.canvas", { nodes: [createCard("needle")] });
  for (const [name, cause] of [
    ["cut", /line 2.*cut off/],
    ["utf16", /encoding/],
    ["other", /another format/],
  ]) {
    const error = await client.callExpectingError("edit_canvas", {
      filename: `broken/${name}`,
      add_nodes: [createCard("a")],
    });
    assert.equal(error.code, "UNREADABLE");
    assert.match(error.message, new RegExp(`broken/${name}.canvas.*${cause.source}`));
    assert.deepEqual(fs.readFileSync(box.resolvePath(`broken/${name}.canvas`)), Buffer.from(files[name]));
  }
  const unreadableNames = ["broken/cut.canvas", "broken/other.canvas", "broken/utf16.canvas"];
  const listed = await client.call("list_canvases", { folder: "broken", details: true });
  const found = await client.call("search_canvases", { query: "NEEDLE" });
  for (const { skipped } of [listed, found])
    assert.deepEqual(
      skipped.map(({ filename }) => filename),
      unreadableNames,
    );
  assert.deepEqual(listed.details, [{ filename: "broken/whole.canvas", revision: 1, node_count: 1, edge_count: 0 }]);
  assert.deepEqual(
    found.matches.map(({ field }) => field),
    ["id", "text"],
  );
  assert.equal((await client.call("validate_canvas", { filename: "broken/cut" })).valid, false);
});

test("files outside the root and hidden files are inaccessible", async () => {
  const secret = serializeCanvas({ nodes: [createCard("secret")] });
  fs.mkdirSync(path.join(box.directory, "outside"));
  fs.writeFileSync(path.join(box.directory, "outside/s.canvas"), secret);
  box.write(".trash/s.canvas", secret);
  box.write("s.json", secret);
  const symlinks = {
    "out.canvas": "../outside/s.canvas",
    out: "../outside",
    "hidden.canvas": ".trash/s.canvas",
    "json.canvas": "s.json",
  };
  for (const [name, target] of Object.entries(symlinks)) fs.symlinkSync(target, box.resolvePath(name));
  for (const filename of [
    "../outside/s",
    path.join(box.directory, "outside/s"),
    "out",
    "out/s",
    ".trash/s",
    "hidden",
    "json",
  ]) {
    assert.equal((await client.callExpectingError("read_canvas", { filename })).code, "INVALID_PARAMS", filename);
    await client.callExpectingError("create_canvas", { filename, date_prefix: false, overwrite: true, nodes: [] });
  }
  assert.equal((await client.call("search_canvases", { query: "secret" })).total, 0);
  assert.equal(fs.readFileSync(path.join(box.directory, "outside/s.canvas"), "utf8"), secret);

  box.write("target.canvas", serializeCanvas(createGrid(1)));
  fs.symlinkSync("target.canvas", box.resolvePath("inside.canvas"));
  assert.equal(
    (await client.call("edit_canvas", { filename: "inside", remove_node_ids: ["n0"] })).filename,
    "target.canvas",
  );
  assert.ok(fs.lstatSync(box.resolvePath("inside.canvas")).isSymbolicLink());
});

test("a read filters by ids, neighbourhood and group", async () => {
  const canvas = createGrid(16);
  canvas.nodes.unshift({ id: "g", type: "group", label: "Row", x: -20, y: 220, width: 700, height: 180 });
  box.write("parts.canvas", serializeCanvas(canvas));
  const readIds = async (args) => {
    const { nodes, edges, missing_ids = [] } = await client.call("read_canvas", { filename: "parts", ...args });
    return [...getIds(nodes), ...getIds(edges), ...missing_ids].join(" ");
  };
  assert.equal(await readIds({ ids: ["n1", "n0", "e7", "gone"] }), "n0 n1 e1 e7 gone");
  assert.equal(await readIds({ around: "n0", depth: 2 }), "n0 n1 n2 e1 e2");
  assert.equal(await readIds({ group: "g" }), "g n4 n5 e5");
  const { outline } = await client.call("read_canvas", { filename: "parts", group: "g", view: "outline" });
  assert.equal(
    outline,
    'g group "Row" @-20,220 700x180\n  n4 "Card 4" @0,240 250x140\n    -> n5 (e5)\n  n5 "Card 5" @400,240 250x140',
  );
});

test("pages contain every element once, and replies stay small", async () => {
  const canvas = createGrid(1000);
  canvas.edges.push({ id: "loose", fromNode: "gone", toNode: "n3" });
  box.write("large.canvas", serializeCanvas(canvas));
  const [nodes, edges] = [[], []];
  for (let offset = 0; offset !== null;) {
    const { structuredContent: page, content } = await callRaw("read_canvas", { filename: "large", offset });
    assert.ok(content[0].text.length < 62_000);
    assert.deepEqual(JSON.parse(content[0].text), page);
    assert.equal(/offset \d+/.test(page.notice ?? ""), page.next_offset !== null);
    nodes.push(...page.nodes);
    edges.push(...page.edges);
    offset = page.next_offset;
  }
  assert.deepEqual([nodes, getIds(edges).sort()], [canvas.nodes, getIds(canvas.edges).sort()]);
  const fullRead = await client.call("read_canvas", { filename: "large", limit: 1000 });
  assert.deepEqual([fullRead.nodes, fullRead.edges, fullRead.next_offset], [canvas.nodes, canvas.edges, null]);

  const recoloured = await callRaw("edit_canvas", { filename: "large", update_nodes: [{ id: "n500", color: "1" }] });
  assert.ok(JSON.stringify(recoloured).length < 1000);
  const padId = (id) => id.padEnd(16, "f");
  const small = createGrid(25, () => "");
  small.nodes.forEach((node) => (node.id = padId(node.id)));
  small.edges = Array.from({ length: 30 }, (_, index) => ({
    id: padId(`e${index}`),
    fromNode: padId(`n${index % 25}`),
    toNode: padId("n0"),
  }));
  box.write("small.canvas", serializeCanvas(small));
  assert.ok((await callRaw("read_canvas", { filename: "small", view: "outline" })).content[0].text.length < 3000);
});

test("no reply exceeds 8 MiB, and a committed write never returns an error", async () => {
  box.write("wide.canvas", serializeCanvas(createGrid(9, () => "x".repeat(1 << 20))));
  const page = await client.call("read_canvas", { filename: "wide", limit: 9 });
  assert.deepEqual([page.nodes.length, page.next_offset], [3, 3]);
  const edited = await client.call("edit_canvas", {
    filename: "wide",
    update_nodes: [{ id: "n0", color: "1" }],
    include_canvas: true,
  });
  assert.deepEqual([edited.revision, edited.canvas], [2, undefined]);
  await assert.rejects(client.readResource({ uri: "canvas://file/wide.canvas" }), /8 MiB/);
  fs.truncateSync(box.write("huge.canvas", ""), (128 << 20) + 1);
  assert.equal((await client.callExpectingError("read_canvas", { filename: "huge" })).code, "TOO_LARGE");
  for (const name of ["wide", "huge"]) fs.rmSync(box.resolvePath(`${name}.canvas`));
});

test("validation reports every problem with its id and remedy", async () => {
  const canvas = {
    nodes: [createCard("a", { color: "9" }), createCard("a")],
    edges: [{ id: "e", fromNode: "a", toNode: "b" }],
  };
  const report = await client.call("validate_canvas", { canvas });
  assert.deepEqual(
    report.problems.map(({ id, code }) => `${id} ${code}`),
    ["a invalid_value", "a duplicate_id", "e dangling_edge"],
  );
  assert.ok(!report.valid && report.error.includes("color") && report.problems.every(({ remedy }) => remedy));
  const example = JSON.parse((await client.readResource({ uri: "canvas://examples/basic" })).contents[0].text);
  for (const validCanvas of [{}, example]) {
    const { valid, error, warnings } = await client.call("validate_canvas", { canvas: validCanvas });
    assert.deepEqual([valid, error, warnings], [true, null, []]);
  }
  assert.equal((await client.call("validate_canvas", { canvas: { nodes: 1 } })).valid, false);
});

test("the root directory is created at the first write, and a read-only client cannot write", async () => {
  const root = path.join(box.directory, "not/yet");
  const writer = await connectClient(box, { args: ["--root", root] });
  assert.deepEqual((await writer.call("list_canvases")).result, []);
  await writer.callExpectingError("create_canvas", { filename: "a", nodes: [{ type: "text" }] });
  assert.ok(!fs.existsSync(root));
  await writer.call("create_canvas", { filename: "a", date_prefix: false, nodes: [createCard("a")] });
  const reader = await connectClient(box, { args: ["--root", root, "--read-only"] });
  assert.deepEqual((await reader.call("list_canvases")).result, ["a.canvas"]);
  assert.equal((await reader.callExpectingError("delete_canvas", { filename: "a" })).code, "READ_ONLY");
  assert.deepEqual(fs.readdirSync(root), ["a.canvas"]);
});

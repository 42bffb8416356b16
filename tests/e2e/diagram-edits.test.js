import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { createCard, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { computeParents } from "../support/readability.js";
import { REPOSITORY_ROOT, createSandbox } from "../support/sandbox.js";

const sandbox = await createSandbox(null);
after(() => sandbox.close());
const client = await connectClient(sandbox);

const readFixture = (name) => fs.readFileSync(path.join(REPOSITORY_ROOT, "tests/fixtures/layout", name), "utf8");
const readNodes = (filename) =>
  Object.fromEntries(sandbox.readJson(`${filename}.canvas`).nodes.map((node) => [node.id, node]));
const createText = (id, fields) => ({ id, type: "text", text: id, ...fields });
const createCanvas = (filename, fields) => client.call("create_canvas", { filename, date_prefix: false, ...fields });
const listWarningCodes = async (filename) =>
  (await client.call("validate_canvas", { filename })).warnings.map(({ code }) => code);

/** Makes the calls of a fixture in order, and returns their results. */
async function runCalls(name) {
  const results = [];
  for (const call of JSON.parse(readFixture(`${name}.calls.json`)))
    results.push(await client.call(call.tool, call.arguments));
  return results;
}

/** Asserts that `ids` are one row (`x`) or column (`y`) in that order, with one cross size and one gap. */
function assertLine(nodes, ids, axis) {
  const [size, cross, crossSize] = axis === "x" ? ["width", "y", "height"] : ["height", "x", "width"];
  const line = ids.split(" ").map((id) => nodes[id]);
  const gaps = line.slice(1).map((node, index) => node[axis] - line[index][axis] - line[index][size]);
  assert.equal(new Set(line.map((node) => `${node[cross]} ${node[crossSize]}`)).size, 1, JSON.stringify(line));
  assert.ok(gaps[0] > 0 && new Set(gaps).size === 1, `${ids}: ${gaps}`);
}

test("a kanban keeps its order, and moved cards close their gap and join the end of their new column", async () => {
  const [, { summary }] = await runCalls("kanban");
  const nodes = readNodes("board");
  assertLine(nodes, "g0 g1 g2 g3", "x");
  for (const ids of ["c00 c02 c03 c04", "c10 c11 c12 c01", "c30 c31 c32 c20"]) assertLine(nodes, ids, "y");
  assert.equal(nodes.c21.y, nodes.c00.y);
  assert.match(summary, /"c01" moved from the group "g0" to "g1", "c20" moved from the group "g2" to "g3"/);
});

test("new children join the column of their siblings, with their color", async () => {
  await runCalls("grow-a-branch");
  assertLine(readNodes("trip"), "Tent Stove Map Torch Mug Rope Hat", "y");
  await client.call("edit_canvas", { filename: "trip", update_nodes: [{ id: "Soup", color: "4" }] });
  await client.call("edit_canvas", {
    filename: "trip",
    add_nodes: [createText("Bread", { before: "Soup" })],
    add_edges: [{ fromNode: "Eat", toNode: "Bread" }],
  });
  assertLine(readNodes("trip"), "Bread Soup", "y");
  assert.equal(readNodes("trip").Bread.color, "4");
  assert.deepEqual(await listWarningCodes("trip"), []);
});

test("a new layout keeps the order on screen", async () => {
  await runCalls("hand-order");
  assertLine(readNodes("jobs"), "Dust Mop Sweep", "y");
});

test("regrouping leaves a diagram about as clear as a new layout", async () => {
  await runCalls("regroup");
  const codes = await listWarningCodes("shop");
  const { nodes, edges } = sandbox.readJson("shop.canvas");
  const parents = computeParents(nodes);
  assert.deepEqual(
    [parents.get("pay"), parents.get("checkout"), parents.get("cache")],
    ["checkout", "Services", "Data"],
  );
  const omitted = { x: null, y: null, width: null, height: null };
  await createCanvas("new-shop", {
    direction: "right",
    nodes: nodes.map((node) => ({ ...node, ...omitted, parent: parents.get(node.id) })),
    edges: edges.map((edge) => ({ ...edge, fromSide: null, toSide: null })),
  });
  assert.ok(
    codes.length <= (await listWarningCodes("new-shop")).length + 1 && !codes.includes("clipped_text"),
    String(codes),
  );
});

test("a literal escape is kept, with a warning", async () => {
  const [{ warning }] = await runCalls("literal-newline");
  assert.match(warning, /literal \\n in text: a /);
  assert.equal(readNodes("plan").a.text, "## Plan\\n\\n- dig\\n- plant");
});

test("labels, arrowheads and sibling order survive in imported flowcharts", async () => {
  for (const name of ["label-hides-arrow", "one-way-looks-two-way", "sibling-order"]) {
    await createCanvas(name, { source: readFixture(`${name}.mmd`), source_format: "mermaid" });
    assert.deepEqual(await listWarningCodes(name), [], name);
  }
  assertLine(readNodes("sibling-order"), "a b c d", "x");
});

test("one call makes a titled grid of groups with their own layouts", async () => {
  const groups = ["a", "b", "c", "d"].map((id) => ({
    id,
    type: "group",
    label: id,
    layout: id === "a" ? "row" : "column",
  }));
  const cards = ["a1", "a2", "d1", "d2"].map((id) => createText(id, { parent: id[0] }));
  const { generated_ids } = await createCanvas("matrix", {
    title: "Priorities",
    layout: "grid",
    columns: 2,
    nodes: [...groups, ...cards],
  });
  const nodes = readNodes("matrix");
  for (const [ids, axis] of Object.entries({ "a b": "x", "c d": "x", "b d": "y", "a1 a2": "x", "d1 d2": "y" }))
    assertLine(nodes, ids, axis);
  const title = nodes[generated_ids.nodes[0]];
  assert.ok(title.text === "# Priorities" && title.y + title.height < nodes.a.y);
  assert.doesNotMatch(sandbox.read("matrix.canvas"), /layout|parent/);
});

test("a card grows with its text unless fit_text is false or it was clipped already", async () => {
  const text = "A sentence that needs several lines in a card of this width, and then some more.";
  sandbox.write("growth.canvas", serializeCanvas({ nodes: [createCard("a"), createCard("b", { y: 80 })] }));
  await client.call("edit_canvas", { filename: "growth", update_nodes: [{ id: "a", text }] });
  assertLine(readNodes("growth"), "a b", "y");
  assert.deepEqual(await listWarningCodes("growth"), []);
  await client.call("edit_canvas", { filename: "growth", update_nodes: [{ id: "b", text }], fit_text: false });
  await client.call("edit_canvas", { filename: "growth", update_nodes: [{ id: "b", text: `${text}!` }] });
  assert.equal(readNodes("growth").b.height, 60);
});

test("shape and line_style become styles, and keys of those names in a file stay", async () => {
  const stored = createCard("a", { side: "port", styleAttributes: { border: "dashed" } });
  const edges = [{ id: "e", fromNode: "a", toNode: "b" }];
  sandbox.write("styles.canvas", serializeCanvas({ nodes: [stored, createCard("b", { x: 400 })], edges }));
  await client.call("edit_canvas", {
    filename: "styles",
    update_nodes: [{ ...stored, shape: "pill" }],
    update_edges: [{ id: "a->b", line_style: "dotted" }],
  });
  const canvas = sandbox.readJson("styles.canvas");
  assert.deepEqual(canvas.nodes[0], { ...stored, styleAttributes: { border: "dashed", shape: "pill" } });
  assert.deepEqual(canvas.edges, [{ ...edges[0], styleAttributes: { path: "dotted" } }]);
  const error = await client.callExpectingError("edit_canvas", {
    filename: "styles",
    update_nodes: [{ id: "b", shape: "star" }],
  });
  assert.match(error.message, /`shape` of "b".*diamond/);
});

test("FROM->TO names the one edge between two nodes", async () => {
  const edges = ["ab", "ba", "ba"].map(([fromNode, toNode], index) => ({ id: `e${index}`, fromNode, toNode }));
  await createCanvas("ends", { nodes: [createText("a"), createText("b")], edges });
  const error = await client.callExpectingError("edit_canvas", { filename: "ends", remove_edge_ids: ["b->a"] });
  assert.match(error.message, /matches 2 edges.*"e1", "e2"/);
  assert.deepEqual((await client.call("read_canvas", { filename: "ends", ids: ["a->b"] })).missing_ids ?? [], []);
  const { summary } = await client.call("edit_canvas", {
    filename: "ends",
    update_edges: [{ id: "a->b", fromSide: null }],
  });
  assert.equal(summary, "Cleared a side of 1 edge");
  assert.equal((await client.call("edit_canvas", { filename: "ends", remove_edge_ids: ["a->b"] })).edge_count, 2);
});

test("the summary says when a position takes a group out of its parent", async () => {
  const nodes = [
    { id: "outer", type: "group" },
    { id: "inner", type: "group", parent: "outer" },
    createText("a", { parent: "inner" }),
  ];
  await createCanvas("nesting", { nodes });
  const { summary } = await client.call("edit_canvas", {
    filename: "nesting",
    update_nodes: [{ id: "inner", y: 900 }],
  });
  assert.match(summary, /; "inner" left the group "outer"$/);
});

test("copy_from copies a group with its members and edges, as arranged, into free space", async () => {
  const nodes = [
    { id: "g", type: "group", label: "G" },
    createText("a", { parent: "g", mine: 1 }),
    createText("b", { parent: "g" }),
    createText("c"),
  ];
  await createCanvas("origin", { nodes, edges: ["ab", "bc"].map(([fromNode, toNode]) => ({ fromNode, toNode })) });
  await createCanvas("target", { nodes: [createText("b")] });
  const result = await client.call("edit_canvas", {
    filename: "target",
    copy_from: { filename: "origin", ids: ["g"] },
  });
  const [origin, target, [copyId]] = [readNodes("origin"), readNodes("target"), result.generated_ids.nodes];
  assert.deepEqual([result.node_count, result.edge_count, target.a.mine, result.warning], [4, 1, 1, undefined]);
  assert.deepEqual(
    [target[copyId].x - target.g.x, target[copyId].y - target.g.y],
    [origin.b.x - origin.g.x, origin.b.y - origin.g.y],
  );
  assert.equal(sandbox.readJson("target.canvas").edges[0].toNode, copyId);
  assert.match(result.notice, new RegExp(`"b" is "${copyId}"`));
});

test("copy_from keeps values that are outside the specification", async () => {
  const nodes = [createCard("a", { color: "0" }), createCard("b", { type: "plugin", x: 400 })];
  sandbox.write("unusual.canvas", serializeCanvas({ nodes }));
  await createCanvas("copy", {});
  await client.call("edit_canvas", { filename: "copy", copy_from: { filename: "unusual" } });
  assert.deepEqual(sandbox.readJson("copy.canvas").nodes, nodes);
});

test("a source grows a branch under attach_to, and a Mermaid id that exists means that card", async () => {
  await createCanvas("outline", { source: "# Trip\n\n- Pack\n  - Tent\n- Eat", layout: "tree", direction: "right" });
  const findNode = (text) => Object.values(readNodes("outline")).find((node) => node.text === text);
  const edit = { filename: "outline", attach_to: findNode("Pack").id, source: "- Map\n  - Compass\n- Torch" };
  const result = await client.call("edit_canvas", edit);
  assert.deepEqual([result.node_count, result.edge_count, result.warning], [7, 6, undefined]);
  const [tent, map, torch, compass] = ["Tent", "Map", "Torch", "Compass"].map(findNode);
  assertLine({ tent, map, torch }, "tent map torch", "y");
  assert.ok(compass.x > map.x && compass.color === tent.color && tent.color);

  await createCanvas("merged", { source: "flowchart LR\n a[First] --> b" });
  const merged = await client.call("edit_canvas", {
    filename: "merged",
    source: "flowchart LR\n a[Other] --> b --> c",
  });
  assert.deepEqual([merged.node_count, merged.edge_count, readNodes("merged").a.text], [3, 2, "First"]);
  assertLine(readNodes("merged"), "a b c", "x");
  assert.match(merged.notice, /keep their text.*: a\./);
});

test("a layout of a node without geometry leaves the file valid", async () => {
  sandbox.write("bare.canvas", serializeCanvas({ nodes: [createCard("a"), createText("bare")] }));
  await sandbox.runJson(["layout", sandbox.resolvePath("bare.canvas"), "--id", "bare"]);
  const { valid, warnings } = await client.call("validate_canvas", { filename: "bare" });
  assert.deepEqual([valid, warnings], [true, []]);
});

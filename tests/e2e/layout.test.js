import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createCard, createGrid, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { TARGETS, loadLayoutCases, generateSystemGraph } from "../support/graphs.js";
import { aggregateScores, computeParents, scoreReadability } from "../support/readability.js";
import { createSandbox } from "../support/sandbox.js";

const sandbox = await createSandbox(null);
after(() => sandbox.close());
const client = await connectClient(sandbox);

const createCanvas = (filename, graph) =>
  client.call("create_canvas", { filename, date_prefix: false, include_canvas: true, ...graph });
const createEdge = (fromNode, toNode) => ({ id: fromNode + toNode, fromNode, toNode });
const createPile = () => ({
  nodes: [createCard("a", { mine: { kept: 1 } }), createCard("b", { x: 20, y: 20 }), createCard("c", { x: 40, y: 40 })],
  edges: [createEdge("a", "b"), createEdge("b", "c")],
});
const listPositions = ({ nodes }) => nodes.map(({ x, y }) => [x, y]);
const countDefects = (canvas, expected) => {
  const { overlaps, strays, behind } = scoreReadability(canvas, expected);
  return { overlaps, strays, behind };
};
const NO_DEFECTS = { overlaps: 0, strays: 0, behind: 0 };

/** Starts laying out a canvas that takes a while, and resolves at its first progress notification. */
async function startLongLayout(filename, options) {
  sandbox.write(`${filename}.canvas`, serializeCanvas(createGrid(2500)));
  let call;
  await new Promise((onprogress, reject) => {
    call = client.callTool(
      { name: "layout_canvas", arguments: { filename, algorithm: "layered" } },
      { onprogress, ...options },
    );
    call.catch(reject);
  });
  return { call };
}

test("the scorer sees each kind of defect", () => {
  const nodes = [
    createCard("a"),
    createCard("b", { x: 400 }),
    createCard("c", { x: 800 }),
    createCard("d", { x: 900, y: 30 }),
  ];
  nodes.push(createCard("up", { x: 200, y: -300 }), createCard("down", { x: 200, y: 640 }));
  const score = scoreReadability({ nodes, edges: [createEdge("a", "c"), createEdge("up", "down")] }, [
    { id: "a", parent: "g" },
  ]);
  assert.deepEqual(score, { overlaps: 1, strays: 1, behind: 1, crossings: 1, screens: 1 });
});

test("structure alone gives a clean diagram, the same each time", async () => {
  const graph = generateSystemGraph(30);
  const [first, second] = [await createCanvas("first", graph), await createCanvas("second", graph)];
  assert.deepEqual(countDefects(first.canvas, graph.nodes), NO_DEFECTS);
  assert.equal(first.warning, undefined);
  assert.equal(sandbox.read("first.canvas"), sandbox.read("second.canvas"));
  assert.equal(second.node_count, 30);
});

test("a layout changes only numbers and sides, and undo reverts it", async () => {
  const original = serializeCanvas(createPile()).replaceAll("\n", "\r\n");
  sandbox.write("pile.canvas", original);
  const { canvas, changed } = await client.call("layout_canvas", {
    filename: "pile",
    algorithm: "layered",
    direction: "down",
  });
  assert.deepEqual(
    [changed, listPositions(canvas)],
    [
      true,
      [
        [0, 0],
        [0, 140],
        [0, 280],
      ],
    ],
  );
  const removeGeometry = (text) => text.replace(/"[xy]":\d+|,"(from|to)Side":"\w+"/g, "");
  assert.equal(removeGeometry(sandbox.read("pile.canvas")), removeGeometry(original));
  assert.equal(
    (await client.call("layout_canvas", { filename: "pile", algorithm: "layered", direction: "down" })).changed,
    false,
  );
  await client.call("undo", { filename: "pile" });
  assert.equal(sandbox.read("pile.canvas"), original);
});

test("every algorithm keeps each card in its group", async () => {
  const graph = generateSystemGraph(24);
  await createCanvas("each", graph);
  const { tools } = await client.listTools();
  const tool = tools.find(({ name }) => name === "layout_canvas");
  assert.equal(tool._meta.ui.resourceUri, "ui://canvas/viewer.html");
  assert.equal(tool.inputSchema.properties.algorithm.enum.length, 20);
  for (const algorithm of tool.inputSchema.properties.algorithm.enum) {
    const { canvas } = await client.call("layout_canvas", { filename: "each", algorithm, include_canvas: true });
    const { overlaps, strays } = scoreReadability(canvas, graph.nodes);
    assert.deepEqual([overlaps, strays], [0, 0], algorithm);
  }
});

test("a write warns in one line, validation lists it all, and the remedy works", async () => {
  const nodes = [createCard("long", { text: "很长的中文句子。".repeat(12) }), createCard("over", { x: 100, y: 40 })];
  const created = await createCanvas("faulty", { nodes, edges: [] });
  assert.match(created.warning, /^Warnings: overlap: long and over \(.*\); clipped text: long \(.*\)\.$/);
  const report = await client.call("validate_canvas", { filename: "faulty" });
  assert.equal(report.valid, true);
  assert.match(JSON.stringify(report), /"overlap".*"clipped_text"/);
  const repaired = await client.call("layout_canvas", { filename: "faulty", algorithm: "tidy", fit_text: true });
  assert.equal(repaired.warning, undefined);
  assert.doesNotMatch(JSON.stringify(await client.call("validate_canvas", { filename: "faulty" })), /overlap|clipped/);
});

test("a card added to a manual arrangement is placed in its group and moves no other card", async () => {
  const group = { id: "g", type: "group", label: "G", x: 0, y: 0, width: 310, height: 120 };
  const nodes = [group, createCard("a", { x: 30, y: 30 }), createCard("far", { x: -901, y: 703 })];
  sandbox.write("mine.canvas", serializeCanvas({ nodes }));
  const addition = {
    add_nodes: [{ id: "b", type: "text", text: "B", parent: "g" }],
    add_edges: [createEdge("a", "b")],
  };
  const { canvas } = await client.call("edit_canvas", { filename: "mine", ...addition });
  assert.deepEqual(canvas.nodes.slice(1, 3), nodes.slice(1));
  assert.equal(computeParents(canvas.nodes).get("b"), "g");
  assert.deepEqual(countDefects(canvas), NO_DEFECTS);
});

test("a request that cannot be met is refused and changes nothing", async () => {
  const original = serializeCanvas(createPile());
  sandbox.write("refused.canvas", original);
  for (const [request, code, pattern] of [
    [{ ids: ["a", "nobody"] }, "NOT_FOUND", /"nobody"/],
    [{ ids: [] }, "INVALID_PARAMS", /omit `ids`/],
    [{ algorithm: "circular" }, "INVALID_PARAMS", /mindmap/],
    [{ expected_revision: 999 }, "REVISION_CONFLICT", /999/],
    [{ filename: "absent" }, "NOT_FOUND", /absent/],
  ]) {
    const error = await client.callExpectingError("layout_canvas", { filename: "refused", ...request });
    assert.equal(error.code, code);
    assert.match(error.message, pattern);
  }
  assert.equal(sandbox.read("refused.canvas"), original);
});

test("others read and write a canvas during its layout, and their edits are kept", async () => {
  const other = await connectClient(sandbox, { name: "other" });
  const { call } = await startLongLayout("busy");
  const [read, edited] = await Promise.all([
    other.call("read_canvas", { filename: "busy", ids: ["n1"] }),
    other.call("edit_canvas", {
      filename: "busy",
      update_nodes: [{ id: "n1", text: "Edited" }],
      add_nodes: [createCard("late", { y: 160 })],
    }),
  ]);
  const { revision } = (await call).structuredContent;
  assert.ok(read.revision <= edited.revision && edited.revision < revision);
  const { nodes } = sandbox.readJson("busy.canvas");
  assert.deepEqual([nodes.length, nodes[1].text, scoreReadability({ nodes, edges: [] }).overlaps], [2501, "Edited", 0]);
  assert.notDeepEqual(listPositions({ nodes: nodes.slice(0, -1) }), listPositions(createGrid(2500)));
});

test("a cancelled layout leaves the file as it was", async () => {
  const controller = new AbortController();
  const { call } = await startLongLayout("cancelled", { signal: controller.signal });
  controller.abort();
  await assert.rejects(call);
  // One client's calls about a canvas run in order, so the layout has ended when this is answered.
  const { revisions } = await client.call("canvas_history", { filename: "cancelled" });
  assert.equal(revisions.length, 1);
  assert.equal(sandbox.read("cancelled.canvas"), serializeCanvas(createGrid(2500)));
});

test("canvasd layout processes directories and continues after a file that it cannot read", async () => {
  for (const name of ["many/one", "many/deep/two"]) sandbox.write(`${name}.canvas`, serializeCanvas(createPile()));
  const { files } = await sandbox.runJson(["layout", sandbox.resolvePath("many"), "--direction", "down"]);
  assert.deepEqual(
    files.map(({ filename, changed }) => [filename, changed]),
    [
      ["many/deep/two.canvas", true],
      ["many/one.canvas", true],
    ],
  );
  assert.deepEqual(listPositions(sandbox.readJson("many/one.canvas")), [
    [0, 0],
    [0, 140],
    [0, 280],
  ]);

  sandbox.write("many/broken.canvas", "{ nodes");
  const { code, stdout, stderr } = await sandbox.run([
    "layout",
    sandbox.resolvePath("many"),
    "-a",
    "align_top",
    "--id",
    "a",
    "--id",
    "b",
  ]);
  assert.deepEqual([code, stdout.match(/, revision \d+\./g).length], [2, 2]);
  assert.match(stderr, /broken\.canvas[^]*1 of 3 files failed/);
  assert.deepEqual(
    listPositions(sandbox.readJson("many/one.canvas")).map(([, y]) => y),
    [0, 0, 280],
  );
  assert.equal(sandbox.read("many/broken.canvas"), "{ nodes");
  assert.match((await sandbox.run(["layout", "many/one", "-a", "circular"])).stderr, /possible values: auto, layered/);
});

const cases = loadLayoutCases();
test(
  "real diagrams are more readable than ELK's",
  { skip: cases.length === 0 && "CANVASD_LAYOUT_CASES is not set" },
  async (t) => {
    const scores = [];
    for (const { name, graph } of cases)
      scores.push(scoreReadability((await createCanvas(`cases/${name}`, graph)).canvas, graph.nodes));
    const [ours, elk] = [aggregateScores(scores), aggregateScores(cases.map(({ baseline }) => baseline))];
    t.diagnostic(JSON.stringify(ours));
    for (const [key, ratio] of Object.entries(TARGETS))
      assert.ok(ours[key] <= ratio * elk[key], `${key}: ${ours[key]}, and ELK ${elk[key]}`);
  },
);

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createCard, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { computeParents } from "../support/readability.js";
import { createSandbox } from "../support/sandbox.js";

const sandbox = await createSandbox(null);
after(() => sandbox.close());
const client = await connectClient(sandbox);

const createGroup = (id, x, y, width, height) => ({ id, type: "group", label: id, x, y, width, height });

/** Writes `nodes` to a new file and applies `edit`. Returns the resulting nodes and their parents, by id. */
async function editNodes(filename, nodes, edit) {
  sandbox.write(`${filename}.canvas`, serializeCanvas({ nodes }));
  const { canvas } = await client.call("edit_canvas", { filename, ...edit });
  return {
    nodes: Object.fromEntries(canvas.nodes.map((node) => [node.id, node])),
    parents: computeParents(canvas.nodes),
  };
}

test("a group that gets a parent keeps its members and their arrangement", async () => {
  const original = [
    createGroup("outer", 2000, 0, 900, 700),
    createGroup("inner", 0, 0, 400, 300),
    createGroup("nested", 10, 150, 300, 120),
    createCard("a", { x: 20, y: 20 }),
    createCard("b", { x: 30, y: 170 }),
  ];
  for (const [index, position] of [{}, { x: 2100 }, { x: 2100, y: 100 }].entries()) {
    const { nodes, parents } = await editNodes(`nest-${index}`, original, {
      update_nodes: [{ id: "inner", parent: "outer", ...position }],
    });
    assert.deepEqual(Object.fromEntries(parents), {
      outer: undefined,
      inner: "outer",
      nested: "inner",
      a: "inner",
      b: "nested",
    });
    assert.deepEqual([nodes.b.x - nodes.inner.x, nodes.b.y - nodes.inner.y], [30, 170]);
  }
});

test("a group that moves into a new group keeps its members", async () => {
  const { parents } = await editNodes(
    "wrap",
    [createGroup("inner", 0, 0, 400, 200), createCard("a", { x: 20, y: 20 })],
    {
      add_nodes: [{ id: "outer", type: "group", label: "Outer" }],
      update_nodes: [{ id: "inner", parent: "outer" }],
    },
  );
  assert.deepEqual([parents.get("inner"), parents.get("a")], ["outer", "inner"]);
});

test("a growing group does not push a node whose position is in the same request", async () => {
  const original = [createGroup("group", 0, 0, 300, 100), createCard("a", { x: 20, y: 20 })];
  const member = { id: "b", type: "text", text: "B", parent: "group", x: 320, y: 20 };
  const position = { x: 400, y: 20 };

  const added = await editNodes("added", original, { add_nodes: [createCard("r", position), member] });
  const updated = await editNodes("updated", [...original, createCard("r", { y: 900 })], {
    add_nodes: [member],
    update_nodes: [{ id: "r", ...position }],
  });
  const nested = await editNodes("nested", [...original, createGroup("neighbor", 380, 0, 400, 200)], {
    add_nodes: [createCard("r", position), member],
  });
  for (const { nodes } of [added, updated, nested])
    assert.deepEqual([nodes.r.x, nodes.r.y, nodes.b.x, nodes.b.y], [400, 20, 320, 20]);
});

test("a group grows away from a node whose position is in the same request", async () => {
  const { nodes, parents } = await editNodes(
    "away",
    [createGroup("group", 0, 0, 310, 120), createCard("a", { x: 30, y: 30 })],
    {
      add_nodes: [createCard("r", { x: 30, y: 160 }), { id: "b", type: "text", text: "B", parent: "group" }],
    },
  );
  assert.deepEqual([nodes.r.x, nodes.r.y, parents.get("r"), parents.get("b")], [30, 160, undefined, "group"]);
});

test("parent places a node in that group only, where another group overlaps it", async () => {
  const original = [createGroup("target", 0, 0, 1000, 800), createGroup("other", -50, -50, 600, 400)];
  const { nodes, parents } = await editNodes("overlapping", original, {
    add_nodes: [{ id: "a", type: "text", text: "A", parent: "target" }],
  });
  assert.equal(parents.get("a"), "target");
  assert.ok(nodes.a.x >= 550 || nodes.a.y >= 350, JSON.stringify(nodes.a));
  assert.deepEqual([nodes.target, nodes.other], original);
});

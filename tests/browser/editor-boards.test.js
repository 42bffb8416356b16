// Dragging cards into rows, columns and branches, the layout menu, and presenting.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, createEditorFixture } from "../support/editor.js";
import { waitUntil } from "../support/sandbox.js";

const start = createEditorFixture();
const createColumn = (id, x) => ({ id, type: "group", label: id, x, y: 0, width: 240, height: 380 });
const createBoard = () => ({
  nodes: [
    ...["todo", "doing", "done"].map((id, index) => createColumn(id, index * 280)),
    ...["a", "b", "c"].map((id, index) => createCard(id, 20, 20 + index * 120)),
    ...["x", "y"].map((id, index) => createCard(id, 300, 20 + index * 120)),
  ],
});

/** Returns the ids of the cards in the column at `x`, from top to bottom. */
const getColumn = ({ nodes }, x) =>
  nodes
    .filter((node) => node.type === "text" && node.x > x && node.x < x + 240)
    .sort((a, b) => a.y - b.y)
    .map(({ id }) => id)
    .join("");

test("a dragged card shows its slot, the others make room, and the result equals an agent's edit", async (t) => {
  const { editor, box } = await start(t, createBoard(), { files: { "agent.canvas": createBoard() } });
  await editor.drag([120, 70], [410, 140], async () => {
    await editor.page.locator(".slot").waitFor();
    await waitUntil(() => editor.getCard("y").evaluate((card) => card.offsetTop === 260));
    assert.deepEqual(box.readJson("plan.canvas"), createBoard());
  });
  const file = await editor.readFile();
  assert.deepEqual([getColumn(file, 0), getColumn(file, 280)], ["bc", "xay"]);
  await (await connectClient(box)).call("edit_canvas", { filename: "agent", update_nodes: [{ id: "a", before: "y" }] });
  assert.deepEqual(file.nodes, box.readJson("agent.canvas").nodes);

  await editor.drag([400, 70], [690, 250]);
  assert.equal(getColumn(await editor.readFile(), 560), "x");
  await editor.keyboard.press("Control+z");
  assert.deepEqual((await editor.readFile()).nodes, file.nodes);
});

test("a card that grows while typing moves the cards below it", async (t) => {
  const { editor } = await start(t, createBoard());
  await editor.doubleClick([120, 90]);
  await editor.enterText("\nline".repeat(6));
  const file = await editor.readFile();
  const [a, b, c, todo] = ["a", "b", "c", "todo"].map(file.node);
  assert.ok(a.height > 7 * 24 && b.y > a.y + a.height && c.y + c.height < todo.height, JSON.stringify(file.nodes));
});

test("Ctrl drops a card freely", async (t) => {
  const { editor } = await start(t, createBoard());
  await editor.holdKey("Control", () => editor.drag([120, 70], [411, 133]));
  const expected = createBoard().nodes.map((node) => (node.id === "a" ? { ...node, x: 311, y: 83 } : node));
  assert.deepEqual(new Set((await editor.readFile()).nodes), new Set(expected));
});

test("dragging a branch past its sibling reorders them, and its children follow", async (t) => {
  const nodes = [
    createCard("root", 0, 140),
    ...["a", "b", "c"].map((id, index) => createCard(id, 300, index * 140)),
    createCard("leaf", 600, 0),
  ];
  const edges = [
    ...["a", "b", "c"].map((id) => createEdge(`root-${id}`, "root", id)),
    createEdge("a-leaf", "a", "leaf"),
  ];
  const { editor } = await start(t, { nodes, edges });
  await editor.drag([400, 50], [400, 260]);
  const file = await editor.readFile();
  assert.equal(getColumn(file, 280), "bac");
  assert.equal(file.node("leaf").y, file.node("a").y);
});

test("the layout menu arranges a board", async (t) => {
  const board = createBoard();
  Object.assign(board.nodes[2], { x: 700, y: 200, height: 120 });
  const { editor } = await start(t, board);
  await editor.chooseMenuItem("Board", "Layout");
  const groups = (await editor.readFile()).nodes.filter(({ type }) => type === "group");
  assert.equal(new Set(groups.map(({ y, height }) => `${y} ${height}`)).size, 1);
});

test("presenting shows each group in turn and blocks editing", async (t) => {
  const { editor, box } = await start(t, createBoard());
  const camera = await editor.getCamera();
  const waitUntilCentered = (x) =>
    waitUntil(
      async () =>
        Math.abs((await editor.toScreenPoints([x, 0]))[0][0] - (await editor.page.evaluate(() => innerWidth / 2))) < 2,
    );
  await editor.runCommand("present");
  await editor.page.getByText("1 / 3").waitFor();
  await waitUntilCentered(120);
  assert.equal(await editor.page.locator("aside, .top-bar").count(), 0);
  for (const key of ["Control+a", "Delete", "n", "ArrowRight"]) await editor.keyboard.press(key);
  await waitUntilCentered(400);
  await editor.getButton("Next slide").click();
  await waitUntilCentered(680);
  await editor.keyboard.press("Escape");
  await editor.waitUntilSaved();
  await waitUntil(async () => JSON.stringify(await editor.getCamera()) === JSON.stringify(camera));
  assert.deepEqual(box.readJson("plan.canvas"), createBoard());
});

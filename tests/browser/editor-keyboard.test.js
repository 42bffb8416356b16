// Working without a pointer: branches, edges, z-order, focus and the command palette.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createCard, createEditorFixture, createPlan, overlaps } from "../support/editor.js";

const start = createEditorFixture();

test("Tab and Shift+Enter build a mind map without overlaps", async (t) => {
  const { editor } = await start(t, { nodes: [createCard("root", 0, 0)] });
  const { keyboard } = editor;
  await keyboard.press("Alt+ArrowRight");
  for (const [key, text] of [
    ["Tab", "one"],
    ["Shift+Enter", "three"],
    ["Tab", "leaf"],
  ]) {
    await keyboard.press(key);
    await keyboard.type(text);
  }
  await keyboard.press("Tab");
  await keyboard.press("Escape");
  await editor.waitUntilSaved();
  await editor.page.getByRole("group", { name: "one", exact: true }).click();
  await keyboard.press("Shift+Enter");
  await editor.enterText("two");

  const file = await editor.readFile();
  const edges = file.edges.map(({ fromNode, toNode }) => `${file.node(fromNode).text}>${file.node(toNode).text}`);
  assert.deepEqual(edges, ["root>one", "root>three", "three>leaf", "root>two"]);
  const siblings = file.nodes
    .filter(({ text }) => /^(one|two|three)$/.test(text))
    .sort((a, b) => a.y - b.y || a.x - b.x);
  assert.deepEqual(
    siblings.map(({ text }) => text),
    ["one", "two", "three"],
  );
  assert.ok(file.nodes.every((a) => file.nodes.every((b) => a === b || !overlaps(a, b))));
  assert.deepEqual(new Set(file.nodes.flatMap(Object.keys)), new Set(Object.keys(createCard("", 0, 0))));
});

test("edges are created, selected, labelled and deleted by key", async (t) => {
  const { editor } = await start(t, createPlan());
  const { keyboard, page } = editor;
  await editor.click([100, 50]);
  await keyboard.press("c");
  await page.getByRole("dialog").waitFor();
  await keyboard.type("b\n");
  await keyboard.press("Enter");
  await keyboard.type("leads to\n");
  const [{ id, ...edge }] = (await editor.readFile()).edges;
  assert.deepEqual(edge, { fromNode: "a", fromSide: "right", toNode: "b", toSide: "left", label: "leads to" }, id);

  await keyboard.press("e");
  assert.deepEqual(await editor.getSelectedIds(), ["a"]);
  await keyboard.press("e");
  await page.getByText("Selected: a → b: leads to").waitFor({ state: "attached" });
  await keyboard.press("Delete");
  assert.deepEqual((await editor.readFile()).edges, []);
});

test("a dragged card stays on top, and the brackets change the z-order", async (t) => {
  const { editor } = await start(t, createPlan());
  const getOrder = async () => (await editor.readFile()).nodes.map(({ id }) => id).join("");
  const getZIndex = (id) => editor.getCard(id).evaluate((card) => Number(card.style.zIndex));
  await editor.drag([100, 50], [300, 190]);
  assert.equal(await getOrder(), "abc");
  await editor.drag([300, 190], [560, 70], async () => {
    await editor.waitForFrame();
    assert.ok((await getZIndex("a")) > (await getZIndex("b")));
  });
  assert.equal(await getOrder(), "bca");
  await editor.keyboard.press("[");
  assert.equal(await getOrder(), "abc");
  await editor.keyboard.press("]");
  assert.equal(await getOrder(), "bca");
  await editor.keyboard.press("Control+z");
  assert.equal(await getOrder(), "abc");
});

test("F6 moves focus between the canvas and the panels", async (t) => {
  const { editor } = await start(t, createPlan());
  const regions = [];
  for (let count = 0; count < 5; count++) {
    await editor.keyboard.press("F6");
    regions.push(
      await editor.page.evaluate(
        () => document.activeElement.closest("aside, .stage, .top-bar, [role=toolbar]").className,
      ),
    );
  }
  assert.deepEqual(
    regions.map((name) => /sidebar|stage|\w+-bar/.exec(name)[0]),
    ["top-bar", "add-bar", "zoom-bar", "sidebar", "stage"],
  );
});

test("the command palette runs commands and menu items, and opens canvases", async (t) => {
  const { editor } = await start(t, createPlan(), { files: { "other.canvas": { nodes: [createCard("x", 0, 0)] } } });
  await editor.click([100, 50]);
  await editor.runCommand("colour green");
  await editor.runCommand("edit or open");
  await editor.enterText(" edited");
  await editor.runCommand("diamond");
  assert.deepEqual(
    (await editor.readFile()).node("a"),
    createCard("a", 0, 0, { text: "a edited", color: "4", styleAttributes: { shape: "diamond" } }),
  );
  await editor.click([350, 200], { button: "right" });
  await editor.chooseMenuItem("All commands");
  await editor.page.getByRole("dialog").getByRole("button", { name: "other" }).click();
  await editor.getCard("x").waitFor();
});

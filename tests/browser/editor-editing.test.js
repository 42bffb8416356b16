// Text editing, selection and the camera: each edit changes only what it should, and stays visible.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, createEditorFixture, createPlan, updateNodes, overlaps } from "../support/editor.js";
import { waitUntil } from "../support/sandbox.js";

const start = createEditorFixture();

test("the outline of every shape surrounds its card", async (t) => {
  const shapes = ["pill", "diamond", "parallelogram", "circle", "predefined-process", "document", "database"];
  const nodes = shapes.map((shape, index) =>
    createCard(shape, (index % 3) * 250, Math.floor(index / 3) * 150, { styleAttributes: { shape } }),
  );
  const { editor } = await start(t, { nodes });
  for (const shape of shapes) {
    const card = editor.getCard(shape);
    const [rect, outline] = [await card.boundingBox(), await card.locator("path").first().boundingBox()];
    const offset = Math.hypot(
      rect.x + rect.width / 2 - outline.x - outline.width / 2,
      rect.y + rect.height / 2 - outline.y - outline.height / 2,
    );
    assert.ok(offset < 5, `the outline of ${shape} is ${offset} px from its card`);
  }
});

test("the caret goes to the click and stays in view", async (t) => {
  const lines = Array.from({ length: 70 }, (_, index) => `**line** number ${index}`);
  const { editor } = await start(t, {
    nodes: [createCard("a", 0, 0, { text: lines.join("\n"), width: 300, height: 400 }), createCard("b", 400, 300)],
  });
  const { x, y, height } = await editor.getCard("a").locator("strong").nth(1).boundingBox();
  await editor.mouse.click(x + 1, y + height / 2, { clickCount: 2 });
  await editor.enterText("X");
  assert.equal((await editor.readFile()).node("a").text, lines.with(1, "**Xline** number 1").join("\n"));

  await editor.doubleClick([500, 370]);
  for (let count = 0; count < 25; count++) await editor.keyboard.press("Enter");
  await editor.keyboard.insertText("last");
  await waitUntil(async () => (await editor.page.locator(".cm-line", { hasText: "last" }).boundingBox()).y < 800 - 64);
});

test("bold and italic combine and toggle independently", async (t) => {
  const { editor } = await start(t, { nodes: [createCard("a", 0, 0, { text: "Alpha" })] });
  await editor.doubleClick([100, 70]);
  await editor.keyboard.press("Control+a");
  for (const [key, expected] of [
    ["b", "**Alpha**"],
    ["i", "***Alpha***"],
    ["b", "*Alpha*"],
    ["i", "Alpha"],
  ]) {
    await editor.keyboard.press(`Control+${key}`);
    assert.equal(await editor.page.getByRole("textbox").textContent(), expected);
  }
});

test("an empty card and a second edge on the same sides are not saved", async (t) => {
  const { editor, box } = await start(t, { ...createPlan(), edges: [createEdge("ab", "a", "b")] });
  const bytes = box.read("plan.canvas");
  await editor.doubleClick([600, 350]);
  await editor.click([350, 200]);
  await editor.drag([202, 350], [500, 350]);
  await editor.keyboard.press("Escape");
  await editor.drag([202, 50], [505, 50]);
  await editor.waitUntilSaved();
  assert.equal(box.read("plan.canvas"), bytes);
});

test("an edit keeps line endings, fractional coordinates and an empty styleAttributes", async (t) => {
  const nodes = [createCard("a", 0, 0.5, { text: "one\r\ntwo", styleAttributes: {} }), createCard("b", 500, 0)];
  const { editor } = await start(t, { nodes });
  await editor.doubleClick([150, 80]);
  await editor.enterText("!");
  await editor.keyboard.press("ArrowRight");
  await editor.keyboard.press("Control+a");
  await editor.chooseMenuItem("Dashed", "Shape");
  await editor.chooseMenuItem("Solid", "Shape");
  assert.deepEqual((await editor.readFile()).nodes, [{ ...nodes[0], x: 20, text: "one\r\ntwo!" }, nodes[1]]);
});

test("a held arrow key makes one revision, and undoing it off screen shows the card", async (t) => {
  const { editor, box } = await start(t, createPlan());
  await editor.click([100, 50]);
  for (let count = 0; count < 5; count++) await editor.keyboard.down("ArrowRight");
  await editor.keyboard.up("ArrowRight");
  assert.equal((await editor.readFile()).node("a").x, 100);
  assert.equal((await (await connectClient(box)).call("canvas_history", { filename: "plan" })).revisions.length, 2);

  await editor.mouse.wheel(4000, 0);
  await editor.getCard("a").waitFor({ state: "detached" });
  await editor.keyboard.press("Control+z");
  await editor.getCard("a").waitFor();
  assert.equal((await editor.readFile()).node("a").x, 0);
});

test("the minimap, the colours and the shape menu cover no card that they act on", async (t) => {
  const { editor } = await start(t, {
    nodes: [createCard("a", 0, 0), createCard("b", 1300, 1000), createCard("c", 600, 500)],
  });
  const assertClear = async (locator, id) =>
    assert.ok(!overlaps(await locator.boundingBox(), await editor.getCard(id).boundingBox()));
  await assertClear(editor.page.locator(".minimap"), "b");
  await editor.click([700, 550]);
  await editor.getButton("Shape").click();
  await assertClear(editor.page.getByRole("menu"), "c");
  await editor.keyboard.press("Escape");
  await editor.getButton("Colour").click();
  await assertClear(editor.getButton("Green"), "c");
});

test("a marquee selects edges, several cards resize together, and a group drag keeps an agent's move", async (t) => {
  const group = { id: "g", type: "group", label: "Group", x: -40, y: 260, width: 500, height: 180 };
  const { editor, box } = await start(t, {
    nodes: [group, ...createPlan().nodes],
    edges: [createEdge("ab", "a", "b")],
  });
  await editor.drag([300, 0], [400, 100]);
  await editor.keyboard.press("Delete");
  assert.deepEqual((await editor.readFile()).edges, []);

  await editor.drag([-30, -30], [520, 20]);
  await editor.drag([200, 100], [260, 140]);
  let file = await editor.readFile();
  assert.deepEqual(
    ["a", "b"].map((id) => [file.node(id).width, file.node(id).height]),
    [
      [260, 140],
      [260, 140],
    ],
  );

  const agent = await connectClient(box);
  await editor.drag([-20, 235], [-20, 335], async () => {
    await updateNodes(agent, { id: "c", x: 220 });
    await waitUntil(() => editor.getCard("c").evaluate((card) => card.offsetLeft === 220));
  });
  file = await editor.readFile();
  assert.deepEqual([file.node("g").y, file.node("c").x, file.node("c").y], [360, 220, 400]);
});

test("a reload keeps the camera, and the page requests nothing that is missing", async (t) => {
  const { editor } = await start(t, createPlan());
  await editor.keyboard.press("-");
  await editor.keyboard.press("ArrowLeft");
  const camera = await editor.getCamera();
  await editor.page.reload();
  await editor.waitUntilSaved();
  assert.deepEqual(await editor.getCamera(), camera);
  assert.match(await editor.page.locator("link[rel=icon]").getAttribute("href"), /^data:image\/svg/);
});

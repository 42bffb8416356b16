// Each gesture of the editor, verified in the file on disk.

import assert from "node:assert/strict";
import { test } from "node:test";
import { CHROMIUM_ONLY } from "../support/browser.js";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, createEditorFixture } from "../support/editor.js";

const start = createEditorFixture();
const createLinkedPlan = () => ({
  nodes: [createCard("a", 0, 0), createCard("b", 500, 0), createCard("c", 0, 300, { plugin: { kept: true } })],
  edges: [createEdge("ab", "a", "b")],
});
const getRect = ({ x, y, width, height }) => [x, y, width, height];
const assertNear = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) < 2, `${actual} is not near ${expected}`);

test("the mouse, the trackpad and the keys pan and zoom, and write nothing", async (t) => {
  const { editor, box } = await start(t, createLinkedPlan());
  const bytes = box.read("plan.canvas");
  const first = await editor.getCamera();
  const getPanOffset = async () => {
    const { x, y } = await editor.getCamera();
    return [Math.round(x - first.x), Math.round(y - first.y)];
  };
  await editor.hover([350, 200]);
  await editor.mouse.wheel(30, 50);
  assert.deepEqual(await getPanOffset(), [-30, -50]);
  await editor.holdKey("Space", () => editor.drag([100, 50], [130, 100]));
  assert.deepEqual(await getPanOffset(), [0, 0]);
  await editor.mouse.down({ button: "middle" });
  await editor.hover([200, 50]);
  await editor.mouse.up({ button: "middle" });
  assert.deepEqual(await getPanOffset(), [100, 0]);

  const [pointer] = await editor.toScreenPoints([100, 50]);
  await editor.holdKey("Control", () => editor.mouse.wheel(0, -100));
  assert.ok((await editor.getCamera()).zoom > 1.2);
  (await editor.toScreenPoints([100, 50]))[0].forEach((value, axis) => assertNear(value, pointer[axis]));
  await editor.keyboard.press("Shift+Digit1");
  assert.deepEqual(await editor.getCamera(), first);

  await editor.click([600, 50]);
  await editor.keyboard.press("Shift+Digit2");
  assertNear((await editor.toScreenPoints([600, 50]))[0][1], 400);
  await editor.page.getByRole("img", { name: "Minimap" }).click();
  assertNear((await editor.toScreenPoints([350, 200]))[0][1], 400);
  assert.equal(box.read("plan.canvas"), bytes);
});

test("touch pans, pinches, drags a card and creates one", CHROMIUM_ONLY, async (t) => {
  const { editor, profile } = await start(t, createLinkedPlan(), { hasTouch: true });
  const session = await profile.newCDPSession(editor.page);
  const swipe = async (...steps) => {
    for (const [index, points] of [...steps, []].entries()) {
      const type = index === 0 ? "touchStart" : points.length ? "touchMove" : "touchEnd";
      await session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
    }
  };
  const first = await editor.getCamera();
  await swipe([[800, 500]], [[780, 500]], [[760, 500]]);
  assertNear((await editor.getCamera()).x, first.x - 40);
  await swipe(...(await editor.toScreenPoints([100, 350], [160, 380], [300, 450])).map((point) => [point]));
  assert.deepEqual(getRect((await editor.readFile()).node("c")), [200, 400, 200, 100]);

  const [point] = await editor.toScreenPoints([600, 300]);
  await Promise.all([swipe([point]).then(() => swipe([point])), editor.page.getByRole("textbox").waitFor()]);
  await editor.enterText("tapped");
  assert.equal((await editor.readFile()).nodes.at(-1).text, "tapped");

  await swipe(
    [
      [700, 150],
      [900, 150],
    ],
    [
      [725, 150],
      [875, 150],
    ],
    [
      [750, 150],
      [850, 150],
    ],
  );
  assertNear((await editor.getCamera()).zoom * 100, 50);
});

test("clicks, Shift, a marquee and the keys select", async (t) => {
  const { editor } = await start(t, createLinkedPlan());
  await editor.click([100, 50]);
  assert.deepEqual(await editor.getSelectedIds(), ["a"]);
  await editor.holdKey("Shift", () => editor.click([600, 50]));
  assert.deepEqual(await editor.getSelectedIds(), ["a", "b"]);
  await editor.holdKey("Shift", () => editor.click([100, 50]));
  assert.deepEqual(await editor.getSelectedIds(), ["b"]);
  await editor.drag([-40, -40], [60, 340]);
  assert.deepEqual(await editor.getSelectedIds(), ["a", "c"]);
  await editor.click([400, 400]);
  assert.deepEqual(await editor.getSelectedIds(), []);
  await editor.keyboard.press("Control+a");
  assert.deepEqual(await editor.getSelectedIds(), ["a", "b", "c"]);
  await editor.click([100, 50]);
  await editor.keyboard.press("Alt+ArrowDown");
  assert.deepEqual(await editor.getSelectedIds(), ["c"]);
  await editor.keyboard.press("ArrowRight");
  await editor.keyboard.press("Delete");
  await editor.keyboard.press("Control+z");
  assert.equal((await editor.readFile()).node("c").x, 20);
});

test("dragging and resizing snap, and each is one revision that changes no other bytes", async (t) => {
  const canvas = createLinkedPlan();
  canvas.nodes[1].x = 507;
  const { editor, box } = await start(t, canvas);
  const agent = await connectClient(box);
  const getRevision = async () => (await agent.call("read_canvas", { filename: "plan" })).revision;
  const [first, bytes] = [await getRevision(), box.read("plan.canvas")];

  await editor.drag([100, 350], [604, 393], async () => {
    assert.ok((await editor.page.locator(".guide").count()) > 0);
    assert.equal(box.read("plan.canvas"), bytes);
  });
  assert.deepEqual(getRect((await editor.readFile()).node("c")), [507, 340, 200, 100]);
  assert.equal(await getRevision(), first + 1);
  assert.equal(box.read("plan.canvas"), bytes.replace(/"x": 0,(\s+)"y": 300/, '"x": 507,$1"y": 340'));

  await editor.holdKey("Control", () => editor.drag([600, 390], [353, 397]));
  assert.deepEqual(getRect((await editor.readFile()).node("c")), [260, 347, 200, 100]);
  await editor.drag([350, 400], [100, 200], () => editor.keyboard.press("Escape"));
  await editor.drag([200, 100], [323, 178]);
  assert.deepEqual(getRect((await editor.readFile()).node("a")), [0, 0, 320, 180]);
  await editor.drag([0, 30], [400, 30]);
  assert.deepEqual(getRect((await editor.readFile()).node("a")), [270, 0, 50, 180]);
  assert.equal(await getRevision(), first + 4);

  for (let step = 0; step < 5; step++) await editor.keyboard.press("Control+z");
  await editor.waitUntilSaved();
  assert.equal(box.read("plan.canvas"), bytes);
  await editor.keyboard.press("Control+Shift+z");
  assert.equal((await editor.readFile()).node("c").x, 507);
});

test("a double click creates or edits a card, also with an input method", CHROMIUM_ONLY, async (t) => {
  const { editor, profile } = await start(t, createLinkedPlan());
  await editor.doubleClick([605, 330]);
  await editor.keyboard.type("# List\n- [ ] one\ntwo\n\n\nend");
  await editor.click([350, 200]);
  const created = (await editor.readFile()).nodes.at(-1);
  assert.match(created.id, /^[\da-f]{16}$/);
  assert.deepEqual([created.text, created.x, created.y], ["# List\n- [ ] one\n- [ ] two\n\nend", 480, 300]);
  assert.ok(
    await editor
      .getCard(created.id)
      .locator(".card-body")
      .evaluate((body) => body.scrollHeight <= body.clientHeight),
  );
  await editor.getCard(created.id).getByRole("checkbox").last().click();
  assert.match((await editor.readFile()).node(created.id).text, /\[ \] one\n- \[x\] two/);

  await editor.doubleClick([100, 50]);
  const session = await profile.newCDPSession(editor.page);
  const compose = (text) => session.send("Input.imeSetComposition", { text, selectionStart: 2, selectionEnd: 2 });
  await compose("ni");
  await session.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Escape", windowsVirtualKeyCode: 229 });
  await compose("nihao");
  await editor.keyboard.insertText("你好");
  await editor.click([350, 200]);
  assert.equal((await editor.readFile()).node("a").text, "a你好");

  await editor.keyboard.press("Control+z");
  await editor.keyboard.press("Control+z");
  await editor.keyboard.press("Control+z");
  assert.deepEqual((await editor.readFile()).nodes, createLinkedPlan().nodes);
});

test("edges are drawn, dropped in empty space, reconnected, labelled and styled", async (t) => {
  const { editor } = await start(t, createLinkedPlan());
  await editor.drag([100, 102], [100, 305]);
  const { id, ...drawn } = (await editor.readFile()).edges[1];
  assert.deepEqual(drawn, { fromNode: "a", fromSide: "bottom", toNode: "c", toSide: "top" });

  await editor.drag([202, 350], [500, 350]);
  await editor.enterText("new");
  let file = await editor.readFile();
  assert.deepEqual([file.nodes[3].text, file.nodes[3].x], ["new", 500]);
  assert.deepEqual(
    [file.edges[2].fromNode, file.edges[2].toNode, file.edges[2].toSide],
    ["c", file.nodes[3].id, "left"],
  );

  await editor.doubleClick([350, 50]);
  await editor.keyboard.type("leads to\n");
  await editor.chooseMenuItem("Two arrows", "Line");
  await editor.chooseMenuItem("Dotted", "Line");
  const styled = { label: "leads to", fromEnd: "arrow", styleAttributes: { path: "dotted" } };
  assert.deepEqual((await editor.readFile()).edge("ab"), createEdge("ab", "a", "b", styled));
  await editor.drag([500, 50], [625, 322]);
  file = await editor.readFile();
  assert.deepEqual(file.edge("ab"), createEdge("ab", "a", file.nodes[3].id, { ...styled, toSide: "top" }));

  await editor.click([100, 200]);
  await editor.keyboard.press("Delete");
  assert.equal((await editor.readFile()).edge(id), undefined);
  await editor.click([100, 50]);
  await editor.getButton("Delete").click();
  file = await editor.readFile();
  assert.deepEqual([file.node("a"), file.edge("ab"), file.edges.length], [undefined, undefined, 1]);
});

test("colours, shapes, groups, aligning and layout", async (t) => {
  const { editor } = await start(t, createLinkedPlan());
  await editor.drag([-40, -40], [60, 340]);
  await editor.getButton("Colour").click();
  await editor.getButton("Green").click();
  await editor.chooseMenuItem("Diamond", "Shape");
  assert.deepEqual((await editor.readFile()).node("c"), {
    ...createLinkedPlan().nodes[2],
    color: "4",
    styleAttributes: { shape: "diamond" },
  });
  await editor.getButton("Colour").click();
  await editor.page.getByLabel("Another colour").fill("#123456");
  assert.deepEqual(
    (await editor.readFile()).nodes.map((node) => node.color),
    ["#123456", undefined, "#123456"],
  );

  await editor.keyboard.press("Control+g");
  await editor.keyboard.type("Left\n");
  const group = (await editor.readFile()).nodes.find((node) => node.type === "group");
  assert.deepEqual([group.label, ...getRect(group)], ["Left", -20, -20, 240, 440]);
  await editor.click([400, 300]);
  await editor.drag([0, -45], [100, 15]);
  let file = await editor.readFile();
  assert.deepEqual(
    [group.id, "a", "b", "c"].map((id) => getRect(file.node(id)).slice(0, 2)),
    [
      [80, 40],
      [100, 60],
      [500, 0],
      [100, 360],
    ],
  );
  await editor.keyboard.press("Delete");

  await editor.keyboard.press("Control+a");
  await editor.chooseMenuItem("Align right", "Align");
  assert.deepEqual(
    (await editor.readFile()).nodes.map((node) => node.x),
    [500, 500, 500],
  );
  await editor.keyboard.press("Escape");
  await editor.chooseMenuItem("Flow to the right", "Layout");
  file = await editor.readFile();
  assert.ok(file.node("b").x > file.node("a").x + 200);
});

test("duplicating, copying, cutting and pasting", CHROMIUM_ONLY, async (t) => {
  const canvas = createLinkedPlan();
  canvas.nodes[0].color = "0";
  const { editor } = await start(t, canvas, { permissions: ["clipboard-read", "clipboard-write"] });
  await editor.click([100, 350]);
  await editor.keyboard.press("Control+d");
  let file = await editor.readFile();
  assert.deepEqual({ ...file.nodes[3], id: "c" }, { ...canvas.nodes[2], y: 420 });
  await editor.holdKey("Alt", () => editor.drag([100, 470], [440, 470]));
  assert.deepEqual(
    (await editor.readFile()).nodes.slice(3).map((node) => node.x),
    [0, 340],
  );

  await editor.drag([-40, -40], [520, 20]);
  await editor.keyboard.press("Control+c");
  await editor.hover([350, 210]);
  await editor.keyboard.press("Control+v");
  file = await editor.readFile();
  const [a, b] = file.nodes.slice(5);
  assert.deepEqual([a.text, a.y, b.text, b.x], ["a", 160, "b", 500]);
  assert.deepEqual(file.edges[1], createEdge(file.edges[1].id, a.id, b.id));
  await editor.click([100, 210], { button: "right" });
  await editor.chooseMenuItem("Cut");
  assert.equal((await editor.readFile()).nodes.length, 5);

  for (const text of ["https://example.com/page", "some **words**"]) {
    await editor.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await editor.keyboard.press("Control+v");
  }
  const pasted = (await editor.readFile()).nodes.slice(5);
  assert.deepEqual(
    pasted.map((node) => node.url ?? node.text),
    ["https://example.com/page", "some **words**"],
  );
});

test("the toolbar adds notes, links, and a card where it is dragged to", async (t) => {
  const { editor } = await start(t, createLinkedPlan(), {
    files: { "notes/Ideas.md": "Think **big**", "Other.md": "" },
  });
  await editor.getButton("Add a note, image or canvas").click();
  await editor.page.getByRole("dialog").waitFor();
  await editor.keyboard.type("idea\n");
  await editor.page.getByText("Think big").waitFor();

  await editor.getButton("Add a link").click();
  await editor.keyboard.type("javascript:alert(1)\n");
  await editor.page.getByText("That is not a web address.").waitFor();
  await editor.page.getByLabel("Address").fill("example.com/a");
  await editor.getButton("Add").click();

  await editor.getButton("Add a card").hover();
  await editor.mouse.down();
  await editor.hover([300, 300]);
  await editor.hover([125, -70]);
  await editor.mouse.up();
  await editor.enterText("dropped");
  const [note, link, dropped] = (await editor.readFile()).nodes.slice(3);
  assert.deepEqual([note.file, link.url], ["notes/Ideas.md", "https://example.com/a"]);
  assert.deepEqual([dropped.text, dropped.x, dropped.y], ["dropped", 0, -100]);
});

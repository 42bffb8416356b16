// Pairing, the sidebar, search, export, file cards, and untrusted canvases.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, Editor, createEditorFixture } from "../support/editor.js";
import { createEditorLink } from "../support/editor-tab.js";
import { waitUntil } from "../support/sandbox.js";

const start = createEditorFixture();
const createFileCard = (id, x, y, path, fields) => ({
  id,
  type: "file",
  file: path,
  x,
  y,
  width: 240,
  height: 180,
  ...fields,
});
const createSvg = (content) => `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">${content}</svg>`;

/** Returns the colour of the scene bitmap at a canvas point. */
async function readPixel(editor, point) {
  const [at] = await editor.toScreenPoints(point);
  return editor.page.locator(".scene-bitmap").evaluate((canvas, [x, y]) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [
      ...canvas
        .getContext("2d")
        .getImageData(x - left, y - top, 1, 1)
        .data.slice(0, 3),
    ].join();
  }, at);
}

test("a link pairs the browser once, until the pairing is forgotten", async (t) => {
  const { box, profile } = await start(t);
  const [link, page] = await Promise.all([createEditorLink(box), profile.newPage()]);
  const editor = new Editor(page, box);
  const unpaired = page.getByText("This tab is not paired");
  await page.goto(box.url);
  await unpaired.waitFor();
  await page.goto(link);
  await page.getByText("Welcome to canvasd").waitFor();
  assert.doesNotMatch(page.url(), /code/);
  assert.deepEqual(await profile.cookies(), []);

  await page.goto(box.url);
  await page.getByText("Welcome to canvasd").waitFor();
  await (await connectClient(box)).call("create_canvas", { filename: "first", nodes: [createCard("a", 0, 0)] });
  await editor.getCard("a").waitFor();

  await editor.chooseMenuItem("Forget pairing", "Settings");
  await editor.getButton("Forget pairing").click();
  await unpaired.waitFor();
  await page.goto("about:blank");
  await page.goto(link);
  await unpaired.waitFor();
});

test("a missing workspace directory is created with its first canvas", async (t) => {
  const { box, profile } = await start(t);
  fs.rmdirSync(box.vault);
  const editor = new Editor(await profile.newPage(), box, "first.canvas");
  await editor.page.goto(await createEditorLink(box));
  await editor.page.getByText("Welcome to canvasd").waitFor();
  await editor.getButton("New canvas").first().click();
  await editor.keyboard.type("first\n");
  await editor.page.getByText("Double-click anywhere to add a card").waitFor();
  assert.deepEqual((await editor.readFile()).nodes, []);
});

test("canvases are created, renamed, deleted and searched from the sidebar", async (t) => {
  const far = { nodes: [createCard("x", 0, 0), createCard("needle", 9000, 0, { text: "the **Needle** 针" })] };
  const { editor, box } = await start(t, { nodes: [createCard("a", 0, 0)] }, { files: { "deep/hay.canvas": far } });
  const { page, keyboard } = editor;
  await editor.getButton("New canvas").click();
  await keyboard.type("plan\n");
  await page
    .getByRole("alert")
    .getByText(/exists/)
    .waitFor();
  await page.getByLabel("Name").fill("ideas/新想法");
  await editor.getButton("Create").click();
  await page.getByText("Double-click anywhere to add a card").waitFor();

  await page.getByRole("navigation").getByText("新想法").click({ button: "right" });
  await editor.chooseMenuItem("Rename");
  await keyboard.type("later\n");
  await page.locator(".title", { hasText: "later" }).waitFor();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  editor.filename = "ideas/later.canvas";
  await keyboard.press("n");
  await editor.enterText("kept");
  assert.equal((await editor.readFile()).nodes[0].text, "kept");
  assert.deepEqual(fs.readdirSync(box.resolvePath("ideas")), ["later.canvas"]);

  await page.getByRole("navigation").getByText("later").click({ button: "right" });
  await editor.chooseMenuItem("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await waitUntil(() => !fs.existsSync(box.resolvePath("ideas/later.canvas")));
  await page.getByRole("status").getByRole("button", { name: "Undo" }).click();
  await page.getByRole("application").getByText("kept").waitFor();

  await keyboard.press("Control+f");
  await page.getByRole("searchbox").fill("needle 线");
  await page.getByText("Nothing found").waitFor();
  await page.getByRole("searchbox").fill("针");
  await editor.getButton("the Needle 针").click();
  await editor.getCard("needle").waitFor();
  assert.deepEqual(await editor.getSelectedIds(), ["needle"]);
});

test("every format is exported as a download", async (t) => {
  const { editor, box } = await start(t, {
    nodes: [createCard("alpha", 0, 0), createCard("b", 400, 0)],
    edges: [createEdge("e", "alpha", "b")],
  });
  const formats = [
    ["PNG image", "png", /^.PNG/],
    ["SVG image", "svg", /<svg[^]*alpha/],
    ["Interactive page", "html", /^<!doctype html>[^]*alpha/i],
    ["Markdown", "md", /^# plan[^]*alpha/],
    ["Mermaid", "mmd", /flowchart[^]*alpha/],
  ];
  for (const [label, extension, content] of formats) {
    const [download] = await Promise.all([
      editor.page.waitForEvent("download"),
      editor.chooseMenuItem(label, "Export"),
    ]);
    assert.equal(download.suggestedFilename(), `plan.${extension}`);
    assert.match(fs.readFileSync(await download.path(), "latin1"), content);
  }
  assert.deepEqual(fs.readdirSync(box.vault), ["plan.canvas"]);
});

test("cards show notes, images and canvases, in both themes and languages", async (t) => {
  const files = {
    "notes/Plan.md": "\uFEFF---\r\ntags: x\r\n---\r\n# Goals\r\nShip\r\n# Risks\r\nRain ![[red.svg]]",
    "art/red.svg": createSvg('<rect width="40" height="30" fill="red"/>'),
    "inner.canvas": { nodes: [createCard("inside", 0, 0)] },
  };
  const nodes = [
    { id: "group", type: "group", background: "art/red.svg", x: 520, y: 220, width: 240, height: 180 },
    createFileCard("note", 0, 0, "notes/Plan.md", { subpath: "#Risks" }),
    createFileCard("image", 260, 0, "art/red.svg"),
    createFileCard("nested", 520, 0, "inner.canvas"),
    createFileCard("missing", 0, 220, "gone.md"),
    createCard("text", 260, 220, { text: "See [[Plan#Goals]]" }),
  ];
  const { editor, box } = await start(t, { nodes }, { files });
  const { page } = editor;
  await editor.getCard("note").locator("img").waitFor();
  assert.match(await editor.getCard("note").locator(".card-text").innerText(), /^Risks\s+Rain\s*$/);
  await waitUntil(() =>
    editor
      .getCard("image")
      .locator("img")
      .evaluate((image) => image.naturalWidth === 40),
  );
  await editor.getCard("nested").locator("canvas").waitFor();
  await editor.getCard("missing").getByText("File not found").waitFor();
  await waitUntil(async () => (await readPixel(editor, [640, 310])) === "255,0,0");
  box.write("gone.md", "Back again");
  await editor.getCard("missing").getByText("Back again").waitFor();

  await editor.getCard("text").getByText("Plan > Goals").click();
  await page.getByRole("dialog").getByText("Ship").waitFor();
  await editor.keyboard.press("Escape");

  assert.equal(await readPixel(editor, [250, 210]), "248,248,250");
  await page.emulateMedia({ colorScheme: "dark" });
  await waitUntil(async () => (await readPixel(editor, [250, 210])) === "23,23,27");
  await editor.chooseMenuItem("中文", "Settings");
  await page.reload();
  await page.getByText("已保存").waitFor();
  await editor.keyboard.press("?");
  await page.getByRole("dialog", { name: "帮助与快捷键" }).getByText("框选").waitFor();
  await editor.keyboard.press("Escape");
  await editor.doubleClick([640, 100]);
  await editor.getCard("inside").waitFor();
});

test("an untrusted canvas runs no script, and loads remote content only on request", async (t) => {
  const markup = '<img src=x onerror="top.hasRun=1">';
  const remote = "https://remote.invalid";
  const text = [
    `${markup}<script>top.hasRun=1</script> <iframe src="${remote}/frame"></iframe> <link rel=prefetch href="${remote}/a">`,
    `[one](javascript:top.hasRun=1) <a href="javascript:top.hasRun=1">two</a> <span style="background:url(${remote}/b)">c</span>`,
    `![remote](${remote}/picture.png)`,
  ].join("\n\n");
  const nodes = [
    {
      id: "group",
      type: "group",
      label: markup,
      background: `${remote}/c.png`,
      x: -20,
      y: -20,
      width: 860,
      height: 580,
    },
    createCard("text", 0, 0, { text, color: `url(${remote}/d)`, width: 540, height: 340 }),
    createFileCard("svg", 560, 0, "evil.svg"),
    createFileCard("named", 560, 200, `${markup}.md`, { height: 140 }),
    createFileCard("outside", 560, 360, "../secret.md"),
    { id: "script", type: "link", url: "javascript:top.hasRun=1", x: 0, y: 360, width: 260, height: 180 },
    { id: "site", type: "link", url: `${remote}/page`, x: 280, y: 360, width: 260, height: 180 },
  ];
  const files = {
    "evil.svg": createSvg(`<script>top.hasRun=1</script><image href="${remote}/e.png"/>`),
    "../secret.md": "secret words",
    [`${markup}.canvas`]: {},
  };
  const { editor, profile } = await start(
    t,
    { nodes, edges: [createEdge("e", "text", "svg", { label: markup })] },
    { files },
  );
  const { page } = editor;
  await editor.getCard("text").getByText("<script>top.hasRun=1</script>").waitFor();
  await page.getByRole("navigation").getByText(markup).waitFor();
  assert.match(await editor.getCard("svg").locator("img").getAttribute("src"), /^data:/);
  await editor.getCard("outside").locator("small").waitFor();
  assert.doesNotMatch(await editor.getCard("outside").innerText(), /secret words/);
  await editor.getCard("text").getByText("two", { exact: true }).click();
  await editor.doubleClick([130, 380]);
  await page.getByRole("searchbox").fill("onerror");
  await page.locator(".match").first().waitFor();
  assert.deepEqual(
    [await page.evaluate(() => window.hasRun), profile.remoteRequests, profile.pages().length],
    [undefined, [], 1],
  );
  assert.equal(await page.locator('[href^="javascript"], iframe, [onerror]').count(), 0);

  await editor.getButton("Load image").click();
  await editor.getButton("Load preview").click();
  await waitUntil(() => profile.remoteRequests.length === 2);
  assert.deepEqual(profile.remoteRequests.sort(), [`${remote}/page`, `${remote}/picture.png`]);
});

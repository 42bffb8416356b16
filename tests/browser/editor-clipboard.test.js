// Pasting and dropping text, rich text, diagrams and images.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { PNG } from "pngjs";
import { CHROMIUM_ONLY } from "../support/browser.js";
import { createCard, createEditorFixture, createPlan } from "../support/editor.js";

const start = createEditorFixture();
const IMAGE = [...PNG.sync.write(new PNG({ width: 80, height: 40 }))];

/** Dispatches a "paste" or "drop" event with the media types of `data`, and `files` as `[name, type, bytes]`. */
function transfer(editor, type, data, files = []) {
  return editor.page.evaluate(
    ([type, data, files]) => {
      const transfer = new DataTransfer();
      for (const [mediaType, text] of Object.entries(data)) transfer.setData(mediaType, text);
      for (const [name, type, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
      const event = new Event(type, { bubbles: true, cancelable: true });
      Object.assign(event, { clipboardData: transfer, dataTransfer: transfer, clientX: 800, clientY: 400 });
      return document.activeElement.dispatchEvent(event);
    },
    [type, data, files],
  );
}

async function pasteAndReadNode(editor, data) {
  const { nodes } = await editor.readFile();
  await transfer(editor, "paste", data);
  return (await editor.waitForFile((file) => file.nodes.length > nodes.length)).nodes.at(-1);
}

test("rich text becomes sanitised Markdown, code keeps its indentation, and a URL becomes a link", async (t) => {
  const { editor, profile } = await start(t, { nodes: [] });
  const html = `<h2>Title</h2><p>Some <b>bold</b>, <a href="https://example.com/">a link</a> and <a href="javascript:top.hasRun=1">no link</a> &lt;b&gt;</p>
    <ul><li>one</li><li><span style="font-style:italic">two</span></li></ul><table><tr><td>x</td><td>y</td></tr><tr><td>1</td><td>2</td></tr></table>
    <script>top.hasRun=1</script><style>p { color: red }</style><img src="https://remote.invalid/a.png">`;
  const { text } = await pasteAndReadNode(editor, { "text/html": html, "text/plain": "plain" });
  assert.match(
    text,
    /^## Title\n\nSome \*\*bold\*\*, \[a link\]\(https:\/\/example.com\/\) and no link \\<b>\n\n- one\n- \*two\*\n\n\| x +\| y +\|\n/,
  );
  assert.doesNotMatch(text, /hasRun|color/);
  assert.deepEqual([await editor.page.evaluate(() => window.hasRun), profile.remoteRequests], [undefined, []]);

  const code = "    if (a) {\n        b();\n    }";
  const codeHtml = '<div style="white-space:pre"><span style="color:blue">if</span></div>';
  assert.equal((await pasteAndReadNode(editor, { "text/plain": `\r\n${code}\r\n`, "text/html": codeHtml })).text, code);
  assert.equal((await pasteAndReadNode(editor, { "text/plain": "HTTPS://Example.com" })).url, "HTTPS://Example.com");
});

test("pasted Mermaid becomes a diagram, and text that only resembles it becomes a card", async (t) => {
  const { editor } = await start(t, { nodes: [createCard("A", 0, 0)] });
  await transfer(editor, "paste", { "text/plain": "```mermaid\nflowchart LR\n  A[Start] --> B[End]\n```" });
  const file = await editor.waitForFile((file) => file.edges.length === 1);
  assert.deepEqual(
    file.nodes.map(({ text }) => text),
    ["A", "Start", "End"],
  );
  assert.equal((await editor.getSelectedIds()).length, 2);
  const text = "graph theory is\nfun [ --> ";
  assert.equal((await pasteAndReadNode(editor, { "text/plain": text })).text, text.trimEnd());
});

test("pasted and dropped images become attachments in the vault's attachment directory, and replace nothing", async (t) => {
  const files = {
    ".obsidian/app.json": { attachmentFolderPath: "assets/images" },
    "assets/images/chart.png": "existing",
  };
  const { editor, box } = await start(t, createPlan(), { files });
  await transfer(editor, "paste", {}, [["image.png", "image/png", IMAGE]]);
  await editor.waitForFile((file) => file.nodes.length === 4);
  assert.equal(await transfer(editor, "drop", {}, [["chart.png", "image/png", IMAGE]]), false);
  const [pasted, dropped] = (await editor.waitForFile((file) => file.nodes.length === 5)).nodes.slice(3);
  assert.match(pasted.file, /^assets\/images\/Pasted image \d{14}\.png$/);
  assert.deepEqual([dropped.file, dropped.width / dropped.height], ["assets/images/chart 1.png", 2]);
  assert.deepEqual([...fs.readFileSync(box.resolvePath(dropped.file))], IMAGE);
  assert.equal(box.read("assets/images/chart.png"), "existing");
  await editor.getCard(dropped.id).locator("img").waitFor();

  await editor.keyboard.press("n");
  await transfer(editor, "paste", {}, [["inline.png", "image/png", IMAGE]]);
  await editor.page.getByRole("textbox").getByText("inline.png").waitFor();
  await editor.keyboard.press("Escape");
  assert.equal((await editor.readFile()).nodes.at(-1).text, "![[assets/images/inline.png]]");
});

test("dropped text becomes a card, and a file that is not an image leaves nothing behind", async (t) => {
  const { editor, box } = await start(t, { nodes: [] });
  await transfer(editor, "drop", { "text/plain": "dropped text" });
  await transfer(editor, "drop", {}, [["note.md", "", [...Buffer.from("\uFEFF# Note\r\nbody")]]]);
  await transfer(editor, "drop", {}, [["fake.png", "image/png", [1, 2, 3]]]);
  await editor.page.getByText("“fake.png” is not an image that canvasd can show.").waitFor();
  await transfer(editor, "drop", {}, [["program.exe", "application/octet-stream", [1, 2, 3]]]);
  await editor.page.getByText("“program.exe” is neither an image nor a text file.").waitFor();
  assert.deepEqual(
    (await editor.readFile()).nodes.map(({ text }) => text),
    ["dropped text", "# Note\nbody"],
  );
  assert.deepEqual(fs.readdirSync(box.vault), ["plan.canvas"]);
});

test("the context menu pastes what is on the clipboard, also after a reload", CHROMIUM_ONLY, async (t) => {
  const { editor } = await start(t, createPlan(), { permissions: ["clipboard-read", "clipboard-write"] });
  const pasteFromMenu = async (point, nodeCount) => {
    await editor.click(point, { button: "right" });
    await editor.chooseMenuItem("Paste");
    return (await editor.waitForFile((file) => file.nodes.length === nodeCount)).nodes.at(-1);
  };
  await editor.click([100, 50]);
  await editor.keyboard.press("Control+c");
  await editor.page.reload();
  await editor.waitUntilSaved();
  const copy = await pasteFromMenu([600, 350], 4);
  assert.deepEqual(copy, createCard(copy.id, 500, 300, { text: "a" }));
  await editor.page.evaluate(() => navigator.clipboard.writeText("other text"));
  assert.equal((await pasteFromMenu([350, 200], 5)).text, "other text");
});

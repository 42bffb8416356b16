// Obsidian's Markdown, embeds, search and links in the editor, the inline viewer and the HTML export.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createOfflinePage, mountViewer } from "../support/app-host.js";
import { launchBrowser } from "../support/browser.js";
import { connectClient } from "../support/clients.js";
import { createCard, createEditorFixture } from "../support/editor.js";
import { REPOSITORY_ROOT, createSandbox, waitUntil } from "../support/sandbox.js";

const startEditor = createEditorFixture();
const createSvg = (width, height) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"><rect width="100%" height="100%"/></svg>`;
const createFileCard = (id, x, y, file, subpath) =>
  createCard(id, x, y, { type: "file", text: undefined, file, subpath, width: 300, height: 200 });
const removeWhitespace = (text) => text.replace(/[\s\u200f\u202b\u202c]/g, "");
const countClippedPixels = (card) =>
  card.locator(".card-text").evaluate((content) => content.scrollHeight - content.clientHeight);

test("the editor and the image export display the same text for every shared fixture", async (t) => {
  const fixtures = JSON.parse(fs.readFileSync(`${REPOSITORY_ROOT}/tests/fixtures/markdown.json`, "utf8"));
  const nodes = fixtures.map(({ markdown }, index) =>
    createCard(`c${index}`, (index % 7) * 420, Math.floor(index / 7) * 220, {
      text: markdown,
      width: 400,
      height: 200,
    }),
  );
  const { box, editor } = await startEditor(t, { nodes }, { viewport: { width: 2000, height: 1200 } });
  const client = await connectClient(box, { args: ["--share-files"] });
  for (const [index, { name, markdown, lines, formulas = [] }] of fixtures.entries()) {
    box.write("one.canvas", { nodes: [nodes[index]] });
    const { content } = await client.call("export_canvas", { filename: "one", format: "svg" });
    const exported = await editor.page.evaluate((svg) => {
      const texts = new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("text");
      return [...texts].map((text) => text.textContent).filter((text) => !/^\d+\.$/.test(text));
    }, content);
    const normalize = (text) =>
      removeWhitespace(text)
        .replace(/\(?Filenotfound\)?/g, "")
        .replace("Loadimage", "");
    const expected = formulas.reduce(
      (text, tex) => text.replace(`$$${tex}$$`, "").replace(`$${tex}$`, ""),
      removeWhitespace(lines.join("")),
    );
    assert.equal(normalize(exported.join("")), expected, `${name} in the export`);
    const card = editor.getCard(`c${index}`);
    await waitUntil(async () => normalize(await card.innerText()) === expected, `${name} in the editor: ${markdown}`);
    const labels = await card.locator(".formula").evaluateAll((all) => all.map((formula) => formula.ariaLabel));
    assert.deepEqual(labels, formulas, name);
  }
});

const RICH_FILES = {
  "notes/Plan.md": "# Plan\nIntro\n## Risks\nRain ![](./chart.svg)\n## Dates\nMay ^when",
  "notes/chart.svg": createSvg(300, 900),
  "inner.canvas": { nodes: [createCard("i", 0, 0)] },
};
const RICH_TEXTS = {
  formula: "Area $\\dfrac{\\pi}{4} d^2$\n$$\\sum_{i=1}^n i$$",
  code: "```js\nconst a = 'b';\n```",
  diagram: "```mermaid\nflowchart LR\nA --> B --> C\n```",
  embeds: "![[Plan#Risks]]\n![[Plan#^when]]\n![[inner.canvas]]\n![[Plan#Gone]]",
  image: "Above\n![[chart.svg]]\nBelow",
};
const RICH_REQUEST = {
  filename: "plan",
  date_prefix: false,
  overwrite: true,
  layout: "grid",
  nodes: Object.entries(RICH_TEXTS).map(([id, text]) => ({ id, type: "text", text })),
};

async function assertRichCards(root) {
  const getCard = (id) => root.locator(`.card[data-id="${id}"]`);
  await getCard("formula").getByRole("img", { name: "\\sum_{i=1}^n i" }).waitFor();
  assert.ok(
    await getCard("formula")
      .locator("use")
      .first()
      .evaluate((glyph) => glyph.getBBox().width > 0),
  );
  await getCard("code").locator("[data-hue]").getByText("const").waitFor();
  await getCard("diagram").getByRole("img", { name: "Mermaid diagram" }).waitFor();
  await getCard("embeds").locator(".embed-body img").waitFor();
  await getCard("embeds").locator("canvas").waitFor();
  await getCard("image").locator("img").waitFor();
  assert.equal(
    removeWhitespace(await getCard("embeds").innerText()),
    removeWhitespace("Plan > Risks Risks Rain Plan > ^when May inner.canvas Plan > Gone Heading not found"),
  );
  for (const id of Object.keys(RICH_TEXTS)) {
    await waitUntil(async () => (await countClippedPixels(getCard(id))) <= 1, `the card ${id} to fit its text`);
  }
}

test("formulas, code, diagrams and embeds fit their cards in the editor, the viewer and the export", async (t) => {
  const { box, editor } = await startEditor(t, { nodes: [] }, { files: RICH_FILES });
  const client = await connectClient(box, { args: ["--share-files"] });
  await client.call("create_canvas", RICH_REQUEST);
  await editor.page.reload();
  await editor.waitUntilSaved();
  await editor.keyboard.press("Shift+1");
  await assertRichCards(editor.page);

  const browser = editor.page.context().browser();
  const viewer = await mountViewer(browser, client, { context: { displayMode: "fullscreen" } });
  await viewer.page.setViewportSize({ width: 1400, height: 1200 });
  await viewer.run("read_canvas", { filename: "plan" });
  await assertRichCards(viewer.frame);

  const { path } = await client.call("export_canvas", { filename: "plan", format: "html", save_as: "plan" });
  const page = await createOfflinePage(browser, { viewport: { width: 1400, height: 1200 } });
  await page.goto(pathToFileURL(path).href);
  await assertRichCards(page);
  for (const { errors, requests } of [viewer.page, page]) assert.deepEqual([errors, requests], [[], []]);
  await Promise.all([viewer.page.close(), page.close()]);

  box.write("notes/Plan.md", "## Risks\nSnow");
  await editor.getCard("embeds").getByText("Snow").waitFor();
});

test("a card whose heading is gone says so, and shows nothing of the note", async (t) => {
  const nodes = [createFileCard("a", 0, 0, "notes/Plan.md", "#Renamed")];
  const { editor } = await startEditor(t, { nodes }, { files: RICH_FILES });
  await editor.getCard("a").getByText("Heading not found").waitFor();
  assert.doesNotMatch(await editor.getCard("a").innerText(), /Intro/);
});

test("folded callouts open, custom tasks toggle, and right-to-left markers are on the right", async (t) => {
  const text = "%%\nnote\n%%\n> [!faq]- Question\n> Answer\n\n- [/] started\n- [ ] שלום";
  const { editor } = await startEditor(t, { nodes: [createCard("a", 0, 0, { text, width: 300, height: 250 })] });
  const card = editor.getCard("a");
  await card.locator("summary").waitFor();
  assert.equal(await card.getByText("Answer").isVisible(), false);
  await card.locator("summary").click();
  await card.getByText("Answer").waitFor();
  const [bounds, checkbox] = [await card.boundingBox(), await card.locator("input").last().boundingBox()];
  assert.ok(checkbox.x > bounds.x + bounds.width * 0.8);
  await card.locator("input").first().click();
  await editor.waitForFile(({ node }) => node("a").text === text.replace("[/]", "[ ]"));
});

test("links open their targets or name the cause", async (t) => {
  const files = {
    "a/Twin.md": "First twin",
    "long/path/Twin.md": "Second twin",
    "C# basics.md": "# Top\n[[#End]] and [up](./a/../TARGET.canvas)\n# End\nLast words",
    "Target.canvas": { nodes: [createCard("target", 0, 0)] },
    "paper.pdf": "%PDF-1.4",
    "song.mp3": "ID3",
  };
  const nodes = [
    createCard("links", 0, 0, { text: "[[twin]]\n[[Missing]]\n[[paper.pdf]]" }),
    createFileCard("note", 300, 0, "C# basics.md"),
    createFileCard("song", 0, 300, "song.mp3"),
  ];
  const { editor } = await startEditor(t, { nodes }, { files });
  const dialog = editor.page.getByRole("dialog");
  const expectDialog = async (link, content) => {
    await link.click();
    await content.waitFor({ state: "attached" });
    await dialog.getByRole("button", { name: "Close" }).click();
  };
  await expectDialog(editor.getCard("links").getByText("twin"), dialog.getByText("First twin"));
  await expectDialog(editor.getCard("links").getByText("paper.pdf"), dialog.locator('iframe[src^="blob:"]'));
  await expectDialog(editor.getCard("song").getByText("song.mp3"), dialog.locator('audio[src^="blob:"]'));
  await expectDialog(editor.getCard("note").locator("header a"), dialog.getByText("Top"));
  await expectDialog(editor.getCard("note").locator("p a").first(), dialog.getByText("Last words"));
  await editor.getCard("links").getByText("Missing").click();
  await editor.page.getByText("Missing: File not found").waitFor();
  await editor.getCard("note").getByText("up", { exact: true }).click();
  await editor.getCard("target").waitFor();
});

test("search scrolls to a phrase low in a note card and highlights it", async (t) => {
  const files = {
    "Long.md": `${"Filler\n\n".repeat(80)}The **last**\nwords`,
    "other.canvas": { nodes: [createFileCard("note", 0, 0, "Long.md")] },
  };
  const { editor } = await startEditor(t, { nodes: [createCard("a", 0, 0)] }, { files });
  await editor.page.getByRole("searchbox").fill("the last words");
  await editor.keyboard.press("Enter");
  const isMatchVisible = () =>
    editor.getCard("note").evaluate((card) => {
      const [range] = CSS.highlights.get("search-match") ?? [];
      const [match, bounds] = [range?.getBoundingClientRect(), card.getBoundingClientRect()];
      return String(range) === "The lastwords" && match.top > bounds.top && match.bottom < bounds.bottom;
    });
  await waitUntil(isMatchVisible);
});

test("the sidebar lists backlinks, and repairs broken links with an undo", async (t) => {
  const files = {
    "new/Note.md": "Found",
    "hub.canvas": { nodes: [createCard("h", 0, 0, { text: "[[plan.canvas]]" })] },
  };
  const { editor } = await startEditor(t, { nodes: [createFileCard("a", 0, 0, "old/Note.md")] }, { files });
  await editor.page.getByRole("region", { name: "Broken links" }).getByText("old/Note.md").waitFor();
  await editor.getButton("Repair links in all canvases").click();
  await editor.getCard("a").getByText("Found", { exact: true }).waitFor();
  await editor.page.locator(".toast").getByRole("button", { name: "Undo" }).click();
  await editor.waitForFile(({ node }) => node("a").file === "old/Note.md");
  await editor.page.getByRole("region", { name: "Linked from" }).getByText("hub").click();
  await editor.getCard("h").waitFor();
});

test("editing a card in the inline viewer keeps the text that the viewer was not sent", async (t) => {
  const box = await createSandbox(t);
  const text = "---\nk: v\n---\n%%\n- [ ] hidden\n%%\n- [ ] shown";
  box.write("plan.canvas", { nodes: [createCard("a", 0, 0, { text }), createCard("b", 300, 0, { text: "B %%c%%" })] });
  const viewer = await mountViewer(await launchBrowser(t), await connectClient(box));
  await viewer.run("read_canvas", { filename: "plan" });
  await waitUntil(() => viewer.calls.some(({ arguments: request }) => request.known_revision));
  const getText = (index) => box.readJson("plan.canvas").nodes[index].text;
  await viewer.frame.locator('.card[data-id="a"] input').click();
  await waitUntil(() => getText(0) === text.replace("[ ] shown", "[x] shown"));
  await viewer.frame.locator('.card[data-id="b"]').dblclick();
  const textBox = viewer.frame.getByRole("textbox");
  assert.equal(await textBox.inputValue(), "B %%c%%");
  await textBox.fill("B2 %%c%%");
  await textBox.blur();
  await waitUntil(() => getText(1) === "B2 %%c%%");
});

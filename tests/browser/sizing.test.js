// Cards that the daemon sized hold their text when Chromium lays out the same Markdown.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.js";
import { bundleScript } from "../support/bundle.js";
import { connectClient } from "../support/clients.js";
import { REPOSITORY_ROOT, createSandbox } from "../support/sandbox.js";

const read = (name, encoding = "utf8") => fs.readFileSync(path.join(REPOSITORY_ROOT, name), encoding);

const FACES = [
  ["Inter", "Inter-Regular.otf", "400", "normal"],
  ["Inter", "Inter-SemiBold.otf", "600", "normal"],
  ["Inter", "Inter-Italic.otf", "400", "italic"],
  ["Inter", "Inter-SemiBoldItalic.otf", "600", "italic"],
  ["JetBrains Mono", "JetBrainsMono-Regular.ttf", "400", "normal"],
];

/** A page with the browser's own Markdown as `card.renderMarkdown`. */
async function createMarkdownPage(t) {
  const page = await (await launchBrowser(t)).newPage();
  await page.setContent(
    `<!doctype html><style>${read("ui/src/render/card-text.css")}${read("ui/src/render/view.css")}</style>`,
  );
  await page.addScriptTag({ content: await bundleScript("./src/render/card-text.ts", "card") });
  return page;
}

async function loadBundledFonts(page) {
  for (const [family, file, weight, style] of FACES) {
    const source = `url(data:font/otf;base64,${read(`daemon/crates/draw/fonts/${file}`, "base64")})`;
    const add = async ([family, source, descriptors]) =>
      void globalThis.document.fonts.add(await new globalThis.FontFace(family, source, descriptors).load());
    await page.evaluate(add, [family, source, { weight, style }]);
  }
}

/** The cards whose text reaches out of them, and by how many pixels. */
function findClippedCards(page, nodes) {
  return page.evaluate((nodes) => {
    const { document, card } = globalThis;
    return nodes.flatMap(({ text, html, width, height, hasOwnWidth }) => {
      const box = document.body.appendChild(document.createElement("div"));
      box.style.cssText = `box-sizing: border-box; border: 2px solid; width: ${width}px; height: ${height}px`;
      const content = box.appendChild(card.renderMarkdown(text, { files: { renderCard: () => html } }));
      const below = content.scrollHeight - content.clientHeight;
      // A table cannot be made to fit any width that a caller chooses.
      const beside = hasOwnWidth ? 0 : content.scrollWidth - content.clientWidth;
      box.remove();
      return below > 0 || beside > 0 ? [{ text, width, height, below, beside }] : [];
    });
  }, nodes);
}

function readCorpusTexts() {
  const corpus = process.env.CANVASD_CORPUS;
  const files = corpus ? fs.readdirSync(corpus, { recursive: true }).filter((name) => name.endsWith(".canvas")) : [];
  const nodes = files.flatMap(
    (name) => JSON.parse(fs.readFileSync(path.join(corpus, name), "utf8") || "{}").nodes ?? [],
  );
  return [...new Set(nodes.map(({ text }) => text).filter((text) => typeof text === "string"))];
}

test("no auto-sized card clips in Chromium", async (t) => {
  const samples = JSON.parse(read("tests/fixtures/multilingual.json"));
  const requestedNodes = [
    ...[...samples, ...readCorpusTexts()].map((text) => ({ text })),
    ...[180, 250, 330, 500].flatMap((width) => samples.map((text) => ({ text, width }))),
  ].map((node, index) => ({ id: `n${index}`, type: "text", x: index * 2000, y: 0, ...node }));
  const box = await createSandbox(t);
  const client = await connectClient(box);
  const { filename } = await client.call("create_canvas", { filename: "sized", nodes: requestedNodes });
  const cards = [];
  while (cards.length < requestedNodes.length) {
    const sources = requestedNodes.slice(cards.length, cards.length + 200).map(({ text }) => ({ text }));
    cards.push(...(await client.call("view_canvas", { filename, cards: sources })).cards);
  }
  const nodes = box
    .readJson(filename)
    .nodes.map((node, index) => ({ ...node, ...cards[index], hasOwnWidth: "width" in requestedNodes[index] }));
  assert.equal(nodes.length, requestedNodes.length);

  const page = await createMarkdownPage(t);
  assert.deepEqual(await findClippedCards(page, nodes), [], "in the fonts that stand in for Inter");
  await loadBundledFonts(page);
  assert.deepEqual(await findClippedCards(page, nodes), [], "in Inter");
  // The cards are not merely huge.
  const halved = nodes.filter(({ height }) => height > 120).map((node) => ({ ...node, height: node.height / 2 }));
  assert.ok((await findClippedCards(page, halved)).length > halved.length * 0.9);
});

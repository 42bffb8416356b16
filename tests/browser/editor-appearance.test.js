// Screenshots of every shape, card type and panel in both themes, and an accessibility scan of each.
// CANVASD_UPDATE=1 rewrites the baselines in tests/fixtures/screenshots.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import { PNG } from "pngjs";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, createEditorFixture, overlaps } from "../support/editor.js";
import { REPOSITORY_ROOT } from "../support/sandbox.js";

const start = createEditorFixture();
const BASELINE_DIRECTORY = path.join(REPOSITORY_ROOT, "tests/fixtures/screenshots");
/** Screenshots are compared as averages over blocks of this many pixels, which removes antialiasing differences. */
const BLOCK_SIZE = 4;
/** A block differs if a channel differs by more than this, of 255. */
const CHANNEL_TOLERANCE = 24;
const MAX_DIFFERENT_BLOCKS = 40;

const SHAPES = ["", "pill", "diamond", "parallelogram", "circle", "predefined-process", "document", "database"];
const MARKDOWN =
  "## Heading\n**Bold**, *italic*, `code`, ==mark==, [[Note]] #tag\n- [x] Done\n- [ ] Open\n\n> [!tip] Callout";
const FILES = {
  "Note.md": "# Note\nText of a *note*.",
  "image.svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 3"><path d="M0 3L2 0L4 3Z" fill="teal"/></svg>',
  "archive/inner.canvas": { nodes: [createCard("x", 0, 0, { color: "4" }), createCard("y", 300, 200)] },
};

function createGallery() {
  const createFileCard = (id, file, x) => ({ id, type: "file", file, x, y: 300, width: 160, height: 130 });
  return {
    nodes: [
      { id: "shapes", type: "group", label: "Shapes", color: "5", x: -20, y: -20, width: 840, height: 280 },
      ...SHAPES.map((shape, index) =>
        createCard(shape || "rectangle", (index % 4) * 210, Math.floor(index / 4) * 140, {
          text: shape.replace("predefined-", "") || "rectangle",
          width: 170,
          color: index % 7 ? String(index) : undefined,
          styleAttributes: { shape, border: index === 7 ? "dashed" : undefined },
        }),
      ),
      createCard("markdown", -20, 300, { text: MARKDOWN, width: 300, height: 280 }),
      createFileCard("note", "Note.md", 300),
      createFileCard("image", "image.svg", 480),
      createFileCard("nested", "archive/inner.canvas", 660),
      { id: "link", type: "link", url: "https://example.com/page", x: 300, y: 450, width: 200, height: 130 },
      createCard("target", 660, 480, { width: 160 }),
    ],
    edges: [
      createEdge("edge", "link", "target", { label: "label", fromEnd: "arrow", styleAttributes: { path: "dotted" } }),
    ],
  };
}

function downsample(png) {
  const result = new PNG({ width: Math.floor(png.width / BLOCK_SIZE), height: Math.floor(png.height / BLOCK_SIZE) });
  result.data.forEach((_, index) => {
    const [x, y] = [(index >> 2) % result.width, Math.floor((index >> 2) / result.width)];
    let sum = 0;
    for (let offset = 0; offset < BLOCK_SIZE ** 2; offset++) {
      const pixel =
        (y * BLOCK_SIZE + Math.floor(offset / BLOCK_SIZE)) * png.width + x * BLOCK_SIZE + (offset % BLOCK_SIZE);
      sum += png.data[4 * pixel + (index % 4)];
    }
    result.data[index] = sum / BLOCK_SIZE ** 2;
  });
  return result;
}

/** Returns a description of the difference from the baseline `name`, if there is one. The fonts are the editor's own. */
async function compareScreenshot(page, name) {
  const screenshot = await page.screenshot({ style: "time, .highlights { visibility: hidden }" });
  const [actual, baselinePath] = [downsample(PNG.sync.read(screenshot)), path.join(BASELINE_DIRECTORY, `${name}.png`)];
  if (process.env.CANVASD_UPDATE) fs.writeFileSync(baselinePath, PNG.sync.write(actual, { colorType: 2 }));
  const expected = PNG.sync.read(fs.readFileSync(baselinePath));
  const differentBlocks = new Set();
  actual.data.forEach(
    (value, index) => Math.abs(value - expected.data[index]) > CHANNEL_TOLERANCE && differentBlocks.add(index >> 2),
  );
  if (differentBlocks.size <= MAX_DIFFERENT_BLOCKS && !process.env.CANVASD_UPDATE) return [];
  const screenshotPath = path.join(os.tmpdir(), `canvasd-${name}.png`);
  fs.writeFileSync(screenshotPath, screenshot);
  return process.env.CANVASD_UPDATE ? [] : [`${name}: ${differentBlocks.size} blocks differ; see ${screenshotPath}`];
}

async function findAccessibilityViolations(page, name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.flatMap(({ id, nodes }) =>
    nodes.map(({ target, any }) => `${name}: ${id} at ${target} ${any[0]?.message ?? ""}`),
  );
}

/** Returns `check(name)`, which collects the visual and accessibility problems of the current state in `problems`. */
function createChecker({ page, mouse }, prefix, problems) {
  return async (name) => {
    await mouse.move(0, 0);
    // The minimap is repainted, and author highlights end, after a delay.
    await page.locator(".author-tag").waitFor({ state: "detached" });
    await page.waitForTimeout(400);
    problems.push(
      ...(await compareScreenshot(page, `${prefix}-${name}`)),
      ...(await findAccessibilityViolations(page, name)),
    );
  };
}

for (const colorScheme of ["light", "dark"]) {
  test(`cards and panels match their baselines and pass axe in the ${colorScheme} theme`, async (t) => {
    const { editor, box } = await start(t, createGallery(), { files: FILES, colorScheme });
    const { page, keyboard } = editor;
    const problems = [];
    const check = createChecker(editor, colorScheme, problems);
    for (const selector of ["img", "canvas", "header + * h1"]) await page.locator(`.card ${selector}`).waitFor();
    await check("cards");

    await editor.click([505, 190]);
    await editor.getButton("Shape").click();
    await check("selection");
    await keyboard.press("Escape");
    for (const [name, key] of [
      ["palette", "Control+p"],
      ["help", "?"],
    ]) {
      await keyboard.press(key);
      await page.getByRole("dialog").waitFor();
      await check(name);
      await keyboard.press("Escape");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }

    await (
      await connectClient(box, { name: "scribe" })
    ).call("edit_canvas", {
      filename: "plan",
      add_nodes: [createCard("added", 660, 620, { width: 160, height: 60 })],
      update_nodes: [
        { id: "rectangle", text: "a square rectangle" },
        { id: "image", x: 300, y: 620 },
      ],
      remove_node_ids: ["target"],
    });
    await editor.getButton("History").click();
    await page.locator(".revision", { hasText: "scribe" }).click();
    await page.getByRole("toolbar", { name: "Review" }).waitFor();
    await page.getByRole("searchbox").fill("heading");
    await page.locator(".match").waitFor();
    await page.getByRole("application").focus();
    await keyboard.press("Shift+Digit1");
    await check("review");
    assert.deepEqual(problems, []);
  });
}

test("at 420 px the controls fit, and the sidebar closes for a new canvas", async (t) => {
  const { editor } = await start(t, createGallery(), {
    files: FILES,
    viewport: { width: 420, height: 800 },
    hasTouch: true,
  });
  const { page } = editor;
  const problems = [];
  await page.touchscreen.tap(...(await editor.toScreenPoints([505, 190]))[0]);
  await editor.getButton("History").tap();
  await page.locator(".revision").waitFor();
  await createChecker(editor, "narrow", problems)("history");
  assert.deepEqual(problems, []);
  const rects = await Promise.all((await page.locator(".panel:visible").all()).map((panel) => panel.boundingBox()));
  assert.ok(rects.every((a) => a.x >= 0 && a.x + a.width <= 420 && rects.every((b) => a === b || !overlaps(a, b))));

  await editor.getButton("Sidebar").tap();
  await editor.getButton("New canvas").tap();
  await editor.getButton("Create").tap();
  await page.getByText("Double-click anywhere to add a card").waitFor();
  assert.equal(await page.locator(".sidebar").count(), 0);
});

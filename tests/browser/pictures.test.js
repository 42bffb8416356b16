// The export dialog, and `a-star` edges in the editor and the HTML export.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, createEditorFixture, updateNodes } from "../support/editor.js";
import { waitUntil } from "../support/sandbox.js";

const start = createEditorFixture();

/** The red edge from "a" to "b" must pass around "obstacle", which is three times as high as they are. */
const createObstacleCanvas = () => ({
  nodes: [createCard("a", 0, 0), createCard("obstacle", 350, -100, { height: 300 }), createCard("b", 700, 0)],
  edges: [createEdge("e", "a", "b", { color: "#ff0000", styleAttributes: { pathfindingMethod: "a-star" } })],
});

/** Returns the height of the red pixels in the scene bitmap, as a fraction of their width. */
const measureEdgeAspect = (page) =>
  page.locator(".scene-bitmap").evaluate((canvas) => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const [columns, rows] = [new Set(), new Set()];
    for (let index = 0; index < data.length / 4; index++) {
      if (data[4 * index] < 240 || data[4 * index + 1] > 140) continue;
      columns.add(index % width);
      rows.add(Math.floor(index / width));
    }
    return rows.size / columns.size;
  });

test("an a-star edge goes around a card, and straightens when the card moves away", async (t) => {
  const { editor, box, profile } = await start(t, createObstacleCanvas());
  await waitUntil(async () => (await measureEdgeAspect(editor.page)) > 0.3);

  const { path } = await box.runJson(["export", "plan", "-o", "plan.html"]);
  const page = await profile.newPage();
  await page.goto(pathToFileURL(path).href);
  await waitUntil(async () => (await measureEdgeAspect(page)) > 0.3);
  await page.close();

  await updateNodes(await connectClient(box), { id: "obstacle", y: 300 });
  await waitUntil(async () => (await measureEdgeAspect(editor.page)) < 0.06);
});

test("the export dialog downloads the selection at a scale beyond 2,000 px, and shows errors", async (t) => {
  const { editor } = await start(t, createObstacleCanvas());
  const { page } = editor;
  await editor.click([100, 80]);
  await editor.chooseMenuItem("More options…", "Export");
  const submitButton = page.locator("dialog [type=submit]");
  await page.getByLabel("Scale").fill("500");
  await submitButton.click();
  await page.getByRole("alert").getByText("Use a smaller scale").waitFor();

  await page.getByLabel("Scale").fill("8");
  await page.getByLabel("Transparent background").check();
  const [download] = await Promise.all([page.waitForEvent("download"), submitButton.click()]);
  const png = fs.readFileSync(await download.path());
  const RGBA_COLOR_TYPE = 6;
  assert.deepEqual([png.readUInt32BE(16), png.readUInt32BE(20), png[25]], [2240, 1440, RGBA_COLOR_TYPE]);
});

test("an exported SVG has the editor's theme, and slides download as a PDF", async (t) => {
  const group = { id: "g", type: "group", label: "Slide", x: -20, y: -20, width: 300, height: 200 };
  const { editor } = await start(t, { nodes: [group, createCard("a", 0, 0)] }, { colorScheme: "dark" });
  const downloadText = async (label) => {
    const [download] = await Promise.all([
      editor.page.waitForEvent("download"),
      editor.chooseMenuItem(label, "Export"),
    ]);
    return fs.readFileSync(await download.path(), "latin1");
  };
  assert.match(await downloadText("SVG image"), /<rect width="\d+" height="\d+" fill="#17171b"/);
  assert.match(await downloadText("PDF slides"), /^%PDF/);
});

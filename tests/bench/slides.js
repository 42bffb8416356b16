// Times a 20-slide PDF beside headless Chromium printing the same slides.

import { launchBrowser } from "../support/browser.js";
import { createCard } from "../support/canvases.js";
import { LineClient } from "../support/lines.js";
import { createBenchSandbox } from "./support/builds.js";
import { measureMedians } from "./support/measure.js";
import { printHeader, printRow } from "./support/table.js";

const SLIDE_COUNT = 20;
const CARDS_PER_SLIDE = 6;

function createSlides() {
  const [nodes, edges] = [[], []];
  for (let slide = 0; slide < SLIDE_COUNT; slide++) {
    const x = slide * 1300;
    nodes.push({ id: `s${slide}`, type: "group", label: `Stage ${slide + 1}`, x, y: 0, width: 1200, height: 520 });
    if (slide > 0) edges.push({ id: `next${slide}`, fromNode: `s${slide - 1}`, toNode: `s${slide}` });
    for (let index = 0; index < CARDS_PER_SLIDE; index++) {
      const id = `s${slide}c${index}`;
      const text = `### Step ${index + 1}\nChecks **tokens** and forwards \`request ${slide}\` to its owner.`;
      const rect = { x: x + 40 + (index % 3) * 400, y: 40 + Math.floor(index / 3) * 260, width: 300, height: 160 };
      nodes.push(createCard(id, { ...rect, text, color: String(index + 1) }));
      if (index % 3) edges.push({ id: `e${id}`, fromNode: `s${slide}c${index - 1}`, toNode: id, label: "then" });
    }
  }
  return { nodes, edges };
}

const box = await createBenchSandbox();
const browser = await launchBrowser(null);
try {
  box.write("slides.canvas", createSlides());
  const client = await LineClient.initialized(box);
  const createExport = (filename, format, args) => () =>
    client.call("export_canvas", { filename, format, save_as: "out", overwrite: true, ...args });

  await createExport("slides", "html", { pages: "groups" })();
  const content = box.read("out.html");
  const page = await browser.newPage();
  const [chromium, tool, command] = await measureMedians(
    7,
    [
      () => page.setContent(content).then(() => page.pdf({ preferCSSPageSize: true, printBackground: true })),
      createExport("slides", "pdf", { pages: "groups" }),
      () => box.runJson(["export", "slides", "-o", "slides.pdf", "--pages", "groups", "--overwrite"]),
    ],
    2000,
  );
  printHeader(`${SLIDE_COUNT} slides as a PDF`, "ms", "Faster than Chromium");
  printRow("Headless Chromium, already running, from the HTML export", chromium, "");
  printRow("`export_canvas` through the shim, saved", tool, tool < chromium);
  printRow("`canvasd export`, the whole process", command, command < chromium);
} finally {
  await browser.close();
  await box.close();
}

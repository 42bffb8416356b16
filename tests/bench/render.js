// A PNG of 50 cards, beside headless Chromium drawing the same canvas from its SVG export.

import { launchBrowser } from "../support/browser.js";
import { createGrid } from "../support/canvases.js";
import { createBenchSandbox } from "./support/builds.js";
import { connectStdio } from "./support/clients.js";
import { measureMedians } from "./support/measure.js";
import { printHeader, printRow } from "./support/table.js";

const filename = "diagram.canvas";
const { nodes, edges } = createGrid(
  50,
  (index) => `### Service ${index}\nChecks **tokens** and forwards \`request ${index}\` to its owner.`,
);

const box = await createBenchSandbox();
const browser = await launchBrowser(null);
try {
  box.write(filename, {
    nodes: nodes.map((node, index) => ({ ...node, color: String((index % 6) + 1) })),
    edges: edges.map((edge, index) => ({ ...edge, label: index % 3 ? undefined : "calls" })),
  });
  const client = await connectStdio(box);
  const renderPng = () => client.call("render_canvas", { filename, max_size: 2000 });
  const png = Buffer.from((await renderPng()).content[0].data, "base64");
  const [width, height] = [png.readUInt32BE(16), png.readUInt32BE(20)];
  const { content } = (await client.call("export_canvas", { filename, format: "svg" })).structuredContent;
  const html = `<style>body { margin: 0 } svg { display: block; width: ${width}px; height: ${height}px }</style>${content}`;
  const page = await browser.newPage({ viewport: { width, height } });
  const renderInChromium = () => page.setContent(html).then(() => page.screenshot());
  const [time, chromiumTime] = await measureMedians(20, [renderPng, renderInChromium], 2000);
  printHeader(`50 cards as a ${width} x ${height} PNG`, "ms", "Target", "Result");
  printRow("Headless Chromium, already running, from the SVG", chromiumTime, "", "");
  printRow("`render_canvas` through the shim, with its lint", time, chromiumTime / 3, time < chromiumTime / 3);
} finally {
  await browser.close();
  await box.close();
}

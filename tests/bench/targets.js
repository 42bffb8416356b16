// Calls whose target is a multiple of another figure from the same run.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { serializeCanvas } from "../support/canvases.js";
import { getMemoryUsage } from "../support/processes.js";
import { waitForExit } from "../support/sandbox.js";
import { BUILD_NAMES, mapSequentially, withBuilds } from "./support/builds.js";
import { connectStdio } from "./support/clients.js";
import { IS_QUICK, measureMedians } from "./support/measure.js";
import { generateArray, generateCanvas, generateCanvasText, generateTreeOnGrid } from "./support/samples.js";
import { formatCount, printHeader, printRow } from "./support/table.js";

const TIME_BUDGET_MS = IS_QUICK ? 700 : 5000;

/** `pairs` has `[value, reference]` for each build. The target is `factor` times the reference, plus `offset`. */
function printResult(name, pairs, targetName, factor, offset = 0) {
  const [[value, reference]] = pairs;
  printRow(name, ...pairs, targetName, value / reference, value <= factor * reference + offset);
}

/** Writes `files` into each vault and returns a client for each build. */
function connectWithFiles(boxes, files) {
  return mapSequentially(boxes, (box) => {
    for (const [name, canvas] of Object.entries(files)) box.write(`${name}.canvas`, serializeCanvas(canvas));
    return connectStdio(box);
  });
}

/** Returns `[value, reference]` for each client. Both tasks take the client and the round's index. */
async function measurePairs(clients, task, referenceTask) {
  const tasks = clients.flatMap((client) => [referenceTask, task].map((run) => (round) => run(client, round)));
  const medians = await measureMedians(20, tasks, TIME_BUDGET_MS);
  return clients.map((_, index) => [medians[2 * index + 1], medians[2 * index]]);
}

async function measurePipeRead(boxes) {
  const params = JSON.stringify({ name: "read_canvas", arguments: { filename: "cards", limit: 1000 } });
  const pairs = await mapSequentially(boxes, async (box) => {
    box.write("cards.canvas", generateCanvasText(1000));
    const script = path.join(import.meta.dirname, "support/pipe_client.py");
    const { code, stdout, stderr } = await waitForExit(box.spawn("python3", [script, box.shim, params, "200"]));
    if (code !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  });
  printResult("Read all of 1,000 cards from Python, through pipes", pairs, "Writing the same bytes + 0.5 ms", 1, 0.5);
}

async function measureUndo(boxes) {
  const clients = await connectWithFiles(boxes, { cards: generateCanvas(10_000) });
  const edit = (client) => client.call("edit_canvas", { filename: "cards", update_nodes: [{ id: "n1", color: "1" }] });
  const undo = (client) => client.call("undo", { filename: "cards" });
  printResult("Undo one card among 10,000", await measurePairs(clients, undo, edit), "1.5 x the edit", 1.5);
}

async function measureEdgeRendering(boxes) {
  const tree = generateTreeOnGrid(1000);
  const clients = await connectWithFiles(boxes, { tree, cards: { nodes: tree.nodes } });
  const createRender = (filename) => (client) => client.call("render_canvas", { filename });
  const pairs = await measurePairs(clients, createRender("tree"), createRender("cards"));
  printResult("Render 1,000 cards with long edges", pairs, "2 x without edges", 2);
}

async function measureSvgExport(boxes) {
  for (const cardCount of [1000, 10_000]) {
    const filename = `tree-${cardCount}`;
    const clients = await connectWithFiles(boxes, { [filename]: generateTreeOnGrid(cardCount) });
    const createExport = (format) => (client, round) =>
      client.call("export_canvas", { filename, format, save_as: `${filename}-${round}` });
    const pairs = await measurePairs(clients, createExport("svg"), createExport("png"));
    printResult(`Export ${formatCount(cardCount)} cards with long edges as SVG`, pairs, "The PNG export", 1);
  }
}

async function measureCreationMemory(boxes) {
  const canvas = generateCanvas(100_000);
  const pairs = await mapSequentially(boxes, async (box) => {
    const { structuredContent } = await (
      await connectStdio(box)
    ).call("create_canvas", { filename: "large", ...canvas });
    return [getMemoryUsage((await box.getStatus()).pid).peak, fs.statSync(structuredContent.path).size / 2 ** 20];
  });
  printResult("Peak memory creating 100,000 cards (MB)", pairs, "8 x the file", 8);
}

/** Returns the times of the first list and of the first search in `root`, on a daemon without history. */
async function measureFirstScan(box, root) {
  const client = await connectStdio(box, { args: ["--root", root] });
  const [firstPage, search] = [
    await client.call("list_canvases", { limit: 100 }),
    await client.call("search_canvases", { query: "Budget 7" }),
  ];
  await client.close();
  await box.run(["stop"]);
  fs.rmSync(box.configDirectory, { recursive: true });
  return { firstPage: firstPage.milliseconds, total: firstPage.milliseconds + search.milliseconds };
}

async function measureLargeVault(boxes) {
  const texts = generateArray(100, (seed) => generateCanvasText(25, seed));
  const roots = [10_000, 1000].map((canvasCount) => {
    const root = fs.mkdtempSync(path.join(boxes[0].directory, "root"));
    for (let index = 0; index < canvasCount; index++) {
      const directory = path.join(root, `area${Math.floor(index / 100)}`);
      if (index % 100 === 0) fs.mkdirSync(directory);
      fs.writeFileSync(path.join(directory, `${index}.canvas`), texts[index % 100].replace("##", `## ${index}`));
    }
    return root;
  });
  spawnSync("sync", ["--file-system", boxes[0].directory]);
  const scans = await mapSequentially(boxes, (box) => mapSequentially(roots, (root) => measureFirstScan(box, root)));
  const totals = scans.map((scan) => scan.map(({ total }) => total));
  printResult("First list and search of 10,000 canvases", totals, "11 x that of 1,000", 11);
  printResult(
    "First page of that list",
    scans.map(([{ firstPage }]) => [firstPage, 200]),
    "200 ms",
    1,
  );
}

printHeader("Median (ms) / its reference", ...BUILD_NAMES, "Target", "Ratio", "Result");
for (const measure of [
  measurePipeRead,
  measureUndo,
  measureEdgeRendering,
  measureSvgExport,
  measureCreationMemory,
  measureLargeVault,
]) {
  await withBuilds(measure);
}

// Every canvas tool: through each transport, at several sizes, and on the real files in CANVASD_CORPUS.

import fs from "node:fs";
import { serializeCanvas } from "../support/canvases.js";
import { getMemoryUsage } from "../support/processes.js";
import { BUILD_NAMES, catchFailure, mapSequentially, withBuilds } from "./support/builds.js";
import { connectEditorTab, connectHttp, connectSse, connectStdio, createCliClient } from "./support/clients.js";
import { IS_QUICK, computeMedian, measureMedians, measureTime } from "./support/measure.js";
import {
  NOTES_CANVAS,
  OPERATIONS,
  createOperationTask,
  formatOperationName,
  getNoteCount,
} from "./support/operations.js";
import { generateCanvasText, writeNotes } from "./support/samples.js";
import { formatCount, printHeader, printRow } from "./support/table.js";

const CARD_COUNTS =
  process.env.BENCH_SIZES?.split(",").map(Number) ?? (IS_QUICK ? [1000, 10_000] : [1000, 10_000, 100_000]);
const MAX_ROUNDS = IS_QUICK ? 6 : 30;
const FILENAME = "cards.canvas";
/** The operations that an editor tab sends. */
const EDITOR_OPERATIONS =
  /^(edit_canvas, (recolour|add a card)|undo|redo|canvas_history|layout|move|delete|search_canvases|list_canvases)/;
const CORPUS_OPERATIONS = /first page|outline|add a card|validate|render_canvas$|export_canvas, (markdown|svg)|layered/;

/** Fills the vault, starts the daemon, and returns a stdio client and an editor tab. */
async function startDaemon(box, cardCount) {
  box.write(FILENAME, generateCanvasText(cardCount));
  box.write(NOTES_CANVAS, serializeCanvas(writeNotes(box, getNoteCount(cardCount))));
  box.write("notes/spare.md", "A note without a card.");
  // The baseline may not know the tool set `notes`.
  box.env.CANVASD_TOOLS = "canvas,notes";
  box.daemon = await box.serve().catch(() => ((box.env.CANVASD_TOOLS = "canvas"), box.serve(["--share-files"])));
  return { stdio: await connectStdio(box, { args: ["--share-files"] }), tab: await connectEditorTab(box) };
}

async function assertCoversAllTools(client) {
  const coveredTools = new Set(Object.keys(OPERATIONS).map((name) => name.split(",")[0]));
  // `save_viewer_edit` is `edit_canvas` under another author.
  const { tools } = await client.request("tools/list", {});
  const missingTools = tools
    .map(({ name }) => name)
    .filter((name) => !coveredTools.has(name) && name !== "save_viewer_edit");
  if (missingTools.length > 0) throw new Error(`support/operations.js has no operation for ${missingTools}`);
}

async function measureTransports(boxes) {
  const [box, baselineBox] = boxes;
  const [{ stdio, tab }, baseline] = await mapSequentially(boxes, (box) => startDaemon(box, 25));
  await assertCoversAllTools(stdio);
  const [http, sse, cli] = [await connectHttp(box), await connectSse(box), createCliClient(box)];
  printHeader(
    "Median on 25 cards (ms)",
    "Shim",
    "HTTP",
    "SSE",
    "`canvasd call`",
    "Editor",
    ...(baseline ? ["Baseline's shim"] : []),
  );
  for (const name of Object.keys(OPERATIONS)) {
    const createTask = (box, client) => client && catchFailure(box, createOperationTask(name, client, FILENAME, 25));
    const tasks = [stdio, http, sse, cli, EDITOR_OPERATIONS.test(name) ? tab : undefined].map((client) =>
      createTask(box, client),
    );
    if (baseline) tasks.push(createTask(baselineBox, baseline.stdio));
    printRow(formatOperationName(name), ...(await measureMedians(MAX_ROUNDS, tasks)));
  }
}

/** Returns each row's figures, one per build. */
async function measureSize(boxes, cardCount) {
  const clients = await mapSequentially(boxes, async (box) => (await startDaemon(box, cardCount)).stdio);
  const column = {};
  for (const name of Object.keys(OPERATIONS)) {
    const tasks = boxes.map((box, index) =>
      catchFailure(box, createOperationTask(name, clients[index], FILENAME, cardCount)),
    );
    column[formatOperationName(name)] = await measureMedians(MAX_ROUNDS, tasks);
  }
  return { ...column, "The daemon's peak memory (MB)": boxes.map((box) => getMemoryUsage(box.daemon.pid).peak) };
}

async function measureCorpus(boxes) {
  const clients = await mapSequentially(boxes, (box) => {
    fs.cpSync(process.env.CANVASD_CORPUS, box.vault, { recursive: true });
    for (const name of fs.readdirSync(box.vault, { recursive: true })) fs.chmodSync(box.resolvePath(name), 0o755);
    return connectStdio(box);
  });
  const [listing] = await mapSequentially(clients, (client) => client.call("list_canvases", { details: true }));
  const filenames = listing.structuredContent.details
    .filter(({ node_count }) => node_count > 0)
    .map(({ filename }) => filename);
  printHeader(
    `First call on each of ${filenames.length} real files (ms): ${BUILD_NAMES.join(" / ")}`,
    "Median",
    "Slowest",
  );
  for (const name of Object.keys(OPERATIONS).filter((name) => CORPUS_OPERATIONS.test(name))) {
    const samples = await mapSequentially(clients, (client) =>
      mapSequentially(filenames, (filename) => measureTime(createOperationTask(name, client, filename))),
    );
    printRow(
      formatOperationName(name),
      samples.map(computeMedian),
      samples.map((times) => Math.max(...times)),
    );
  }
}

await withBuilds(measureTransports);
const columns = await mapSequentially(CARD_COUNTS, (cardCount) => withBuilds((boxes) => measureSize(boxes, cardCount)));
printHeader(
  `Median through the shim (ms): ${BUILD_NAMES.join(" / ")}`,
  ...CARD_COUNTS.map((count) => `${formatCount(count)} cards`),
);
for (const name of Object.keys(columns[0])) printRow(name, ...columns.map((column) => column[name]));
if (process.env.CANVASD_CORPUS) await withBuilds(measureCorpus);

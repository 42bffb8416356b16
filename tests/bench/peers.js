// canvasd beside turbovault, ripgrep and a bare synced write, over stdio.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { getMemoryUsage } from "../support/processes.js";
import { BUILD_NAMES, mapSequentially, withBuilds } from "./support/builds.js";
import { connectStdio } from "./support/clients.js";
import { IS_QUICK, measureMedians } from "./support/measure.js";
import { createExtraCard, generateCanvas, generateCanvasText } from "./support/samples.js";
import { formatCount, printHeader, printRow } from "./support/table.js";

const TIME_BUDGET_MS = IS_QUICK ? 700 : 5000;
const findProgram = (program) => (spawnSync(program, ["--version"]).error ? undefined : program);
const [turbovault, ripgrep] = [findProgram(process.env.TURBOVAULT ?? "turbovault"), findProgram("rg")];

/** `values` has one figure per build. The target is `factor` times `reference`. */
function printResult(name, values, targetName, reference, factor) {
  printRow(name, ...values, reference, targetName, reference * factor, reference && values[0] <= reference * factor);
}

/** Returns the medians of `buildTasks` as one array, followed by the median of each of `referenceTasks`. */
async function compare(maxRounds, buildTasks, ...referenceTasks) {
  const medians = await measureMedians(maxRounds, [...buildTasks, ...referenceTasks], TIME_BUDGET_MS);
  return [medians.splice(0, buildTasks.length), ...medians];
}

function connectPeer(box) {
  return turbovault && connectStdio(box, { command: turbovault, env: { OBSIDIAN_VAULT_PATH: getPeerVault(box) } });
}

const getPeerVault = (box) => path.join(box.directory, "peer");

function createSyncedWrite(box, text) {
  const [directory, bytes] = [fs.mkdtempSync(path.join(box.directory, "synced-write")), Buffer.from(text)];
  return () => {
    const fileDescriptor = fs.openSync(path.join(directory, "temporary"), "wx");
    fs.writeSync(fileDescriptor, bytes);
    fs.fdatasyncSync(fileDescriptor);
    fs.closeSync(fileDescriptor);
    fs.renameSync(path.join(directory, "temporary"), path.join(directory, "a.canvas"));
    const directoryDescriptor = fs.openSync(directory, "r");
    fs.fsyncSync(directoryDescriptor);
    fs.closeSync(directoryDescriptor);
  };
}

async function measureLaunches(boxes) {
  const measureLaunch = async (connection) => {
    const client = await connection;
    await client.close();
    return { milliseconds: client.launchMs };
  };
  const launchPeer = turbovault && (() => measureLaunch(connectPeer(boxes[0])));
  const coldLaunches = boxes.map((box) => () => box.run(["stop"]).then(() => measureLaunch(connectStdio(box))));
  const [coldTimes, coldPeerTime] = await compare(20, coldLaunches, launchPeer);
  const warmLaunches = boxes.map((box) => () => measureLaunch(connectStdio(box)));
  const [warmTimes, warmPeerTime] = await compare(40, warmLaunches, launchPeer);
  printResult("Launch to `initialize` reply", warmTimes, "1/4 of turbovault", warmPeerTime, 1 / 4);
  printResult("The same with no daemon yet", coldTimes, "turbovault", coldPeerTime, 1);
  for (const box of boxes) await box.run(["stop"]);
}

async function measureReads(clients, peer) {
  for (const [limit, divisor] of [
    [25, 2],
    [1000, 6],
  ]) {
    const filename = `${limit}.canvas`;
    const reads = clients.map((client) => () => client.call("read_canvas", { filename, limit }));
    const [times, peerTime] = await compare(
      500,
      reads,
      peer && (() => peer.call("read_canvas", { path: filename, limit })),
    );
    printResult(`Read all of ${formatCount(limit)} cards`, times, `1/${divisor} of turbovault`, peerTime, 1 / divisor);
  }
}

async function measureEdits(box, clients, peer) {
  for (const [cardCount, factor] of [
    [25, 1.3],
    [1000, 2.5],
  ]) {
    const filename = `${cardCount}.canvas`;
    // Each card is removed again, untimed, so that the canvas keeps its size.
    const edits = clients.map((client) => async (round) => {
      const reply = await client.call("edit_canvas", { filename, add_nodes: [createExtraCard("added", round)] });
      await client.call("edit_canvas", { filename, remove_node_ids: ["added"] });
      return reply;
    });
    // turbovault accepts only whole canvases. The read that its client needs first is not counted.
    const { nodes, edges } = generateCanvas(cardCount);
    const replaceCanvas = (round) => {
      const canvas = { nodes: [...nodes, createExtraCard("added", round)], edges };
      return peer.call("write_canvas", { path: filename, canvas, expected_hash: "blind" });
    };
    const syncedWrite = createSyncedWrite(box, generateCanvasText(cardCount));
    const [times, syncedWriteTime, peerTime] = await compare(300, edits, syncedWrite, peer && replaceCanvas);
    const name = `Add a card to ${formatCount(cardCount)}`;
    printResult(name, times, `${factor} x the synced write`, syncedWriteTime, factor);
    printResult(name, times, "1/2 of turbovault", peerTime, 1 / 2);
  }
}

async function measureFootprint(boxes, clients, peer) {
  const getResident = (pid) => getMemoryUsage(pid).resident;
  const shimSizes = clients.map((client) => getResident(client.child.pid));
  const totals = await mapSequentially(
    boxes,
    async (box, index) => getResident((await box.getStatus()).pid) + shimSizes[index],
  );
  printResult(
    "Memory after these, daemon and shim (MB)",
    totals,
    "1/2 of turbovault",
    peer && getResident(peer.child.pid),
    1 / 2,
  );
  printResult("The shim's memory (MB)", shimSizes, "fixed", 3, 1);
  const getFileSizes = (program) => boxes.map((box) => fs.statSync(box[program]).size / 2 ** 20);
  printResult("The shim on disk (MB)", getFileSizes("shim"), "fixed", 1.5, 1);
  printResult("`canvasd` on disk (MB)", getFileSizes("canvasd"), "fixed", 30, 1);
}

async function measureCreations(clients, peer) {
  for (const cardCount of [25, 1000]) {
    const [canvas, getFilename] = [generateCanvas(cardCount), (round) => `new ${cardCount} ${round}.canvas`];
    const creations = clients.map(
      (client) => (round) => client.call("create_canvas", { filename: getFilename(round), ...canvas }),
    );
    const createInPeer = (round) =>
      peer.call("write_canvas", { path: getFilename(round), canvas, expected_hash: "blind" });
    const [times, peerTime] = await compare(60, creations, peer && createInPeer);
    printResult(`Create ${formatCount(cardCount)} cards`, times, "1/2 of turbovault", peerTime, 1 / 2);
  }
}

async function measureSearches(boxes) {
  const root = fs.mkdtempSync(path.join(boxes[0].directory, "search"));
  for (let seed = 0; seed < 500; seed++)
    fs.writeFileSync(path.join(root, `${seed}.canvas`), generateCanvasText(50, seed));
  const clients = await mapSequentially(boxes, async (box) => {
    const client = await connectStdio(box, { args: ["--root", root] });
    await client.call("search_canvases", { query: "build the index" });
    return client;
  });
  for (const [description, query] of [
    ["a rare phrase", "Budget 17"],
    ["a word in a third of the cards", "Launch"],
  ]) {
    const searches = clients.map((client) => () => client.call("search_canvases", { query }));
    const runRipgrep = () => spawnSync(ripgrep, ["-i", query, root], { maxBuffer: 1 << 30 });
    const [times, ripgrepTime] = await compare(60, searches, ripgrep && runRipgrep);
    printResult(`Search 500 canvases of 50 for ${description}`, times, "1/5 of `rg -i`", ripgrepTime, 1 / 5);
  }
}

await withBuilds(async (boxes) => {
  const [box] = boxes;
  fs.mkdirSync(path.join(getPeerVault(box), ".obsidian"), { recursive: true });
  printHeader("Median (ms)", ...BUILD_NAMES, "Reference", "Target", "Target value", "Result");
  await measureLaunches(boxes);
  for (const vault of [getPeerVault(box), ...boxes.map(({ vault }) => vault)]) {
    for (const count of [25, 1000]) fs.writeFileSync(path.join(vault, `${count}.canvas`), generateCanvasText(count));
  }
  const [clients, peer] = [await mapSequentially(boxes, (box) => connectStdio(box)), await connectPeer(box)];
  await measureReads(clients, peer);
  await measureEdits(box, clients, peer);
  await measureFootprint(boxes, clients, peer);
  await measureCreations(clients, peer);
  await measureSearches(boxes);
});

// A soak test with many clients, tabs and daemon kills: `node tests/soak.js [SECONDS]`, on Linux, after `cargo build`.
//
// The first half kills the daemon repeatedly. The second keeps one daemon while clients and tabs connect and
// disconnect, and samples it between rounds. The test fails if an acknowledged write is lost or duplicated, or if
// memory or the descriptor count grows.

import assert from "node:assert/strict";
import { EditorTab, createEditorLink, redeemPairingCode } from "./support/editor-tab.js";
import { LineClient } from "./support/lines.js";
import { listDescriptors, getMemoryUsage } from "./support/processes.js";
import { createRandom } from "./support/random.js";
import { waitUntil, createSandbox } from "./support/sandbox.js";

const [PERSISTENT_CLIENT_COUNT, TRANSIENT_CLIENT_COUNT, TAB_COUNT, CANVAS_COUNT, CARD_COUNT] = [16, 8, 4, 8, 50];
const seconds = Number(process.argv[2] ?? 120);
const random = createRandom(8);
const box = await createSandbox(null);
const createCardWithoutId = (text) => ({ type: "text", text, x: 0, y: 0, width: 200, height: 60 });
const pickCanvas = () => `board ${random.below(CANVAS_COUNT)}.canvas`;
const totals = { calls: 0, kills: 0, connections: 0, tabs: 0 };

/** Adds a card without an id, checks that it exists exactly once, and removes it, so the workspace size is constant. */
async function addAndRemoveCard(client) {
  const [filename, text] = [pickCanvas(), `mark ${totals.calls}.`];
  totals.calls += 4;
  await client.call("edit_canvas", { filename, add_nodes: [createCardWithoutId(text)], include_canvas: false });
  const { matches } = await client.call("search_canvases", { query: text });
  assert.deepEqual(
    matches.map((match) => match.filename),
    [filename],
    text,
  );
  await client.call("edit_canvas", { filename, remove_node_ids: [matches[0].id], include_canvas: false });
  assert.ok((await client.call("read_canvas", { filename })).nodes.every((node) => node.text !== text));
}

/** Connects, edits, and then either disconnects cleanly or is killed with a call in flight. */
async function runTransientClient() {
  const client = await LineClient.initialized(box);
  await client.request("resources/subscribe", { uri: `canvas://file/${encodeURIComponent(pickCanvas())}` });
  await addAndRemoveCard(client);
  client.send("tools/call", { name: "read_canvas", arguments: { filename: pickCanvas() } });
  if (random.below(2)) client.child.kill("SIGKILL");
  await client.end();
  totals.connections++;
}

async function runTab(token, id) {
  const tab = await EditorTab.connect(box, { token, id });
  const filename = pickCanvas();
  assert.equal((await tab.sendRequest({ type: "open", filename })).type, "reply");
  const update_nodes = [{ id: "card 0", x: random.below(1000) }];
  assert.equal((await tab.call("edit_canvas", { filename, update_nodes })).type, "reply");
  tab.ws.terminate();
  totals.tabs++;
}

const generateArray = (count, task) => Array.from({ length: count }, (_, index) => task(index));
const computeMean = (samples, key) => samples.reduce((sum, sample) => sum + sample[key], 0) / samples.length;

try {
  const nodes = generateArray(CARD_COUNT, (index) => ({
    id: `card ${index}`,
    ...createCardWithoutId(`text ${index}`),
    y: index * 100,
  }));
  generateArray(CANVAS_COUNT, (index) => box.write(`board ${index}.canvas`, { nodes, edges: [] }));
  const persistentClients = await Promise.all(
    generateArray(PERSISTENT_CLIENT_COUNT, () => LineClient.initialized(box)),
  );
  const { token } = await redeemPairingCode(box, await createEditorLink(box, [box.vault]));
  const startRound = () => [
    ...persistentClients.map(addAndRemoveCard),
    ...generateArray(TRANSIENT_CLIENT_COUNT, runTransientClient),
  ];

  for (const deadline = Date.now() + seconds * 500; Date.now() < deadline; totals.kills++) {
    await Promise.all([...startRound(), box.killDaemon(random.pick(["SIGKILL", "SIGKILL", "SIGTERM"]))]);
    await addAndRemoveCard(persistentClients[0]);
  }

  const samples = [];
  const { pid } = await box.getStatus();
  for (const deadline = Date.now() + seconds * 500; Date.now() < deadline || samples.length < 8;) {
    await Promise.all([...startRound(), ...generateArray(TAB_COUNT, (index) => runTab(token, `tab-${index}`))]);
    await waitUntil(async () => (await box.getStatus()).clients.length === PERSISTENT_CLIENT_COUNT);
    const shim = persistentClients[0].child.pid;
    samples.push({
      "daemon MB": getMemoryUsage(pid).anonymous,
      "daemon descriptors": listDescriptors(pid).length,
      "shim MB": getMemoryUsage(shim).anonymous,
      "shim descriptors": listDescriptors(shim).length,
    });
  }

  const getQuarter = (index) => samples.slice((index * samples.length) / 4, ((index + 1) * samples.length) / 4);
  const keys = Object.keys(samples[0]);
  console.log(
    Object.entries(totals)
      .map(([name, count]) => `${count} ${name}`)
      .join(", "),
  );
  console.log("\n| Mean per quarter | 1 | 2 | 3 | 4 |\n|---|---|---|---|---|");
  for (const key of keys)
    console.log(
      `| ${key} | ${generateArray(4, (index) => computeMean(getQuarter(index), key).toFixed(1)).join(" | ")} |`,
    );
  // The first quarter is warm-up.
  for (const key of keys)
    assert.ok(computeMean(getQuarter(3), key) <= computeMean(getQuarter(1), key) * 1.15 + 1, `${key} grew`);
  generateArray(CANVAS_COUNT, (index) => assert.equal(box.readJson(`board ${index}.canvas`).nodes.length, CARD_COUNT));
} finally {
  await box.close();
}

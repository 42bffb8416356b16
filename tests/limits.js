// The documented size limits from both sides, under a cap on memory and time: `node tests/limits.js`, on Linux, after
// `cargo build --release`. The limits on connections and messages are small enough for `tests/run`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { createCard, serializeCanvas } from "./support/canvases.js";
import { LineClient } from "./support/lines.js";
import { getMemoryUsage } from "./support/processes.js";
import { createSandbox } from "./support/sandbox.js";

const MIB = 2 ** 20;
const [MEMORY_LIMIT, TIMEOUT_MS] = [3072 * MIB, 120_000];
const generateArray = (count, createItem) => Array.from({ length: count }, (_, index) => createItem(index));
const createGridCard = (id, index) =>
  createCard(id, { text: "a", x: (index % 1000) * 300, y: Math.floor(index / 1000) * 100 });

/** `attempt` must succeed at `maximum` and fail with `expectedError` at `maximum + 1`, without a daemon restart. */
function testLimit(name, maximum, expectedError, attempt) {
  test(`${name}: ${maximum.toLocaleString("en")}`, { timeout: TIMEOUT_MS }, async (t) => {
    const box = await createSandbox(t, { profile: "release" });
    const { pid } = await box.serve();
    execFileSync("prlimit", [`--pid=${pid}`, `--data=${MEMORY_LIMIT}`]);
    const client = await LineClient.initialized(box);
    await attempt(maximum, client, box);
    await assert.rejects(attempt(maximum + 1, client, box), new RegExp(expectedError));
    assert.equal((await box.getStatus()).pid, pid);
    t.diagnostic(`peak memory: ${getMemoryUsage(pid).peak.toFixed(0)} MB`);
  });
}

/** Returns an attempt that writes `generateText(size)` to a file, then reads and edits it. */
const createOpenAttempt = (generateText) => async (size, client, box) => {
  box.write(`${size}.canvas`, generateText(size));
  await client.call("read_canvas", { filename: String(size), ids: ["a"] });
  await client.call("edit_canvas", { filename: String(size), update_nodes: [{ id: "a", x: 1 }] });
};
const createCreateAttempt = (createRequest) => (size, client) =>
  client.call("create_canvas", { filename: String(size), date_prefix: false, ...createRequest(size) });

function generateTextOfSize(bytes) {
  const generateText = (padding) =>
    serializeCanvas({
      nodes: [createCard("a"), createCard("b", { y: 900, text: "word ".repeat(bytes / 5).slice(0, padding) })],
    });
  return generateText(bytes - generateText(0).length);
}
const generateTextWithElements = (count) =>
  serializeCanvas({ nodes: generateArray(count, (index) => createGridCard(index ? `n${index}` : "a", index)) });
const generateTextWithDepth = (levels) =>
  `{"nodes":[${JSON.stringify(createCard("a"))}],"deep":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;

testLimit("A file's bytes", 128 * MIB, "TOO_LARGE", createOpenAttempt(generateTextOfSize));
testLimit("A file's nodes and edges", 1e6, "TOO_LARGE", createOpenAttempt(generateTextWithElements));
testLimit("A file's nesting", 64, "UNREADABLE", createOpenAttempt(generateTextWithDepth));

testLimit("Nodes after an edit", 1e6, "TOO_LARGE", async (count, client, box) => {
  if (count === 1e6) box.write("full.canvas", generateTextWithElements(count - 1));
  await client.call("edit_canvas", { filename: "full", add_nodes: [createCard(`new ${count}`, { y: -count })] });
});

const generateFilename = (bytes) => `${"n".repeat(bytes - ".canvas".length)}.canvas`;
testLimit(
  "Bytes in one path component",
  255,
  "INVALID_PARAMS",
  createCreateAttempt((bytes) => ({ filename: generateFilename(bytes), nodes: [] })),
);
testLimit(
  "Bytes in a name",
  1024,
  "INVALID_PARAMS",
  createCreateAttempt((bytes) => ({ filename: "folder/".repeat(130) + generateFilename(bytes - 910), nodes: [] })),
);
testLimit(
  "A new coordinate",
  1e9,
  "INVALID_PARAMS",
  createCreateAttempt((x) => ({ nodes: [createCard("a", { x })] })),
);

const generateNestedGroups = (depth) =>
  generateArray(depth, (index) => ({ id: `g${index}`, type: "group", parent: index ? `g${index - 1}` : undefined }));
const createMember = (parent) => ({ type: "text", text: "a", parent });
testLimit(
  "Nested groups in a layout",
  100,
  "TOO_LARGE",
  createCreateAttempt((depth) => ({ nodes: [...generateNestedGroups(depth), createMember(`g${depth - 1}`)] })),
);

const createMermaidRequest = (source) => ({ source, source_format: "mermaid" });
const createFlowchartRequest = (lines) => createMermaidRequest(`flowchart LR\n${lines.join("\n")}\n`);
testLimit(
  "A source's bytes",
  2 * MIB,
  "TOO_LARGE",
  createCreateAttempt((bytes) => createMermaidRequest("flowchart LR\na --> b\n%% ".padEnd(bytes, "x"))),
);
testLimit(
  "A source's nodes",
  10_000,
  "TOO_LARGE",
  createCreateAttempt((count) => createFlowchartRequest(generateArray(count, (index) => `n${index}`))),
);
testLimit(
  "A source's edges",
  10_000,
  "TOO_LARGE",
  createCreateAttempt((count) =>
    createFlowchartRequest(generateArray(count, (index) => `n${index % 997} --> n${(index * index) % 1009}`)),
  ),
);
testLimit(
  "Nested subgraphs",
  64,
  "TOO_LARGE",
  createCreateAttempt((depth) =>
    createFlowchartRequest([
      ...generateArray(depth, (index) => `subgraph g${index}`),
      "a",
      ...generateArray(depth, () => "end"),
    ]),
  ),
);

testLimit("A coordinate in an image", 1e15, "TOO_LARGE", async (coordinate, client, box) => {
  box.write("far.canvas", { nodes: [createCard("a"), createCard("b", { x: -coordinate })] });
  await client.call("render_canvas", { filename: "far" });
});

testLimit("Matches on one page", 5000, "paged at 5000", async (count, client, box) => {
  box.write("many.canvas", generateTextWithElements(6000));
  const { matches, next_offset } = await client.call("search_canvases", { query: "n", limit: count });
  assert.equal(matches.length, count, `paged at ${next_offset}`);
});

testLimit("Subscriptions", 4096, "refused", async (count, client) => {
  const replies = await Promise.all(
    generateArray(count, (index) => client.request("resources/subscribe", { uri: `canvas://file/${index}.canvas` })),
  );
  assert.ok(!replies.some(({ error }) => error), "refused");
});

// Snapshots of the public interface: the tool list, each command's help, and sample replies and errors.
// After an intended change, run this file with CANVASD_UPDATE=1 and review the difference in tests/snapshots.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createCard, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createSandbox, REPOSITORY_ROOT } from "../support/sandbox.js";

const APP_CAPABILITIES = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };

function assertSnapshot(name, lines) {
  const file = path.join(REPOSITORY_ROOT, "tests/snapshots", name);
  const actual = `${lines.join("\n")}\n`;
  if (process.env.CANVASD_UPDATE) fs.writeFileSync(file, actual);
  assert.equal(actual, fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n"));
}

/** Replaces the values that differ between runs. */
function redact(box, text) {
  return text
    .replaceAll(box.directory, "<sandbox>")
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g, "<time>")
    .replace(/\b[0-9a-f]{16}\b/g, "<id>");
}

test("tools/list matches its snapshot", async (t) => {
  const client = await connectClient(await createSandbox(t), { capabilities: APP_CAPABILITIES });
  const lines = (await client.listTools()).tools.flatMap(({ name, description, inputSchema, ...metadata }) => {
    const { properties, ...constraints } = inputSchema;
    const parameters = Object.entries(properties).map(([key, schema]) => `  ${key}: ${JSON.stringify(schema)}`);
    return [name, `  ${description}`, `  ${JSON.stringify({ ...constraints, ...metadata })}`, ...parameters, ""];
  });
  assertSnapshot("tools.txt", lines);
});

test("the help of each command matches its snapshot", async (t) => {
  const box = await createSandbox(t);
  const overview = (await box.run(["--help"])).stdout;
  const commands = [
    ...overview
      .split("Commands:")[1]
      .split("\n\n")[0]
      .matchAll(/^ {2}([\w-]+)/gm),
  ];
  const lines = [overview];
  for (const [, command] of commands.filter(([, name]) => name !== "help")) {
    const { stdout } = await box.run([command, "--help"]);
    // The settings are the same for every command, and the overview has them.
    lines.push(`$ canvasd ${command} --help`, stdout.replace(/^Settings:\n(?:(?: .*)?\n)*/m, ""));
  }
  assertSnapshot("help.txt", lines);
});

const nodes = [createCard("a", { x: 0, y: 0 }), createCard("b", { x: 400, y: 0 })];
const edges = [{ id: "e", fromNode: "a", fromSide: "right", toNode: "b", toSide: "left" }];
const SAMPLE_CALLS = [
  ["create_canvas", { filename: "plan", date_prefix: false, nodes, edges }],
  ["edit_canvas", { filename: "plan", update_nodes: [{ id: "a", color: "1" }], include_canvas: false }],
  ["edit_canvas", { filename: "plan", add_nodes: [{ ...createCard("c", { x: 0, y: 400 }), id: undefined }] }],
  ["undo", { filename: "plan" }],
  ["redo", { filename: "plan" }],
  ["read_canvas", { filename: "plan", limit: 1 }],
  ["read_canvas", { filename: "plan", view: "outline", ids: ["a", "b", "missing"] }],
  ["layout_canvas", { filename: "plan", algorithm: "align_top", ids: ["a", "b"], include_canvas: false }],
  ["validate_canvas", { filename: "plan" }],
  ["validate_canvas", { filename: "broken" }],
  ["validate_canvas", { canvas: { nodes: [createCard("a", { color: "9" })] } }],
  ["list_canvases", { details: true }],
  ["search_canvases", { query: "card b", filename: "plan" }],
  ["export_canvas", { filename: "plan", format: "markdown" }],
  ["export_canvas", { filename: "plan", format: "mermaid", save_as: "flow" }],
  ["canvas_history", { filename: "plan", since: 1, limit: 2 }],
  ["view_canvas", { filename: "plan", revision: 1 }],
  ["move_canvas", { filename: "plan", to: "plans/q1" }],
  ["delete_canvas", { filename: "plans/q1" }],
  ["undo", { filename: "plans/q1" }],
  ["list_sessions", {}],
  ["read_canvas", {}],
  ["read_canvas", { filename: "plans/q1", limit: 0 }],
  ["read_canvas", { filename: "plans/q1", view: "tree" }],
  ["read_canvas", { filename: "plans/q1", unknown: 1 }],
  ["read_canvas", { filename: "plans/q1", around: "missing" }],
  ["read_canvas", { filename: "plans/q1", revision: 99 }],
  ["read_canvas", { filename: "plans/q2" }],
  ["read_canvas", { filename: "plan" }],
  ["read_canvas", { filename: "../plan" }],
  ["read_canvas", { filename: "broken" }],
  ["create_canvas", { filename: "plans/q1", date_prefix: false, nodes }],
  ["edit_canvas", { filename: "plans/q1", add_nodes: [{ text: "No type" }] }],
  ["edit_canvas", { filename: "plans/q1", remove_node_ids: ["missing"] }],
  ["edit_canvas", { filename: "plans/q1", remove_node_ids: ["a"], expected_revision: 1 }],
  ["export_canvas", { filename: "plans/q1", format: "markdown", save_as: "note" }],
  ["move_canvas", { filename: "plans/q1", to: "broken" }],
  ["undo", { filename: "plans/q1", revision: 1 }],
  ["get_state", { browser_session_id: "missing" }],
];

function writeSampleFiles(box) {
  box.write("broken.canvas", '{"nodes":[');
  box.write("note.md", "A note");
}

test("sample replies and errors match their snapshot", async (t) => {
  const box = await createSandbox(t);
  writeSampleFiles(box);
  const client = await connectClient(box);
  const lines = [];
  for (const [name, args] of SAMPLE_CALLS) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
    const json = JSON.stringify(structuredContent);
    lines.push(`${name} ${JSON.stringify(args)}`, `  ${isError ? "error" : "result"}: ${json}`);
    if (content[0].text !== json) lines.push(`  text: ${JSON.stringify(content[0].text)}`);
  }
  assertSnapshot("replies.txt", [redact(box, lines.join("\n"))]);
});

const SAMPLE_COMMANDS = [
  "validate plan.canvas",
  "validate .",
  "search b",
  "search absent",
  "export plan.canvas --format markdown",
  "export plan.canvas --format mermaid -o flow.mmd --overwrite",
  "layout other.canvas --algorithm align_top",
  "history other.canvas --since 1",
  "undo other.canvas",
  "diff plan.canvas other.canvas",
  "validate missing.canvas",
];

test("the output and exit code of sample commands match their snapshot", async (t) => {
  const lines = [];
  for (const flags of [[], ["--json"]]) {
    const box = await createSandbox(t);
    writeSampleFiles(box);
    box.write("plan.canvas", serializeCanvas({ nodes, edges }));
    box.write("other.canvas", serializeCanvas({ nodes: [nodes[0], { ...nodes[1], y: 20 }] }));
    for (const command of SAMPLE_COMMANDS) {
      const args = [...command.split(" "), ...flags];
      const { code, stdout, stderr } = await box.run(args, { cwd: box.vault });
      const output = flags.length > 0 ? `${JSON.stringify(JSON.parse(stdout))}\n` : stdout;
      lines.push(redact(box, `$ canvasd ${args.join(" ")}\n${output}${stderr}exit ${code}\n`));
    }
  }
  assertSnapshot("commands.txt", lines);
});

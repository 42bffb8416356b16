// What an MCP client receives: reply sizes, the tools and prompts that it is offered, and cursors.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { createCard, createGrid, serializeCanvas } from "../support/canvases.js";
import { PROTOCOL_VERSIONS, connectClient } from "../support/clients.js";
import { LineClient } from "../support/lines.js";
import { createSandbox } from "../support/sandbox.js";

const MAX_REPLY_BYTES = 32_000;
const APP_CAPABILITIES = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };

const box = await createSandbox(null);
after(() => box.close());
const client = await connectClient(box);

async function callWithinLimit(name, args) {
  const { content, structuredContent } = await client.callTool({ name, arguments: args });
  for (const form of [content.at(-1).text, JSON.stringify(structuredContent ?? {})]) {
    assert.ok(Buffer.byteLength(form) < MAX_REPLY_BYTES, `${name} returned ${Buffer.byteLength(form)} bytes`);
  }
  return structuredContent;
}

/** Follows `next_offset`, and returns the values under `key` of all pages. */
async function collectPages(name, args, key) {
  const values = [];
  for (let offset = 0; offset != null;) {
    const page = await callWithinLimit(name, { ...args, offset });
    values.push(page[key]);
    offset = page.next_offset;
  }
  assert.ok(values.length > 1, `${name} had one page`);
  return values.flat();
}

test("every default reply is under 32 KB, and its pages have no gaps", async () => {
  const canvas = createGrid(400, (index) => `卡片 "${index}"\n${"long text ".repeat(20)}`);
  canvas.nodes.forEach((node) => (node.color = "invalid"));
  box.write("large.canvas", serializeCanvas(canvas));
  for (let index = 0; index < 300; index++) box.write(`many/${"n".repeat(100)}${index}.canvas`, "{}");
  const large = { filename: "large" };

  assert.deepEqual(await collectPages("read_canvas", large, "nodes"), canvas.nodes);
  const outline = await collectPages("read_canvas", { ...large, view: "outline" }, "outline");
  assert.equal(outline.join("\n").split("\n").length, canvas.nodes.length + canvas.edges.length);
  assert.equal((await collectPages("search_canvases", { query: "long text" }, "matches")).length, 400);
  assert.equal((await collectPages("list_canvases", { folder: "many", details: true }, "details")).length, 300);
  assert.equal((await collectPages("validate_canvas", large, "problems")).length, 400);
  const changes = await collectPages("canvas_history", { ...large, since: 0 }, "changes");
  assert.equal(changes.length, canvas.nodes.length + canvas.edges.length);
  const markdown = await collectPages("export_canvas", { ...large, format: "markdown" }, "content");
  assert.equal(markdown.join(""), (await box.run(["export", "large", "--format", "markdown"])).stdout);
  for (const format of ["html", "svg"]) {
    assert.ok(fs.statSync((await callWithinLimit("export_canvas", { ...large, format })).path).size > MAX_REPLY_BYTES);
  }
});

test("the reply to a large write, or to one with many problems, is under 32 KB", async () => {
  const nodes = createGrid(3000, () => "").nodes.map((node) => ({ ...node, id: undefined }));
  const created = await callWithinLimit("create_canvas", { filename: "ids", nodes });
  assert.match(created.notice, /first \d+ of 3000 generated ids/);
  const invalid = nodes.map((node, index) => ({ ...node, id: `${"卡".repeat(200)}${index}`, color: "色".repeat(200) }));
  assert.equal(
    (await callWithinLimit("create_canvas", { filename: "bad", nodes: invalid })).error.code,
    "INVALID_PARAMS",
  );
});

for (const protocolVersion of PROTOCOL_VERSIONS) {
  test(`${protocolVersion}: only a host with MCP Apps gets the viewer's tools and a canvas over 2 KB`, async () => {
    const outcomes = [];
    box.write("medium.canvas", serializeCanvas(createGrid(40)));
    for (const capabilities of [{}, APP_CAPABILITIES]) {
      const host = await connectClient(box, { protocolVersion, capabilities });
      const appTools = (await host.listTools()).tools.filter(({ _meta }) => _meta?.ui.visibility);
      const { canvas } = await host.call("edit_canvas", { filename: "medium" });
      const forced = await host.call("edit_canvas", { filename: "medium", include_canvas: true });
      outcomes.push([appTools.map(({ name }) => name), canvas?.nodes.length, forced.canvas.nodes.length]);
    }
    assert.deepEqual(outcomes, [
      [[], undefined, 40],
      [["view_canvas", "save_viewer_edit"], 40, 40],
    ]);
  });
}

test("the viewer receives a large image in pages under 1 MB", async () => {
  const image = Buffer.alloc(1 << 20, "image");
  box.write("photo.png", image);
  box.write("photo.canvas", { nodes: [createCard("a", { type: "file", file: "photo.png" })] });
  const viewer = await connectClient(box, { args: ["--share-files"], capabilities: APP_CAPABILITIES });
  let content = "";
  for (let offset = 0; offset !== null;) {
    const page = await viewer.call("view_canvas", { filename: "photo", file: "photo.png", offset });
    assert.ok(JSON.stringify(page).length < 1_000_000);
    [content, offset] = [content + page.content, page.next_offset];
  }
  assert.ok(content === `data:image/png;base64,${image.toString("base64")}`);
});

test("each prompt contains its argument, and names only tools that exist", async () => {
  const toolNames = (await client.listTools()).tools.map(({ name }) => name);
  const { prompts } = await client.listPrompts();
  assert.equal(prompts.length, 4);
  for (const { name, arguments: parameters } of prompts) {
    const { messages } = await client.getPrompt({ name, arguments: { [parameters[0].name]: "My {} subject" } });
    assert.match(messages[0].content.text, /: My \{\} subject\n/);
    for (const [tool] of messages[0].content.text.matchAll(/\b(\w+_canvas|canvas_\w+)\b/g))
      assert.ok(toolNames.includes(tool), tool);
    await assert.rejects(client.getPrompt({ name }), /is required/);
  }
  const reader = await connectClient(box, { args: ["--read-only"] });
  assert.deepEqual(
    (await reader.listPrompts()).prompts.map(({ name }) => name),
    ["explain_changes"],
  );
});

test("a cursor that the server did not issue is rejected", async () => {
  const lineClient = await LineClient.initialized(box);
  for (const method of ["tools/list", "prompts/list", "resources/list", "resources/templates/list"]) {
    assert.equal((await lineClient.request(method, { cursor: "invented" })).error.code, -32602, method);
  }
});

test("an export that may replace a file is annotated as destructive, and no error suggests replacing a note", async () => {
  const { annotations } = (await client.listTools()).tools.find(({ name }) => name === "export_canvas");
  assert.deepEqual([annotations.readOnlyHint, annotations.destructiveHint], [false, true]);
  box.write("diary.canvas", "{}");
  box.write("diary.md", "My diary");
  const error = await client.callExpectingError("export_canvas", {
    filename: "diary",
    format: "markdown",
    save_as: "diary",
  });
  const { stderr } = await box.run(["export", "diary", "-o", box.resolvePath("diary.md")]);
  for (const message of [error.message, stderr])
    assert.match(message, /diary.md already exists\. Choose another (?!.*overwrite)/);
});

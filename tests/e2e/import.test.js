// Importing Mermaid and Markdown through create_canvas and `canvasd import`, and exporting them again.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createCard } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createSandbox, REPOSITORY_ROOT } from "../support/sandbox.js";

const GALLERY_DIRECTORY = path.join(REPOSITORY_ROOT, "docs/gallery");

/** Returns a sandbox, its client, and a function that imports a source and returns the response and the canvas. */
async function createImporter(t) {
  const box = await createSandbox(t);
  const client = await connectClient(box);
  async function importSource(source, args) {
    const request = { filename: "plan", date_prefix: false, overwrite: true, source, ...args };
    return { response: await client.call("create_canvas", request), ...box.readJson("plan.canvas") };
  }
  return { box, client, importSource };
}

test("every gallery source imports without a format, a warning or a notice", async (t) => {
  const { importSource } = await createImporter(t);
  const names = fs.readdirSync(GALLERY_DIRECTORY).filter((name) => /\.(mmd|md)$/.test(name));
  assert.equal(names.length, 11);
  for (const name of names) {
    const { response, nodes } = await importSource(fs.readFileSync(path.join(GALLERY_DIRECTORY, name), "utf8"));
    assert.deepEqual([response.warning, response.notice], [undefined, undefined], name);
    assert.ok(nodes.length >= 3 && nodes.some((node) => node.color), name);
  }
});

test("imported labels keep characters that look like markup", async (t) => {
  const { importSource } = await createImporter(t);
  const labels = ["a==b and c==d", "50%% of 20%% x", "2**3**4", "Map<S, V>", "Option<B>", "Set direction LR here"];
  const links = labels.map((label, index) => `a${index} -->|"${label}"| b`);
  const { edges } = await importSource(`flowchart LR\n${links.join("\n")}`, { source_format: "mermaid" });
  assert.deepEqual(
    edges.map((edge) => edge.label),
    labels,
  );
});

test("a Markdown import keeps front matter, sections between rules and link definitions", async (t) => {
  const { importSource } = await createImporter(t);
  for (const [source, expected] of [
    ["---\n# First\ntext\n\n---\n# Second", "# First\n\ntext"],
    ["# H\n\n[unused]: https://example.com/x", "https://example.com/x"],
    ['# H\n[a]\n\n[a]: https://example.com "The title"', "The title"],
    ["---\ntags: [garden]\n---\n# H", "tags: [garden]"],
  ]) {
    const { nodes } = await importSource(source, { source_format: "markdown" });
    assert.ok(
      nodes.some((node) => node.text.includes(expected)),
      expected,
    );
  }
});

test("text exports isolate each card, keep long text and report what they leave out", async (t) => {
  const { box, client } = await createImporter(t);
  const texts = ["Title\n<!-- todo", "Set direction LR here", `${"word ".repeat(13_000)}END`];
  box.write("plan.canvas", {
    nodes: texts.map((text, index) => createCard(`c${index}`, { text, y: index * 200 })),
    edges: [{ id: "lost", fromNode: "c0", toNode: "missing" }],
  });
  const markdown = await box.run(["export", "vault/plan.canvas", "--format", "markdown"]);
  assert.doesNotMatch(markdown.stdout, /^<!--/m);
  assert.match(markdown.stderr, /edges to nodes that do not exist \(lost\)/);
  const { warning } = await client.call("export_canvas", { filename: "plan", format: "mermaid", save_as: "plan" });
  assert.match(warning, /maxTextSize/);
  assert.match(box.read("plan.mmd"), /word END/);
  assert.doesNotMatch(box.read("plan.mmd"), /direction LR/);
});

test("the response and the command list what was repaired and dropped", async (t) => {
  const { box, importSource } = await createImporter(t);
  const source = "flowchart LR\n  a[Kettle (electric)] ==> b{{Cup}}";
  const expected = /Imported as meant.*line 2.*Dropped shapes.*\(b\).*Dropped line thickness \(a->b\)/;
  assert.match((await importSource(source)).response.notice, expected);
  assert.match((await box.run(["import", "-", "-o", "vault/piped"], { input: source })).stdout, expected);

  const { response, nodes } = await importSource('pie\n  "Dogs": 3');
  assert.match(response.notice, /"pie" diagram is not converted/);
  assert.equal(nodes[0].text, '```mermaid\npie\n  "Dogs": 3\n```');
});

test("an error gives its position or names the other language, and writes nothing", async (t) => {
  const { box, client } = await createImporter(t);
  const getError = (source) => client.callExpectingError("create_canvas", { filename: "bad", source });
  const { code, details } = await getError("sequenceDiagram\n  A->>B: hi\n  A->>: no");
  assert.deepEqual([code, details.line], ["INVALID_PARAMS", 3]);
  assert.match((await getError("digraph G { a -> b }")).message, /Graphviz/);
  assert.equal((await getError(`sequenceDiagram\n${"A->>B: x\n".repeat(6000)}`)).code, "TOO_LARGE");
  assert.deepEqual(fs.readdirSync(box.vault), []);
});

test("palette and max_depth apply in the tool and in the command", async (t) => {
  const { box, client, importSource } = await createImporter(t);
  const outline = "## Dig\n- North bed\n\n## Sow\n- Beans\n";
  const expected = [
    ["# plan", undefined],
    ["## Dig\n\n- North bed", undefined],
    ["## Sow\n\n- Beans", undefined],
  ];
  const listCards = (nodes) => nodes.map((node) => [node.text, node.color]);
  assert.deepEqual(listCards((await importSource(outline, { max_depth: 1, palette: "none" })).nodes), expected);
  box.write("notes/plan.md", outline);
  await box.runJson(["import", "vault/notes/plan.md", "--max-depth", "1", "--palette", "none"]);
  assert.deepEqual(listCards(box.readJson("notes/plan.canvas").nodes), expected);

  const nodes = [
    { id: "group", type: "group", label: "Beds" },
    { id: "member", type: "text", text: "North", parent: "group" },
    { id: "red", type: "text", text: "Weeds", color: "1" },
  ];
  await client.call("create_canvas", { filename: "beds", date_prefix: false, nodes, palette: "auto", title: "Plot" });
  const colored = box.readJson("beds.canvas").nodes.filter((node) => node.color);
  const colors = Object.fromEntries(colored.map((node) => [node.id, node.color]));
  assert.deepEqual(colors, { group: "6", member: "6", red: "1" });
});

test("validation of concentric groups does not compare every pair", async (t) => {
  const box = await createSandbox(t);
  const createGroup = (_, index) => {
    const size = index + 1;
    return { id: `g${size}`, type: "group", x: -size, y: -size, width: 2 * size, height: 2 * size };
  };
  // Comparing every pair would take 900 million steps.
  box.write("nested.canvas", { nodes: Array.from({ length: 30_000 }, createGroup) });
  assert.equal((await box.runJson(["validate", "vault/nested.canvas"])).valid, true);
});

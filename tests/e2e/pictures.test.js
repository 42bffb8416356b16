// render_canvas, export_canvas, and the export and import commands.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import zlib from "node:zlib";
import { createCard } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { isLinux } from "../support/processes.js";
import { createSandbox } from "../support/sandbox.js";

const PLAN = {
  nodes: [createCard("b", { x: 400, text: "Ship <it>" }), createCard("a", { text: "# Build", color: "4" })],
  edges: [{ id: "e", fromNode: "a", toNode: "b", label: "then" }],
};
const FLOWCHART = "flowchart LR\n  subgraph g [Team]\n    a[Build] -->|then| b{Ready?}\n  end\n  b --> c[(Ship)]\n";

const readPngSize = (png) => [png.readUInt32BE(16), png.readUInt32BE(20)];

/** Returns an incompressible PNG of random pixels. */
function createNoisePng(side) {
  const createChunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    const framed = Buffer.alloc(body.length + 8);
    framed.writeUInt32BE(data.length);
    body.copy(framed, 4);
    framed.writeUInt32BE(zlib.crc32(body), body.length + 4);
    return framed;
  };
  const header = Buffer.from([0, 0, side >> 8, side & 255, 0, 0, side >> 8, side & 255, 8, 2, 0, 0, 0]);
  const rows = Array.from({ length: side }, () => Buffer.concat([Buffer.of(0), randomBytes(side * 3)]));
  const chunks = [
    createChunk("IHDR", header),
    createChunk("IDAT", zlib.deflateSync(Buffer.concat(rows))),
    createChunk("IEND", Buffer.of()),
  ];
  return Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks]);
}

async function renderCanvas(client, args) {
  const result = await client.callTool({ name: "render_canvas", arguments: args });
  assert.deepEqual(
    result.content.map(({ type }) => type),
    ["image", "text"],
    result.content[0].text,
  );
  return { result, png: Buffer.from(result.content[0].data, "base64"), text: result.content[1].text };
}

test("render_canvas returns a PNG and the layout warnings", async (t) => {
  const box = await createSandbox(t);
  box.write("plan.canvas", PLAN);
  box.write("overlapping.canvas", {
    nodes: [
      createCard("a", { text: "word ".repeat(80) }),
      createCard("b", { x: 100, text: "" }),
      createCard("far", { x: 9000, text: "" }),
    ],
  });
  const client = await connectClient(box, { args: ["--read-only"] });

  const plan = await renderCanvas(client, { filename: "plan" });
  assert.deepEqual(readPngSize(plan.png), [1460, 280]);
  assert.equal(plan.result.structuredContent, undefined);
  assert.match(plan.text, /No layout problems/);
  assert.notDeepEqual((await renderCanvas(client, { filename: "plan", theme: "dark" })).png, plan.png);
  assert.equal(readPngSize((await renderCanvas(client, { filename: "plan", max_size: 300 })).png)[0], 300);

  const overlapping = await renderCanvas(client, { filename: "overlapping", max_size: 9000 });
  assert.equal(readPngSize(overlapping.png)[0], 2000);
  assert.match(overlapping.text, /Give ids to zoom in[^]*overlap/i);
  assert.match(
    (await renderCanvas(client, { filename: "overlapping", ids: ["far"] })).text,
    /660 x 280[^]*No layout problems/,
  );
  assert.equal(
    (await client.callExpectingError("render_canvas", { filename: "plan", ids: ["nope"] })).code,
    "NOT_FOUND",
  );

  assert.equal(
    (await client.callExpectingError("export_canvas", { filename: "plan", format: "png" })).code,
    "READ_ONLY",
  );
  assert.equal(
    (await client.callExpectingError("export_canvas", { filename: "plan", format: "svg", save_as: "a" })).code,
    "READ_ONLY",
  );
  assert.deepEqual(fs.readdirSync(box.vault).sort(), ["overlapping.canvas", "plan.canvas"]);
});

test("an incompressible image keeps the reply under 1 MB", async (t) => {
  const box = await createSandbox(t);
  box.write("noise.png", createNoisePng(700));
  box.write("a.canvas", { nodes: [createCard("a", { type: "file", file: "noise.png", width: 350, height: 350 })] });
  const { result } = await renderCanvas(await connectClient(box, { args: ["--share-files"] }), { filename: "a" });
  const { length } = JSON.stringify(result);
  assert.ok(length > 300_000 && length < 1_000_000, `${length} bytes`);
});

test("export_canvas returns each text format", async (t) => {
  const box = await createSandbox(t);
  box.write("work/plan.canvas", PLAN);
  const client = await connectClient(box, { protocolVersion: "2026-07-28" });
  const exportAs = (format) => client.call("export_canvas", { filename: "work/plan", format });

  assert.deepEqual(await exportAs("markdown"), {
    format: "markdown",
    mime_type: "text/markdown",
    content: "# plan\n\n## Build\n\n## Ship <it>\n\n## Connections\n\n- Build → Ship <it>: then\n",
  });
  const svg = await exportAs("svg");
  assert.equal(svg.mime_type, "image/svg+xml");
  assert.match(svg.content, /^<svg[^]*>Ship &lt;it&gt;<\/text>[^]*<\/svg>\n$/);
  assert.match((await exportAs("mermaid")).content, /^flowchart LR\n {4}a\["Build"\]\n[^]* a -->\|"then"\| b\n/);
  assert.match(
    (await client.callExpectingError("export_canvas", { filename: "work/plan", format: "docx" })).message,
    /markdown/,
  );
});

test("save_as is confined to the root, gets the extension of its format and needs overwrite to replace a file", async (t) => {
  const box = await createSandbox(t);
  box.write("work/plan.canvas", PLAN);
  box.write("Note.md", "mine");
  fs.symlinkSync(box.home, box.resolvePath("out"));
  const client = await connectClient(box);
  const createArgs = (format, save_as, overwrite) => ({ filename: "work/plan", format, save_as, overwrite });

  assert.deepEqual(await client.call("export_canvas", createArgs("png")), {
    format: "png",
    mime_type: "image/png",
    path: box.resolvePath("work/plan.png"),
  });
  assert.deepEqual(readPngSize(fs.readFileSync(box.resolvePath("work/plan.png"))), [1460, 280]);
  assert.equal(
    (await client.call("export_canvas", createArgs("svg", "new/v1.2"))).path,
    box.resolvePath("new/v1.2.svg"),
  );
  assert.equal(
    (await client.call("export_canvas", createArgs("svg", "work/plan.canvas", true))).path,
    box.resolvePath("work/plan.canvas.svg"),
  );
  assert.deepEqual(box.readJson("work/plan.canvas"), PLAN);

  assert.equal((await client.callExpectingError("export_canvas", createArgs("png"))).code, "ALREADY_EXISTS");
  assert.equal(
    (await client.callExpectingError("export_canvas", createArgs("markdown", "Note"))).code,
    "ALREADY_EXISTS",
  );
  assert.equal(box.read("Note.md"), "mine");
  await client.call("export_canvas", createArgs("markdown", box.resolvePath("Note.md"), true));
  assert.match(box.read("Note.md"), /^# plan/);

  for (const name of ["../a", path.join(box.home, "a"), "out/a", ".obsidian/a", ""])
    await client.callExpectingError("export_canvas", createArgs("svg", name));
  assert.deepEqual(fs.readdirSync(box.home), []);
});

test("notes and images show over MCP only with --share-files, and never from outside the root directory", async (t) => {
  const box = await createSandbox(t);
  fs.mkdirSync(box.resolvePath(".obsidian"));
  box.write("Private.md", "outside words");
  box.write("shared/Note.md", "inside words");
  const images = ["shared/deep/By Name.png", "shared/maps/beside it.png", "shared/up.png"];
  for (const name of [...images, "outside.png"]) box.write(name, createNoisePng(4));
  const createFileCard = (name, x) => createCard(name, { x, type: "file", file: name, height: 200 });
  const text = "![[by name.png]]\n![](beside%20it.png)\n![](../up.png)\n![](../../outside.png)";
  const nodes = [
    createFileCard("shared/Note.md", 0),
    createFileCard("Private.md", 300),
    createFileCard("shared/../Private.md", 600),
    createCard("t", { x: 900, text, height: 300 }),
  ];
  box.write("shared/maps/a.canvas", { nodes });
  const detectContent = (svg) => [/inside words/.test(svg), /outside words/.test(svg), svg.split("<image").length - 1];
  const exportOverMcp = async (...flags) => {
    const client = await connectClient(box, { args: ["--root", box.resolvePath("shared"), ...flags] });
    return detectContent((await client.call("export_canvas", { filename: "maps/a", format: "svg" })).content);
  };

  assert.deepEqual(await exportOverMcp(), [false, false, 0]);
  assert.deepEqual(await exportOverMcp("--share-files"), [true, false, 3]);
  assert.deepEqual(detectContent((await box.run(["export", box.resolvePath("shared/maps/a.canvas")])).stdout), [
    true,
    true,
    4,
  ]);
});

test(
  "a machine without fonts gives Chinese text the same size and names the font to install",
  { skip: !isLinux },
  async (t) => {
    const sizes = [];
    for (const hasFonts of [true, false]) {
      const box = await createSandbox(t);
      if (!hasFonts)
        box.env.FONTCONFIG_FILE = box.write("fonts.conf", `<fontconfig><cachedir>${box.home}</cachedir></fontconfig>`);
      const client = await connectClient(box);
      const nodes = [{ type: "text", text: "网关负责校验令牌、限制请求速率，并把请求转发给对应的服务。" }];
      const { filename, canvas } = await client.call("create_canvas", { filename: "a", nodes });
      sizes.push([canvas.nodes[0].width, canvas.nodes[0].height]);
      assert.equal(/Install Noto Sans CJK/.test((await renderCanvas(client, { filename })).text), !hasFonts);
    }
    assert.deepEqual(sizes[1], sizes[0]);
  },
);

test("canvasd export prints one canvas, saves many, and needs no daemon", async (t) => {
  const box = await createSandbox(t);
  box.write("plan.canvas", PLAN);
  box.write("sub/other.canvas", "{}");

  assert.match((await box.run(["export", "plan", "--format", "markdown"])).stdout, /^# plan\n/);
  assert.equal((await box.runJson(["export", "vault/plan.canvas", "-f", "mermaid"])).mime_type, "text/vnd.mermaid");
  assert.deepEqual(readPngSize((await box.run(["export", "plan", "-f", "png", "-o", "-"])).bytes), [1460, 280]);
  assert.equal((await box.runJson(["export", "plan", "-o", "a.png"])).path, path.join(box.directory, "a.png"));
  assert.equal((await box.runJson(["export", "plan", "-o", "a.png"])).error.code, "ALREADY_EXISTS");
  assert.equal((await box.run(["export", "plan", "-o", "a.png", "--overwrite"])).code, 0);
  for (const output of ["a.docx", "vault/plan.canvas"])
    assert.equal((await box.run(["export", "plan", "-o", output, "--overwrite"])).code, 2);

  const { files } = await box.runJson(["export", "vault", "-o", "out"]);
  assert.deepEqual(
    files.map((result) => path.relative(box.directory, result.path)),
    ["out/plan.svg", "out/sub/other.svg"],
  );
  box.write("cut.canvas", '{"nodes":[');
  const { code, stdout, stderr } = await box.run(["export", "vault", "-f", "md"]);
  assert.deepEqual([code, stdout], [2, `${box.resolvePath("plan.md")}\n${box.resolvePath("sub/other.md")}\n`]);
  assert.match(stderr, /cut\.canvas[^]*1 of 3 files failed/);
  assert.equal(await box.getStatus(), null);
});

test("canvasd import lays out Mermaid and outlines", async (t) => {
  const box = await createSandbox(t);
  box.write("flow.mmd", FLOWCHART);
  box.write("notes.md", "\ufeff# Trip\r\n- Pack\r\n  - Boots\r\n- Book\r\n");
  box.write("block.md", "```mermaid\nmindmap\n  a\n    b\n```\n");

  const { files } = await box.runJson(["import", "vault/flow.mmd", "vault/notes.md", "vault/block.md"]);
  assert.deepEqual(
    files.map((result) => [result.filename, result.node_count, result.edge_count]),
    [
      ["flow.canvas", 4, 2],
      ["notes.canvas", 4, 3],
      ["block.canvas", 2, 1],
    ],
  );
  const { g, a, b, c } = Object.fromEntries(box.readJson("flow.canvas").nodes.map((node) => [node.id, node]));
  assert.ok(g.x < a.x && a.x + a.width < b.x && b.x + b.width < g.x + g.width && g.x + g.width < c.x);
  assert.equal(b.styleAttributes.shape, "diamond");
  assert.equal((await box.runJson(["import", "vault/flow.mmd"])).error.code, "ALREADY_EXISTS");

  const piped = await box.runJson(["import", "-", "-o", "vault/down", "--direction", "down"], {
    input: "graph LR\na --> b",
  });
  const [first, second] = box.readJson(piped.filename).nodes;
  assert.ok(second.y > first.y + first.height);

  const getErrorMessage = async (input) =>
    (await box.runJson(["import", "-", "-o", "vault/bad"], { input })).error.message;
  assert.match(await getErrorMessage("graph TD\n  a --> --> b"), /line 2, column 9/);
  assert.match(await getErrorMessage("digraph { a -> b }"), /Graphviz/);
  assert.match(await getErrorMessage(Buffer.from(`\ufeff${FLOWCHART}`, "utf16le")), /UTF-16/);
  assert.ok(!fs.existsSync(box.resolvePath("bad.canvas")));
});

// PDF, slides, export options and the picture of a diff. Poppler reads the PDFs, and Chromium the HTML deck.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../support/browser.js";
import { createCard } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createSandbox } from "../support/sandbox.js";

const createGroup = (id, label, x) => ({ id, type: "group", label, x, y: 0, width: 500, height: 300 });
const SLIDES_CANVAS = {
  nodes: [
    createGroup("end", "Closing </title><script>", 0),
    createGroup("start", "Opening", 600),
    createCard("thanks", { x: 40, y: 40, text: "Thank you" }),
    createCard("hello", { x: 640, y: 40, text: "Hello" }),
    createCard("loose", { y: 600, text: "Speaker notes" }),
  ],
  edges: [{ id: "next", fromNode: "start", toNode: "end" }],
};

const runPoppler = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
/** Returns the text of each page, without the directional marks that pdftotext adds. */
const extractPages = (file) =>
  runPoppler("pdftotext", file, "-")
    .replace(/[\u202a-\u202e]/g, "")
    .split("\f")
    .slice(0, -1);
const readPngSize = (png) => [png.readUInt32BE(16), png.readUInt32BE(20)];

test("a PDF has searchable Latin, CJK and Arabic text, links and subset fonts", async (t) => {
  const box = await createSandbox(t);
  const texts = ["Office workflow, café", "网关负责校验令牌", "こんにちは世界", "السلام عليكم"];
  const nodes = texts.map((text, index) => createCard(`t${index}`, { y: index * 100, width: 400, text }));
  nodes.push(
    createCard("markdown", { y: 400, text: "[docs](https://example.com/docs) [bad](javascript:alert(1))" }),
    createCard("link", { y: 500, type: "link", url: "https://example.org/" }),
  );
  box.write("a.canvas", { nodes });
  const client = await connectClient(box);
  const response = await client.call("export_canvas", { filename: "a", format: "pdf" });
  assert.deepEqual(response, { format: "pdf", mime_type: "application/pdf", path: box.resolvePath("a.pdf") });

  const [page, ...otherPages] = extractPages(response.path);
  assert.deepEqual(otherPages, []);
  for (const text of texts) assert.ok(page.includes(text), `${text} is not in ${page}`);
  const urls = runPoppler("pdfinfo", "-url", response.path).match(/\w+:\S+/g);
  assert.deepEqual(urls, ["https://example.com/docs", "https://example.org/"]);
  const fonts = runPoppler("pdffonts", response.path).trim().split("\n").slice(2);
  assert.ok(fonts.length >= 3);
  for (const font of fonts) assert.match(font, /yes +yes +yes/, "embedded, subset and mapped to Unicode");
  assert.ok(fs.statSync(response.path).size < 100_000);
});

test("pages: groups gives a PDF page for each group in edge order", async (t) => {
  const box = await createSandbox(t);
  box.write("deck.canvas", SLIDES_CANVAS);
  const { path: file, warning } = await box.runJson(["export", "deck", "-o", "deck.pdf", "--pages", "groups"]);
  const pages = extractPages(file).map((page) => page.split("\n").filter(Boolean));
  assert.deepEqual(pages, [
    ["Opening", "Hello", "1"],
    ["Closing </title><script>", "Thank you", "2"],
  ]);
  assert.match(runPoppler("pdfinfo", file), /960 x 540 pts/);
  assert.match(warning, /1 omitted/);
});

test("the HTML deck shows one slide at a time and follows the arrow keys", async (t) => {
  const box = await createSandbox(t);
  box.write("deck.canvas", SLIDES_CANVAS);
  const { path: file } = await box.runJson(["export", "deck", "-o", "deck.html", "--pages", "groups"]);
  const page = await (await launchBrowser(t)).newPage();
  await page.goto(pathToFileURL(file).href);
  const listVisibleTexts = () =>
    page.locator("text").evaluateAll((elements) => {
      const isVisible = ({ top, bottom }) => top >= 0 && bottom <= globalThis.innerHeight;
      return elements
        .filter((element) => isVisible(element.getBoundingClientRect()))
        .map((element) => element.textContent);
    });
  assert.deepEqual(await listVisibleTexts(), ["Opening", "Hello", "1"]);
  await page.keyboard.press("ArrowRight");
  await page.waitForURL(/#2$/);
  assert.deepEqual(await listVisibleTexts(), ["Closing </title><script>", "Thank you", "2"]);
  assert.equal(await page.locator("script").count(), 1);
});

test("ids, scale, background and edge_style work in the tool and the command", async (t) => {
  const box = await createSandbox(t);
  box.write("deck.canvas", SLIDES_CANVAS);
  const client = await connectClient(box);
  const exportContent = async (args) => (await client.call("export_canvas", { filename: "deck", ...args })).content;
  const exportFile = async (format) => {
    const response = await client.call("export_canvas", { filename: "deck", format, ids: ["start"], save_as: "part" });
    return fs.readFileSync(response.path, "utf8");
  };
  for (const format of ["svg", "html", "markdown", "mermaid"]) {
    const content = await exportFile(format);
    assert.deepEqual([content.includes("Hello"), /Thank you|Speaker notes/.test(content)], [true, false], format);
  }
  const flags = ["--id", "loose", "--scale", "3", "--background", "transparent"];
  const { bytes } = await box.run(["export", "deck", "-f", "png", "-o", "-", ...flags]);
  const RGBA_COLOR_TYPE = 6;
  assert.deepEqual([...readPngSize(bytes), bytes[25]], [990, 420, RGBA_COLOR_TYPE]);

  const orthogonal = await exportContent({ format: "svg", edge_style: "orthogonal" });
  assert.notEqual(orthogonal, await exportContent({ format: "svg" }));
  assert.equal((await box.run(["export", "deck", "--edge-style", "orthogonal"])).stdout, orthogonal);
});

test("invalid export options name the cause and write nothing", async (t) => {
  const box = await createSandbox(t);
  box.write("deck.canvas", SLIDES_CANVAS);
  const client = await connectClient(box);
  const cases = [
    [{ format: "svg", pages: "groups" }, "INVALID_PARAMS", /pdf.*html/],
    [{ format: "pdf", pages: "groups", ids: ["loose"] }, "INVALID_PARAMS", /no group/],
    [{ format: "png", scale: 0 }, "INVALID_PARAMS", /scale/],
    [{ format: "png", scale: 50 }, "TOO_LARGE", /Use at most \d/],
    [{ format: "pdf", ids: ["nope"] }, "NOT_FOUND", /nope/],
  ];
  for (const [args, code, message] of cases) {
    const error = await client.callExpectingError("export_canvas", { filename: "deck", ...args });
    assert.equal(error.code, code, error.message);
    assert.match(error.message, message);
  }
  assert.deepEqual(fs.readdirSync(box.vault), ["deck.canvas"]);
});

test("canvasd diff draws the changes and keeps its exit code", async (t) => {
  const box = await createSandbox(t);
  const oldFile = box.write("old.canvas", {
    nodes: [createCard("a", { text: "Ship Monday" }), createCard("b", { y: 200, text: "Gone" })],
  });
  const newFile = box.write("new.canvas", {
    nodes: [createCard("a", { text: "Ship Friday" }), createCard("c", { y: 400, text: "Fresh" })],
  });
  assert.equal((await box.run(["diff", oldFile, newFile, "-o", "diff.svg"])).code, 1);
  const texts = [...fs.readFileSync(path.join(box.directory, "diff.svg"), "utf8").matchAll(/>([^<]+)<\/text>/g)];
  assert.deepEqual(
    texts.map((match) => match[1].trim()),
    ["Gone", "Ship", "Monday", "Friday", "Fresh", "Added", "Removed", "Changed"],
  );
  assert.equal((await box.run(["diff", oldFile, oldFile, "-o", "same.png"])).code, 0);
  assert.ok(readPngSize(fs.readFileSync(path.join(box.directory, "same.png")))[0] > 0);
  assert.equal((await box.run(["diff", oldFile, newFile, "-o", "diff.svg"])).code, 2, "the file exists");
});

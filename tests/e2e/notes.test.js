// Notes for agents, search of visible text, and links that survive moves.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { createCard } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createSandbox } from "../support/sandbox.js";

const NOTES_ARGUMENTS = ["--tools", "canvas,notes"];
const createFileCard = (id, file, fields = {}) =>
  createCard(id, { type: "file", text: undefined, file, width: 400, height: 300, ...fields });

async function createVault(t, files, args = NOTES_ARGUMENTS) {
  const box = await createSandbox(t);
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  return { box, client: await connectClient(box, { args }) };
}

function moveFile(box, from, to) {
  box.write(to, box.read(from));
  fs.rmSync(box.resolvePath(from));
}

const GARDEN = {
  "garden/Soil.md": "---\ntags: [garden/basics]\n---\n# Soil\nNeeds **good\ndrainage** %%hidden%% and [[Compost]].",
  "garden/Compost.md": "\ufeffTurn it weekly. #garden\r\nSee [soil](Soil.md) and [[Worms|them]].",
  "animals/Worms.md": "They like drainage. [[Birds]]",
  "animals/Birds.md": "Sparrows",
  "Drainage.md": "Pipes",
};

test("search_notes filters by visible text, tag, folder and link, and follows changes at once", async (t) => {
  const { box, client } = await createVault(t, GARDEN);
  const search = async (request) => (await client.call("search_notes", request)).matches.map(({ file }) => file);
  assert.deepEqual(await search({ query: "DRAINAGE" }), ["Drainage.md", "animals/Worms.md", "garden/Soil.md"]);
  assert.deepEqual(await client.call("search_notes", { query: "needs good drainage" }), {
    matches: [{ file: "garden/Soil.md", snippet: "Soil Needs good drainage and Compost." }],
    total: 1,
    next_offset: null,
  });
  assert.deepEqual(await search({ query: "hidden" }), []);
  assert.deepEqual(await search({ tag: "#Garden" }), ["garden/Compost.md", "garden/Soil.md"]);
  assert.deepEqual(await search({ query: "drainage", folder: "animals" }), ["animals/Worms.md"]);
  assert.deepEqual(await search({ linked_to: "Soil" }), ["garden/Compost.md"]);
  assert.deepEqual(await search({ offset: 1, limit: 2 }), ["animals/Birds.md", "animals/Worms.md"]);

  box.write("animals/Birds.md", "Drainage!");
  fs.rmSync(box.resolvePath("Drainage.md"));
  fs.renameSync(box.resolvePath("garden"), box.resolvePath("yard"));
  assert.deepEqual(await search({ query: "drainage" }), ["animals/Birds.md", "animals/Worms.md", "yard/Soil.md"]);
});

test("the notes tool set is off by default", async (t) => {
  const { client } = await createVault(t, GARDEN, ["--share-files"]);
  assert.ok(!(await client.listTools()).tools.some(({ name }) => name === "search_notes"));
  for (const request of [{ notes: ["Soil"] }, { source_file: "Soil" }]) {
    const error = await client.callExpectingError("create_canvas", { filename: "map", ...request });
    assert.match(error.message, /--tools canvas,notes/);
  }
});

test("create_canvas maps notes and their links to the requested depth", async (t) => {
  const { box, client } = await createVault(t, GARDEN);
  const { filename, warning } = await client.call("create_canvas", { filename: "map", notes: ["Soil"], depth: 2 });
  const { nodes, edges } = box.readJson(filename);
  const getName = (id) => nodes.find((node) => node.id === id).file.replace(/.*\/|\.md/g, "");
  assert.deepEqual(nodes.map(({ id }) => getName(id)).sort(), ["Compost", "Soil", "Worms"]);
  assert.deepEqual(edges.map(({ fromNode, toNode }) => `${getName(fromNode)}>${getName(toNode)}`).sort(), [
    "Compost>Soil",
    "Compost>Worms",
    "Soil>Compost",
  ]);
  assert.equal(warning, undefined);
  const error = await client.callExpectingError("create_canvas", { filename: "map", notes: ["../outside"] });
  assert.equal(error.code, "NOT_FOUND");
});

test("source_file imports the visible outline of a note", async (t) => {
  const { box, client } = await createVault(t, { "Plan.md": "---\na: hidden\n---\n# Plan\n## Dig\n## Sow %%hidden%%" });
  const { filename } = await client.call("create_canvas", { filename: "plan", source_file: "Plan" });
  assert.equal(box.readJson(filename).nodes.length, 3);
  assert.doesNotMatch(box.read(filename), /hidden/);
});

test("include_notes returns the displayed text in pages within the reply budget", async (t) => {
  const nodes = Array.from({ length: 12 }, (_, index) =>
    createFileCard(`n${index}`, `${index}.md`, { x: index * 500 }),
  );
  const notes = Object.fromEntries(nodes.map(({ file }) => [file, "word ".repeat(2000)]));
  const files = { ...notes, "0.md": "![[1#^a]]", "1.md": "One ^a\n\nTwo", "2.md": "long ".repeat(200_000) };
  const { client } = await createVault(t, { ...files, "plan.canvas": { nodes } }, ["--share-files"]);
  const results = [];
  for (let offset = 0; offset !== null;) {
    const page = await client.call("read_canvas", { filename: "plan", include_notes: true, offset });
    assert.ok(JSON.stringify(page).length < 100_000);
    results.push(...page.notes);
    offset = page.next_offset;
  }
  assert.deepEqual(results[0], { id: "n0", text: "![[1#^a]]\n> One ^a\n" });
  assert.deepEqual(
    results.map(({ truncated }) => truncated === true),
    nodes.map((_, index) => index === 2),
  );
});

test("search_canvases finds visible text across markup and in the displayed part of notes", async (t) => {
  const nodes = [
    createCard("text", { text: "The **quick** [[Fox|brown]]\nfox" }),
    createFileCard("note", "Note.md", { subpath: "#Shown" }),
    createCard("embed", { text: "![[Note#Shown]]" }),
  ];
  const files = { "plan.canvas": { nodes }, "Note.md": "# Shown\nA *lazy* dog %%comment%%\n# Other\ncat" };
  const { box, client } = await createVault(t, files, ["--share-files"]);
  const search = async (query) =>
    (await client.call("search_canvases", { query })).matches.map(({ id, field }) => `${id}.${field}`);
  assert.deepEqual(await search("quick brown fox"), ["text.text"]);
  assert.deepEqual(await search("quick"), ["text.text"]);
  assert.deepEqual(await search("**quick**"), ["text.text"]);
  assert.deepEqual(await search("a lazy dog"), ["note.note", "embed.note"]);
  assert.deepEqual([await search("cat"), await search("comment")], [[], []]);
  box.write("Note.md", "# Shown\ncat");
  assert.deepEqual(await search("cat"), ["note.note", "embed.note"]);
});

test("move_canvas updates links in cards, lists the notes that still link, and undo reverts both", async (t) => {
  const text = "[[shed.canvas|tools]] ![[shed.canvas]] [x](./shed.canvas) `[[shed.canvas]]`";
  const files = {
    "shed.canvas": { nodes: [createCard("a", { text: "[[./home.canvas]]" })] },
    "home.canvas": { nodes: [createCard("a", { text })] },
    "Diary.md": "See [[Shed.canvas]].",
    "Unrelated.md": "The word shed.canvas is no link.",
  };
  const { box, client } = await createVault(t, files, []);
  const getText = (filename) => box.readJson(filename).nodes[0].text;
  const moved = await client.call("move_canvas", { filename: "shed", to: "out/work shop" });
  assert.deepEqual([moved.relinked, moved.linking_notes], [["home.canvas", "out/work shop.canvas"], ["Diary.md"]]);
  assert.equal(
    getText("home.canvas"),
    "[[work shop.canvas|tools]] ![[work shop.canvas]] [x](./out/work%20shop.canvas) `[[shed.canvas]]`",
  );
  assert.equal(getText("out/work shop.canvas"), "[[../home.canvas]]");
  assert.equal(box.read("Diary.md"), files["Diary.md"]);

  await client.call("move_canvas", { filename: "home", to: "house" });
  assert.equal(getText("out/work shop.canvas"), "[[../house.canvas]]");
  await client.call("undo", { filename: "house" });
  assert.equal(getText("out/work shop.canvas"), "[[../home.canvas]]");
});

test("broken links and subpaths are warnings that name the likely target", async (t) => {
  const nodes = [
    createCard("links", { text: "[[Compots]] [[Soil#Soils]] [[Soil#Soil]] %%[[Gone]]%%", height: 200 }),
    createFileCard("file", "old/Worms.md", { y: 300 }),
  ];
  const { client } = await createVault(t, { ...GARDEN, "plan.canvas": { nodes } });
  const { warnings } = await client.call("validate_canvas", { filename: "plan" });
  assert.deepEqual(warnings.map(({ code, remedy }) => `${code} ${/"(.*)"/.exec(remedy)?.[1]}`).sort(), [
    "broken_link #Soil",
    "broken_link garden/Compost.md",
    "missing_file animals/Worms.md",
  ]);
  const edit = { filename: "plan", add_nodes: [{ id: "new", type: "text", text: "[[Nowhere]]" }] };
  assert.match((await client.call("edit_canvas", edit)).warning, /broken link: new/);
});

test("relink_files repairs missing files that have one candidate, and can be undone", async (t) => {
  const nodes = [
    createFileCard("a", "garden/Soil.md", { subpath: "#Soil" }),
    createCard("b", { text: "[[garden/Soil#Soil]] [[Soil]] [[old/Twin]]" }),
  ];
  const files = {
    ...GARDEN,
    "a/Twin.md": "",
    "b/Twin.md": "",
    "plan.canvas": { nodes },
    "other.canvas": { nodes: [] },
  };
  const { box, client } = await createVault(t, files, []);
  const original = box.read("plan.canvas");
  moveFile(box, "garden/Soil.md", "earth/Soil.md");
  const { relinked, repairs, ambiguous } = await client.call("relink_files");
  assert.deepEqual([relinked, repairs], [["plan.canvas"], [{ from: "garden/Soil.md", to: "earth/Soil.md" }]]);
  assert.deepEqual(ambiguous, [{ file: "old/Twin.md", candidates: ["a/Twin.md", "b/Twin.md"] }]);
  const [card, text] = box.readJson("plan.canvas").nodes;
  assert.deepEqual([card.file, text.text], ["earth/Soil.md", "[[earth/Soil#Soil]] [[Soil]] [[old/Twin]]"]);
  await client.call("undo", { filename: "plan" });
  assert.equal(box.read("plan.canvas"), original);
});

test("relink_files and canvasd relink follow a renamed note or directory", async (t) => {
  const nodes = [createFileCard("a", "animals/Birds.md"), createCard("b", { text: "![[Soil]] [s](garden/Soil.md)" })];
  const { box, client } = await createVault(t, { ...GARDEN, "plan.canvas": { nodes } }, []);
  moveFile(box, "garden/Soil.md", "garden/Top soil.md");
  fs.renameSync(box.resolvePath("animals"), box.resolvePath("fauna"));
  await client.call("relink_files", { from: "garden/Soil", to: "garden/Top soil" });
  assert.deepEqual((await box.runJson(["relink", "animals", "fauna"])).relinked, ["plan.canvas"]);
  const [card, text] = box.readJson("plan.canvas").nodes;
  assert.deepEqual([card.file, text.text], ["fauna/Birds.md", "![[Top soil]] [s](garden/Top%20soil.md)"]);
  assert.equal((await client.callExpectingError("relink_files", { from: "a", to: "nowhere" })).code, "NOT_FOUND");
});

test("notes outside the root are never read", { skip: process.platform === "win32" }, async (t) => {
  const nodes = [createCard("a", { text: "![[../outside]] ![[link]]" }), createFileCard("b", "link.md", { y: 99 })];
  const { box, client } = await createVault(t, { "plan.canvas": { nodes } });
  fs.writeFileSync(`${box.directory}/outside.md`, "Confidential");
  fs.symlinkSync(`${box.directory}/outside.md`, box.resolvePath("link.md"));
  const responses = [
    await client.call("search_notes", {}),
    await client.call("read_canvas", { filename: "plan", include_notes: true }),
    fs.readFileSync((await client.call("export_canvas", { filename: "plan", format: "html" })).path, "utf8"),
  ];
  assert.doesNotMatch(JSON.stringify(responses), /Confidential/);
});

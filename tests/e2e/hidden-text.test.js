// Exports and the inline viewer receive only what the cards display.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { createCard } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { createSandbox } from "../support/sandbox.js";

const MEETING = `---
client: SECRET-front-matter
---
# Private
SECRET-other-section ![[private.svg]]

# Public
Agenda %%SECRET-comment%% items <!-- SECRET-html-comment -->

![[Budget#^total]] ![[chart.svg]]

[^unused]: SECRET-footnote
`;
const createSvg = (id) => `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" id="${id}"/>`;
const createFileCard = (id, file, y, subpath) =>
  createCard(id, { type: "file", text: undefined, file, subpath, y, width: 500, height: 500 });

async function createMeetingVault(t, subpath = "#Public", args = ["--share-files"]) {
  const box = await createSandbox(t);
  box.write("notes/Meeting.md", MEETING);
  box.write("notes/Budget.md", "SECRET-other-block\n\nForty euros ^total");
  box.write("notes/chart.svg", createSvg("chart"));
  box.write("notes/private.svg", createSvg("private"));
  box.write("inner.canvas", { nodes: [createCard("i", { text: "Inner %%SECRET-nested%%", owner: "SECRET-key" })] });
  const text = "---\nk: SECRET-card-front-matter\n---\nShown %%SECRET-card-comment%%";
  box.write("plan.canvas", {
    nodes: [
      createFileCard("note", "notes/Meeting.md", 0, subpath),
      createFileCard("nested", "inner.canvas", 600),
      createCard("text", { text, y: 1200, pluginData: "SECRET-key" }),
    ],
  });
  return { box, client: await connectClient(box, { args }) };
}

async function exportCanvas(client, format, filename = "plan") {
  const { content, path } = await client.call("export_canvas", { filename, format, overwrite: true });
  return content ?? fs.readFileSync(path, "utf8");
}

const findSecrets = (text) => text.match(/SECRET-[a-z-]+/g) ?? [];
const toBase64 = (text) => Buffer.from(text).toString("base64");

for (const format of ["html", "svg", "markdown", "mermaid"]) {
  test(`the ${format} export has only what its cards display`, async (t) => {
    const { client } = await createMeetingVault(t);
    const content = await exportCanvas(client, format);
    assert.deepEqual(findSecrets(content), []);
    assert.match(content, /Shown/);
    if (format !== "mermaid") for (const text of [/Agenda/, /Forty euros/]) assert.match(content, text);
    if (format === "html" || format === "svg") assert.match(content, /Inner/);
    if (format === "html") {
      assert.ok(content.includes(toBase64(createSvg("chart"))), "the embedded image is included");
      assert.ok(!content.includes(toBase64(createSvg("private"))), "the image of another section is not");
    }
  });
}

test("the Markdown export says what it omits, and keeps an unclosed comment and a list between rules", async (t) => {
  const box = await createSandbox(t);
  const texts = ["Title\n<!-- todo", "---\n- a\n- b-\n---\nBody", "Last %%SECRET-comment%%"];
  box.write("plan.canvas", { nodes: texts.map((text, index) => createCard(`c${index}`, { text, y: index * 100 })) });
  const client = await connectClient(box);
  const { content, warning } = await client.call("export_canvas", { filename: "plan", format: "markdown" });
  assert.match(content, /<!-- todo[^]*- a\n- b-[^]*Body[^]*Last/);
  assert.deepEqual(findSecrets(content), []);
  assert.match(warning, /comments and front matter in 1 card/);
});

test("the inline viewer is sent only what the cards display", async (t) => {
  const { client } = await createMeetingVault(t);
  const view = (request) => client.callTool({ name: "view_canvas", arguments: { filename: "plan", ...request } });
  const requests = [
    {},
    { file: "notes/Meeting.md" },
    { file: "notes/Budget.md" },
    { file: "inner.canvas" },
    { cards: [{ file: "notes/Meeting.md", subpath: "#Public" }] },
    { cards: [{ file: "notes/Meeting.md", subpath: "#Private" }, { file: "notes/Meeting.md" }] },
    { cards: [{ text: "![[Meeting#Private]] ![[Budget]]" }] },
  ];
  const responses = JSON.stringify(await Promise.all(requests.map(view)));
  assert.deepEqual(findSecrets(responses), []);
  for (const text of [/Shown/, /Agenda/, /Forty euros/, /Inner/]) assert.match(responses, text);
  assert.ok(!(await view({ file: "notes/chart.svg" })).isError);
  assert.ok((await view({ file: "notes/private.svg" })).isError);
});

test("a subpath that no longer exists is reported everywhere, and nothing of the note is shown", async (t) => {
  const { box, client } = await createMeetingVault(t, "#Renamed");
  box.write("low.canvas", { nodes: [{ ...box.readJson("plan.canvas").nodes[0], height: 60 }] });
  const outputs = [
    await exportCanvas(client, "svg", "low"),
    ...(await Promise.all(["html", "svg", "markdown"].map((format) => exportCanvas(client, format)))),
    await client.call("view_canvas", { filename: "plan", cards: [{ file: "notes/Meeting.md", subpath: "#Renamed" }] }),
    (await client.call("read_canvas", { filename: "plan", include_notes: true })).notes,
    await client.call("validate_canvas", { filename: "plan" }),
  ].map((output) => JSON.stringify(output));
  for (const output of outputs) {
    assert.match(output, /Heading not found/);
    assert.doesNotMatch(output, /Agenda|SECRET-/);
  }
});

test("without --share-files no note text leaves the daemon, and replies name the flag", async (t) => {
  const { box, client } = await createMeetingVault(t, "#Public", []);
  box.write("links.canvas", { nodes: [createCard("a", { text: "[[Meetings]] [[Meeting#Publik]] ![[Budget]]" })] });
  const explained = [
    await client.call("read_canvas", { filename: "plan", include_notes: true }),
    await client.callTool({ name: "render_canvas", arguments: { filename: "plan" } }),
    ...(await Promise.all(
      ["html", "svg", "markdown"].map((format) => client.call("export_canvas", { filename: "plan", format })),
    )),
  ];
  for (const response of explained) assert.match(JSON.stringify(response), /starting this client with --share-files/);
  const others = [
    await client.call("search_canvases", { query: "Agenda" }),
    await client.call("view_canvas", { filename: "plan", cards: [{ file: "notes/Meeting.md", subpath: "#Public" }] }),
    await exportCanvas(client, "html", "links"),
  ];
  assert.doesNotMatch(JSON.stringify([explained, others]), /Agenda|Forty euros|chart\.svg/);
  assert.doesNotMatch(JSON.stringify(await client.call("validate_canvas", { filename: "links" })), /notes\/|#Public/);
});

test("a card with more styled spans than the text shaper allows is drawn", async (t) => {
  const box = await createSandbox(t);
  box.write("plan.canvas", { nodes: [createCard("a", { text: "#a ".repeat(16_400) })] });
  assert.match(await exportCanvas(await connectClient(box), "svg"), />#a</);
});

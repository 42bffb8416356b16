// The inline viewer under the official AppBridge, and the HTML export, against the real daemon.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { mountViewer, createOfflinePage } from "../support/app-host.js";
import { launchBrowser } from "../support/browser.js";
import { connectClient } from "../support/clients.js";
import { waitUntil, createSandbox } from "../support/sandbox.js";

const createCard = (id, text, x, y = 0) => ({ id, type: "text", text, x, y, width: 200, height: 100 });
const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
const PLAN = {
  nodes: [
    { ...createCard("a", "First **card**", 0), mine: true },
    createCard("b", "- [ ] Second\n\n[site](https://example.com/)", 300),
  ],
  edges: [{ id: "ab", fromNode: "a", toNode: "b" }],
};
const UNTRUSTED_NODES = [
  createCard(
    "h1",
    '</script><script>parent.postMessage("ran","*");document.title="ran"</script> <!-- $& <img src=x onerror="document.title=`ran`">',
    0,
  ),
  createCard("h2", "[run](javascript:document.title='ran') ![](https://example.com/pixel.png)", 300),
  { ...createCard("h3", "", 0, 200), type: "link", url: "https://example.com/page" },
];
const PIXEL =
  '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>parent.document.title="ran"</script></svg>';

let browser;
before(async () => (browser = await launchBrowser(null)));
after(() => browser.close());

async function startViewer(t, { args, canvas = PLAN, ...options } = {}) {
  const box = await createSandbox(t, { env: { BROWSER: "no-such-browser" } });
  box.write("plan.canvas", canvas);
  const client = await connectClient(box, { args, capabilities });
  const host = await mountViewer(browser, client, options);
  t.after(async () => {
    await host.page.close();
    assert.deepEqual([host.page.errors, host.page.requests], [[], []]);
  });
  host.getCard = (id) => host.frame.locator(`.card[data-id="${id}"]`);
  host.getButton = (name) => host.frame.getByRole("button", { name });
  host.waitForNotice = (text) => host.frame.getByRole("status").filter({ hasText: text }).waitFor();
  /** Shows plan.canvas, and waits until the viewer has fetched it too. */
  host.showPlan = async () => {
    await host.run("read_canvas", { filename: "plan" });
    await waitUntil(() => host.calls.filter(({ arguments: args }) => args.known_revision).length > 0);
  };
  return { box, client, host };
}

async function dragBy({ page }, from, dx, dy) {
  const { x, y } = await from.boundingBox();
  await page.mouse.move(x + 150, y + 85);
  await page.mouse.down();
  await page.mouse.move(x + 150 + dx, y + 85 + dy, { steps: 4 });
  await page.mouse.up();
}

test("the viewer is one small resource that the canvas tools name", async (t) => {
  const client = await connectClient(await createSandbox(t), { capabilities });
  const uri = "ui://canvas/viewer.html";
  const [{ text, mimeType }] = (await client.readResource({ uri })).contents;
  assert.deepEqual([mimeType, Buffer.byteLength(text) < 500_000], ["text/html;profile=mcp-app", true]);
  assert.ok((await client.listResources()).resources.some((resource) => resource.uri === uri));
  const ui = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool._meta?.ui]));
  for (const name of ["create_canvas", "read_canvas", "edit_canvas"]) assert.equal(ui[name].resourceUri, uri);
  assert.deepEqual(ui.view_canvas, { visibility: ["app"] });
});

for (const strip of [false, true]) {
  test(`draws a call as it streams, then its result, then later changes${strip ? ", from a stripped result" : ""}`, async (t) => {
    const { box, client, host } = await startViewer(t, { strip });
    const nodes = [
      { id: "a", type: "text", text: "Design" },
      { id: "b", type: "text", text: "Build" },
    ];
    await host.send("sendToolInputPartial", {
      arguments: { filename: "new ideas/q 1", nodes: [{ id: "a", text: "Des" }, {}] },
    });
    await host.getCard("a").getByText("Des", { exact: true }).waitFor();
    const { filename } = await host.run("create_canvas", { filename: "new ideas/q 1", nodes, edges: PLAN.edges });
    const { x, y } = box.readJson(filename).nodes[1];
    await host
      .getCard("b")
      .and(host.frame.locator(`[style*="left: ${x}px; top: ${y}px"]`))
      .waitFor();
    await client.call("edit_canvas", { filename, update_nodes: [{ id: "b", text: "Ship" }] });
    await host.getCard("b").getByText("Ship").waitFor();
    await client.call("delete_canvas", { filename });
    await host.waitForNotice("no longer exists");
  });
}

test("previews an edit on the stored canvas, and removes the preview when the call fails", async (t) => {
  const { host } = await startViewer(t, { strip: true });
  const edit = { filename: "plan", add_nodes: [createCard("c", "Third", 0, 200)], remove_node_ids: ["missing"] };
  await host.send("sendToolInputPartial", { arguments: edit });
  await Promise.all([host.getCard("a").waitFor(), host.getCard("c").waitFor()]);
  await host.run("edit_canvas", edit);
  await Promise.all([host.waitForNotice("missing"), host.getCard("c").waitFor({ state: "detached" })]);
});

test("fetches in pages the elements that a large result omitted", async (t) => {
  const nodes = Array.from({ length: 2000 }, (_, index) =>
    createCard(`n${index}`, `Card ${index} ${"word ".repeat(80)}`, index * 300),
  );
  const { host } = await startViewer(t, { canvas: { nodes, edges: [{ id: "e", fromNode: "n0", toNode: "n1999" }] } });
  await host.run("read_canvas", { filename: "plan", ids: ["n1998", "n1999"] });
  await host.getCard("n1999").getByText("Card 1999").waitFor();
  await waitUntil(() => host.calls.some(({ arguments: args }) => args.offset > 0));
});

test("moves, checkboxes and typed text are saved and merged with concurrent writes", async (t) => {
  const { box, client, host } = await startViewer(t);
  const readNode = (index) => box.readJson("plan.canvas").nodes[index];
  await host.showPlan();
  await dragBy(host, host.getCard("a"), -40, 60);
  await waitUntil(() => readNode(0).y !== 0);
  assert.deepEqual(readNode(0), { ...PLAN.nodes[0], x: -40, y: 60 });
  assert.match(host.contexts.at(-1).content[0].text, /plan[^]*node "a": "First \*\*card\*\*"/);
  await host.getCard("b").getByRole("checkbox").click();
  await waitUntil(() => readNode(1).text.startsWith("- [x]"));
  await host.getCard("b").getByText("site").click();
  await waitUntil(() => host.links.includes("https://example.com/"));

  await host.getCard("a").dblclick();
  const textBox = host.frame.getByRole("textbox");
  await textBox.fill("Mine");
  await client.call("edit_canvas", { filename: "plan", update_nodes: [{ id: "a", text: "Theirs" }] });
  await textBox.press("Escape");
  await textBox.waitFor({ state: "detached" });
  assert.ok(
    ["Mine", "Theirs"].every((text) => readNode(0).text.includes(text)),
    readNode(0).text,
  );

  await host.getCard("a").dblclick();
  await textBox.fill("Not to be lost");
  await client.call("edit_canvas", { filename: "plan", remove_node_ids: ["a"] });
  await textBox.press("Escape");
  await textBox.waitFor({ state: "detached" });
  assert.equal(box.readJson("plan.canvas").nodes.find(({ id }) => id === "a").text, "Not to be lost");
});

test("the user's edits have their own author, so the agent's undo keeps them", async (t) => {
  const { box, client, host } = await startViewer(t);
  await host.showPlan();
  await client.call("edit_canvas", { filename: "plan", update_nodes: [{ id: "b", color: "1" }] });
  await host.getCard("a").dblclick();
  await host.frame.getByRole("textbox").fill("Typed");
  await host.frame.getByRole("textbox").press("Escape");
  await waitUntil(() => box.read("plan.canvas").includes("Typed"));
  await client.call("undo", { filename: "plan" });
  const [a, b] = box.readJson("plan.canvas").nodes;
  assert.deepEqual([a.text, b.color], ["Typed", undefined]);
  assert.equal((await client.call("canvas_history", { filename: "plan" })).revisions[1].author, "editor");
});

test("follows a rename, saves while the user types, and grows the card", async (t) => {
  const { box, client, host } = await startViewer(t);
  await host.showPlan();
  await host.getCard("a").dblclick();
  await client.call("move_canvas", { filename: "plan", to: "renamed" });
  await host.frame.getByRole("textbox").fill("line\n".repeat(10));
  await host.frame.locator(".title", { hasText: "renamed" }).waitFor();
  await waitUntil(() => box.readJson("renamed.canvas").nodes[0].height >= 10 * 24);
});

test("pans, zooms, fits, and follows the host's theme, language and display mode", async (t) => {
  const variables = {
    "--color-background-secondary": "light-dark(rgb(250, 240, 230), rgb(10, 20, 30))",
    "--from-a-later-host": "1",
  };
  const context = {
    theme: "light",
    styles: { variables },
    locale: "zh-CN",
    availableDisplayModes: ["inline", "fullscreen"],
  };
  const { box, host } = await startViewer(t, { context, args: ["--read-only"] });
  await host.showPlan();
  const getBounds = () => host.getCard("a").boundingBox();
  const fitted = await getBounds();
  await dragBy(host, host.getCard("a"), 50, 0);
  await waitUntil(async () => (await getBounds()).x === fitted.x + 50);
  await host.getButton("放大").click();
  await waitUntil(async () => (await getBounds()).width > fitted.width);
  await host.getButton("缩放至适合").click();
  await waitUntil(async () => (await getBounds()).x === fitted.x);
  assert.deepEqual(box.readJson("plan.canvas"), PLAN);

  const getBackground = () => host.frame.locator("main").evaluate((main) => main.style.backgroundColor);
  assert.equal(await getBackground(), "rgb(250, 240, 230)");
  await host.send("sendHostContextChange", { theme: "dark" });
  await waitUntil(async () => (await getBackground()) === "rgb(10, 20, 30)");

  const getHeight = async () => (await host.page.locator("iframe").boundingBox()).height;
  await host.getButton("全屏").click();
  await waitUntil(async () => (await getHeight()) === 600);
  await host.getButton("退出全屏").click();
  await waitUntil(async () => (await getHeight()) === 480);

  await host.getCard("a").click();
  await host.getButton("在编辑器中打开").click();
  await waitUntil(() => host.links.length > 0);
  assert.match(host.links[0], new RegExp(`^${box.url}/#folder=\\w+&canvas=plan.canvas&id=a$`));
});

test("a host that allows no calls still shows the canvas, as text and nothing more", async (t) => {
  const { host } = await startViewer(t, { capabilities: {}, strip: true, canvas: { nodes: UNTRUSTED_NODES } });
  await host.run("read_canvas", { filename: "plan" });
  await host.getCard("h2").getByText("run").click();
  await host.getCard("h1").dblclick();
  const title = await host.frame.locator("html").evaluate((html) => html.ownerDocument.title);
  assert.deepEqual(
    [title, host.calls, await host.frame.locator("textarea, iframe, img[src^=http]").count()],
    ["Canvas", [], 0],
  );
});

test("notes and images appear with --share-files only, and only those that cards point at", async (t) => {
  const createFileCard = (id, name, x) => ({ id, type: "file", file: name, x, y: 0, width: 250, height: 250 });
  const canvas = { nodes: [createFileCard("n", "note.md", 0), createFileCard("i", "pixel.svg", 300)] };
  for (const args of [[], ["--share-files"]]) {
    const { box, client, host } = await startViewer(t, { args, canvas });
    for (const [name, text] of [
      ["note.md", "Private words"],
      ["other.md", "x"],
      ["pixel.svg", PIXEL],
    ])
      box.write(name, text);
    await host.run("read_canvas", { filename: "plan" });
    await host
      .getCard("n")
      .getByText(args.length ? "Private words" : "not shared")
      .waitFor();
    if (args.length) await host.getCard("i").locator("img").waitFor();
    assert.equal(
      (await client.callExpectingError("view_canvas", { filename: "plan", file: "other.md" })).code,
      "NOT_SERVED",
    );
    const { path } = await client.call("export_canvas", { filename: "plan", format: "html" });
    assert.equal(fs.readFileSync(path, "utf8").includes("Private words"), args.length > 0);
  }
});

test("the HTML export is interactive on its own, and runs nothing from the canvas", async (t) => {
  const box = await createSandbox(t);
  const filename = "<b>&amp;<!--";
  box.write("pixel.svg", PIXEL);
  box.write(`${filename}.canvas`, {
    nodes: [...UNTRUSTED_NODES, { ...createCard("i", "", 300, 200), type: "file", file: "pixel.svg" }],
  });
  const client = await connectClient(box, { args: ["--share-files"] });
  const { path, mime_type } = await client.call("export_canvas", { filename, format: "html", save_as: "page.html" });
  await box.run(["stop"]);
  const page = await createOfflinePage(browser);
  await page.goto(pathToFileURL(path).href);
  await page.locator('.card[data-id="i"] img').waitFor();
  await page.locator('.card[data-id="h2"]').getByText("run").click();
  const getWidth = async () => (await page.locator('.card[data-id="h1"]').boundingBox()).width;
  await page.getByRole("button", { name: "Zoom out" }).click();
  await waitUntil(async () => (await getWidth()) < 200);
  assert.deepEqual([mime_type, await page.title(), page.errors, page.requests], ["text/html", filename, [], []]);
});

// The editor with concurrent agents, tabs and external programs, and while the daemon is stopped.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { createCard, Editor, createEditorFixture, createPlan, updateNodes } from "../support/editor.js";
import { waitUntil } from "../support/sandbox.js";

const start = createEditorFixture();

const getAuthors = async (agent) =>
  (await agent.call("canvas_history", { filename: "plan" })).revisions.map((entry) => entry.author);

test("two tabs and an agent see each other's changes, and each undoes only its own", async (t) => {
  const { editor, box, profile } = await start(t, createPlan());
  const [other, agent] = await Promise.all([
    Editor.open(profile, box, "plan.canvas"),
    connectClient(box, { name: "scribe" }),
  ]);
  const camera = await editor.getCamera();

  await editor.drag([100, 350], [300, 350], async () => {
    const add_nodes = [createCard("far", 9000, 9000)];
    await agent.call("edit_canvas", {
      filename: "plan",
      add_nodes,
      update_nodes: [{ id: "c", text: "by the agent", x: 40 }],
    });
    await editor.page.locator(".author-tag", { hasText: "scribe" }).waitFor();
    await editor.getCard("c").getByText("by the agent").waitFor();
    assert.equal(await editor.getCard("c").evaluate((card) => card.offsetLeft), 200);
  });
  assert.deepEqual((await editor.readFile()).node("c"), createCard("c", 200, 300, { text: "by the agent" }));
  assert.deepEqual(await editor.getCamera(), camera);

  await other.doubleClick([600, 50]);
  await other.enterText(" from the other tab");
  await editor.getCard("b").getByText("b from the other tab").waitFor();
  await updateNodes(agent, { id: "a", color: "1" });
  await editor.keyboard.press("Control+z");
  await editor.keyboard.press("Control+z");
  const file = await editor.readFile();
  assert.deepEqual([file.node("c").x, file.node("a").color, file.node("b").text], [40, "1", "b from the other tab"]);
  await waitUntil(() => other.getCard("c").evaluate((card) => card.offsetLeft === 40));

  await updateNodes(agent, { id: "far", text: "look here" });
  await editor.getButton("Show").click();
  await editor.getCard("far").getByText("look here").waitFor();
});

test("an agent reads the selection and shows cards", async (t) => {
  const { editor, box } = await start(t, createPlan(), {
    files: { "other.canvas": { nodes: [createCard("x", 0, 0), createCard("y", 5000, 0)] } },
  });
  const agent = await connectClient(box);
  await editor.drag([-40, -40], [60, 340]);
  const [{ browser_session_id }] = (await agent.call("list_sessions")).sessions;
  const state = await waitUntil(async () => {
    const state = await agent.call("get_state", { browser_session_id });
    return state.selection.length === 2 && state.viewport?.x < -100 && state;
  });
  assert.deepEqual([state.filename, state.selection, state.viewport.zoom], ["plan.canvas", ["a", "c"], 1]);

  await agent.call("show_canvas", { filename: "other", ids: ["y"] });
  await editor.getCard("y").waitFor();
  assert.deepEqual(await editor.getSelectedIds(), ["y"]);
  await editor.page.goBack();
  await editor.getCard("a").waitFor();
});

test("typing continues through an external write, and both texts are kept", async (t) => {
  const { editor, box } = await start(t, createPlan());
  const writeExternally = (change) => {
    const canvas = box.readJson("plan.canvas");
    change(canvas);
    box.write("plan.canvas", canvas);
  };
  await editor.doubleClick([100, 50]);
  await editor.keyboard.type(" typed");
  writeExternally(({ nodes }) => {
    nodes[0].text = "from Obsidian";
    nodes[1].text = "b too";
  });
  await editor.getCard("b").getByText("b too").waitFor();
  await editor.enterText(" on");
  assert.equal((await editor.readFile()).node("a").text, "a typed on\nfrom Obsidian");

  await editor.doubleClick([100, 350]);
  await editor.keyboard.type(" still");
  writeExternally(({ nodes }) => nodes.pop());
  await editor.getCard("c").waitFor({ state: "detached" });
  await editor.enterText(" here");
  assert.deepEqual((await editor.readFile()).node("c"), createCard("c", 0, 300, { text: "c still here" }));
});

test("offline edits survive leaving the page and are saved once", async (t) => {
  const { editor, box, profile } = await start(t, createPlan());
  const offline = editor.page.getByText("canvasd is not answering.");
  await box.killDaemon();
  await offline.waitFor();
  await editor.doubleClick([600, 350]);
  await editor.enterText("offline");
  await editor.drag([100, 350], [200, 350]);
  await editor.keyboard.press("Delete");
  await editor.keyboard.press("Control+z");
  assert.deepEqual(box.readJson("plan.canvas"), createPlan());

  const agent = await connectClient(box);
  await offline.waitFor({ state: "detached" });
  const file = await editor.readFile();
  assert.deepEqual([file.nodes.map((node) => node.text), file.node("c").x], [["a", "b", "c", "offline"], 100]);
  assert.deepEqual(
    (await getAuthors(agent)).filter((author) => author === "editor"),
    ["editor", "editor"],
  );

  await agent.close();
  await box.killDaemon();
  await offline.waitFor();
  await editor.doubleClick([100, 50]);
  await editor.keyboard.type(" unsent");
  editor.page.on("dialog", (dialog) => dialog.accept());
  await editor.page.goto("about:blank");
  const next = await Editor.open(profile, box, "plan.canvas");
  assert.equal((await next.readFile()).node("a").text, "a unsent");
});

test("a write whose response was lost is applied once", async (t) => {
  const { box, profile } = await start(t, null, { files: { "plan.canvas": createPlan() } });
  let dropsFrames = false;
  await profile.routeWebSocket("**/bridge", (tab) => {
    tab.connectToServer().onMessage((frame) => dropsFrames || tab.send(frame));
  });
  const editor = await Editor.open(profile, box, "plan.canvas");
  dropsFrames = true;
  await editor.doubleClick([100, 50]);
  await editor.enterText(" once");
  await waitUntil(() => box.read("plan.canvas").includes("a once"));
  await box.killDaemon();
  const agent = await connectClient(box);
  await updateNodes(agent, { id: "a", text: "rewritten since" });
  await box.killDaemon();
  dropsFrames = false;
  await agent.call("list_canvases");
  assert.equal((await editor.readFile()).node("a").text, "rewritten since");
  assert.deepEqual((await getAuthors(agent)).slice(0, -1), ["test-client", "editor"]);
});

test("a corrupt or deleted canvas shows the cause, and its last good revision can be restored", async (t) => {
  const { editor, box } = await start(t, createPlan());
  const [good, broken] = [box.read("plan.canvas"), '{"nodes":[{"id":"a",\n<<<<<<< HEAD'];
  box.write("plan.canvas", broken);
  await editor.page.getByText("This canvas cannot be read.").waitFor();
  await editor.drag([100, 350], [200, 350]);
  await editor.page.locator('.save-state[data-state="blocked"]').waitFor();
  assert.equal(box.read("plan.canvas"), broken);
  box.write("plan.canvas", good);
  assert.equal((await editor.readFile()).node("c").x, 100);

  box.write("plan.canvas", broken);
  await editor.page.reload();
  await editor.page.getByText("“plan” cannot be read").waitFor();
  assert.match(await editor.page.locator(".error-detail").textContent(), /line \d/);
  await editor.getButton("Restore the last good revision").click();
  await editor.getCard("c").waitFor();
  assert.equal((await editor.readFile()).node("c").x, 100);

  fs.rmSync(box.resolvePath("plan.canvas"));
  await editor.page.getByText("This canvas was deleted.").waitFor();
  await editor.getButton("Restore the last good revision").click();
  assert.equal((await editor.readFile()).node("c").x, 100);
});

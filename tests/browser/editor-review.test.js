// Reviewing and reverting what other authors did.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { CHROMIUM_ONLY } from "../support/browser.js";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, createEditorFixture, createPlan, updateNodes } from "../support/editor.js";
import { waitUntil } from "../support/sandbox.js";

const start = createEditorFixture();
const OTHER_CANVAS = { "other.canvas": { nodes: [createCard("x", 0, 0)] } };

/** Opens a plan in which revision 2 edits "a", removes "b" and adds "far", and revision 3 colours "a". */
async function startWithAgentEdits(t) {
  const canvas = { ...createPlan(), edges: [createEdge("ab", "a", "b")] };
  canvas.nodes[0].text = "ship in May";
  const { editor, box } = await start(t, canvas);
  const agent = await connectClient(box, { name: "scribe" });
  await agent.call("edit_canvas", {
    filename: "plan",
    add_nodes: [createCard("far", 9000, 9000)],
    update_nodes: [{ id: "a", text: "ship in June" }],
    remove_node_ids: ["b"],
  });
  await updateNodes(agent, { id: "a", color: "1" });
  await editor.getButton("History").click();
  const getRow = (revision) => editor.page.locator(".list-item", { hasText: `#${revision} ` });
  return { editor, box, agent, getRow };
}

test("a revision is shown as a diff, and next and previous bring each change into view", async (t) => {
  const { editor, agent, getRow } = await startWithAgentEdits(t);
  await getRow(2).locator(".revision").click();
  const changes = editor.page.getByRole("list", { name: "Changes" }).getByRole("listitem");
  await changes.first().waitFor();
  assert.deepEqual(await changes.locator("small").allTextContents(), ["Edited", "Removed", "Added", "Removed"]);

  await editor.getButton("Next change").click();
  const card = editor.getCard("a");
  assert.deepEqual([await card.locator("del").textContent(), await card.locator("ins").textContent()], ["May", "June"]);
  await editor.keyboard.press(".");
  assert.equal(await editor.getCard("b").getAttribute("data-change"), "removed");
  await editor.keyboard.press(".");
  assert.equal(await editor.getCard("far").getAttribute("data-change"), "added");
  await card.waitFor({ state: "detached" });
  await editor.keyboard.press(",");
  await editor.getCard("b").waitFor();

  const [{ browser_session_id }] = (await agent.call("list_sessions")).sessions;
  await waitUntil(async () => (await agent.call("get_state", { browser_session_id })).revision === 2);
  await editor.keyboard.press("Delete");
  await editor.getButton("Done").click();
  await editor.getCard("b").waitFor({ state: "detached" });
  assert.equal((await agent.call("canvas_history", { filename: "plan" })).revision, 3);
});

test("one element's change or one revision is reverted while later work stays", async (t) => {
  const { editor, getRow } = await startWithAgentEdits(t);
  await getRow(2).locator(".revision").click();
  const revertElement = (name) =>
    editor.page
      .locator(".changes > li", { hasText: name })
      .first()
      .getByRole("button", { name: "Revert this element" })
      .click();
  await revertElement("Removed");
  await revertElement("Edited");
  let file = await editor.waitForFile((file) => file.node("a").text === "ship in May");
  assert.deepEqual(
    [file.node("a").color, file.node("b"), file.edges, !!file.node("far")],
    ["1", createCard("b", 500, 0), [createEdge("ab", "a", "b")], true],
  );

  await getRow(3).getByRole("button", { name: "Undo this change" }).click();
  file = await editor.waitForFile((file) => !file.node("a").color);
  assert.deepEqual([file.node("a").text, file.nodes.length], ["ship in May", 4]);
});

test("restoring a revision asks first", async (t) => {
  const { editor, getRow } = await startWithAgentEdits(t);
  await getRow(1).locator(".revision").click();
  await editor.page.getByRole("toolbar", { name: "Review" }).getByRole("button", { name: "More" }).click();
  await editor.chooseMenuItem("Restore this revision");
  await editor.page.getByText("All later changes leave the canvas.").waitFor();
  await editor.getButton("Restore").click();
  await editor.waitForFile((file) => file.node("b") && !file.node("far"));
});

test("the sidebar marks a canvas that others changed, and opening it offers everything since the last visit", async (t) => {
  const { editor, box } = await start(t, createPlan(), { files: OTHER_CANVAS });
  const agent = await connectClient(box, { name: "scribe" });
  const mark = editor.page.getByRole("navigation").getByRole("img", { name: "Changed by scribe" });
  await editor.getButton("other").click();
  await editor.getCard("x").waitFor();
  await updateNodes(agent, { id: "a", text: "first" });
  await updateNodes(agent, { id: "c", x: 260 });
  await mark.waitFor();
  await editor.page.reload();
  await editor.getButton("plan Changed by scribe").click();
  await editor.page.getByText("Changed by scribe since you last looked.").waitFor();
  await editor.getButton("Review").click();
  await editor.getCard("a").locator("ins").waitFor();
  assert.deepEqual(await editor.page.locator(".changes small").allTextContents(), ["Edited", "Moved"]);
  await mark.waitFor({ state: "detached" });
});

test("a card that an agent deletes is marked with the agent's name", async (t) => {
  const { editor, box } = await start(t, createPlan());
  const agent = await connectClient(box, { name: "scribe" });
  await Promise.all([
    editor.page.locator(".author-tag", { hasText: "scribe" }).waitFor(),
    agent.call("edit_canvas", { filename: "plan", remove_node_ids: ["b"] }),
  ]);
});

test("a deleted canvas is listed and restored, and its deletion can be reviewed", async (t) => {
  const { editor, box } = await start(t, createPlan(), { files: OTHER_CANVAS });
  await (await connectClient(box)).call("delete_canvas", { filename: "other" });
  await editor.page.reload();
  await editor.page.getByRole("button", { name: /^Deleted canvases/ }).click();
  await editor.getButton("Restore “other”").click();
  await editor.getCard("x").waitFor();
  assert.deepEqual(box.readJson("other.canvas"), OTHER_CANVAS["other.canvas"]);
  await editor.getButton("History").click();
  await editor.page.locator(".revision", { hasText: "#2 " }).click();
  await editor.page.locator('.card[data-change="removed"]').waitFor();
});

test("a canvas is moved to another directory by dragging and from its menu", CHROMIUM_ONLY, async (t) => {
  const { editor, box } = await start(t, createPlan(), { files: { "archive/old.canvas": {} } });
  await editor.getButton("plan").first().dragTo(editor.getButton("archive"));
  await waitUntil(() => fs.existsSync(box.resolvePath("archive/plan.canvas")));
  await editor.getButton("old").click({ button: "right" });
  await editor.chooseMenuItem("Move to a folder");
  await editor.page.getByRole("dialog").getByRole("button", { name: "vault" }).click();
  await waitUntil(() => fs.existsSync(box.resolvePath("old.canvas")));
});

test("show_canvas returns while the user types, and the tab offers the jump", async (t) => {
  const { editor, box } = await start(t, createPlan());
  const agent = await connectClient(box, { name: "scribe" });
  await editor.doubleClick([100, 50]);
  const { message } = await agent.call("show_canvas", { filename: "plan", ids: ["b"] });
  assert.match(message, /offer/);
  await editor.getButton("Show").click();
  assert.deepEqual(await editor.getSelectedIds(), ["b"]);
});

test("history summaries and errors are in the interface's language", async (t) => {
  const { editor, box } = await start(t, createPlan(), { locale: "zh-CN" });
  const agent = await connectClient(box);
  await agent.call("edit_canvas", {
    filename: "plan",
    update_nodes: [{ id: "a", x: 20 }],
    remove_node_ids: ["b", "c"],
  });
  await editor.getButton("历史记录").click();
  await editor.page.locator(".revision").nth(1).waitFor();
  for (const summary of await editor.page.locator(".revision > span").allTextContents())
    assert.doesNotMatch(summary, /[a-z]{2}/i);
  await editor.getButton("新建白板").click();
  for (const [name, message] of [
    ["plan", "已存在同名白板。"],
    ["../x", "无法使用该名称"],
  ]) {
    await editor.page.getByLabel("名称").fill(name);
    await editor.keyboard.press("Enter");
    await editor.page.getByRole("alert").getByText(message).waitFor();
  }
});

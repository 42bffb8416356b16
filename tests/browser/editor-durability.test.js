// Typed text survives concurrent writers, crashes, renames, stale saves and a change of port.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { CHROMIUM_ONLY } from "../support/browser.js";
import { connectClient } from "../support/clients.js";
import {
  createCard,
  createEdge,
  createEditorFixture,
  createPlan,
  Editor,
  updateNodes,
  overlaps,
} from "../support/editor.js";
import { createRandom } from "../support/random.js";
import { findFreePort, REPOSITORY_ROOT, waitUntil } from "../support/sandbox.js";

const start = createEditorFixture();
const getTexts = (canvas) => canvas.nodes.map((node) => node.text);

/** Types `text` at the end of the card at `point` and saves it without closing the text editor. */
async function typeAndAutosave(editor, point, text) {
  await editor.doubleClick(point);
  await editor.keyboard.press("Control+End");
  await editor.keyboard.insertText(text);
  await editor.keyboard.press("Control+s");
  await waitUntil(() => editor.box.read(editor.filename).includes(text.trim()));
}

test("autosaved text survives an agent that overwrites or deletes it before typing ends", async (t) => {
  const { editor, box } = await start(t, { ...createPlan(), edges: [createEdge("ab", "a", "b")] });
  const agent = await connectClient(box);
  await typeAndAutosave(editor, [100, 50], "\ntyped line");
  await updateNodes(agent, { id: "a", text: "a\nagent line" });
  await editor.keyboard.press("Escape");
  await editor.waitForFile((file) => file.node("a").text === "a\ntyped line\nagent line");

  await typeAndAutosave(editor, [100, 350], " survives");
  await agent.call("edit_canvas", { filename: "plan", remove_node_ids: ["c"] });
  await editor.getCard("c").waitFor({ state: "detached" });
  await editor.keyboard.press("Escape");
  await editor.waitForFile((file) => file.node("c")?.text === "c survives");

  await typeAndAutosave(editor, [350, 50], "edge label");
  await agent.call("edit_canvas", { filename: "plan", remove_node_ids: ["b"] });
  await editor.getCard("b").waitFor({ state: "detached" });
  await editor.keyboard.press("Escape");
  const file = await editor.waitForFile((file) => getTexts(file).includes("edge label"));
  assert.equal(file.node("b"), undefined);
});

test("offline edits and text being typed survive a crash of the tab, and are saved once", CHROMIUM_ONLY, async (t) => {
  const { editor, box, profile } = await start(t, createPlan());
  await editor.stopDaemon();
  await editor.doubleClick([600, 350]);
  await editor.enterText("new card");
  await editor.doubleClick([100, 50]);
  await editor.keyboard.type(" unfinished");
  await editor.crash();

  const expected = ["a unfinished", "b", "c", "new card"];
  const reopened = await Editor.open(profile, box, "plan.canvas");
  assert.deepEqual(getTexts(await reopened.readFile()), expected);
  await updateNodes(await connectClient(box), { id: "a", text: "replaced knowingly" });
  await reopened.page.reload();
  assert.deepEqual(getTexts(await reopened.readFile()), expected.with(0, "replaced knowingly"));
});

test("an open tab saves the edits of a tab that closes, but not before it closes", async (t) => {
  const { editor, box, profile } = await start(t, createPlan());
  await editor.doubleClick([100, 50]);
  await editor.stopDaemon();
  await editor.keyboard.type(" unsent");
  await editor.page.evaluate(() => (WebSocket.prototype.send = () => {}));
  const other = await Editor.open(profile, box, "plan.canvas");
  assert.equal((await other.readFile()).node("a").text, "a");
  await editor.page.close();
  await other.waitForFile((file) => file.node("a").text === "a unsent");
});

test("an open tab and a closed tab follow a rename made while the daemon was stopped", async (t) => {
  const { editor, box, profile } = await start(t, createPlan());
  await editor.stopDaemon();
  await editor.doubleClick([100, 50]);
  await editor.enterText(" first");
  fs.renameSync(box.resolvePath("plan.canvas"), box.resolvePath("renamed.canvas"));
  await box.serve();
  await editor.page.locator(".title", { hasText: "renamed" }).waitFor();
  editor.filename = "renamed.canvas";
  assert.equal((await editor.readFile()).node("a").text, "a first");
  await (
    await connectClient(box)
  ).call("edit_canvas", { filename: "renamed", update_nodes: [{ id: "b", text: "still live" }] });
  await editor.getCard("b").getByText("still live").waitFor();

  await editor.stopDaemon();
  await editor.doubleClick([100, 350]);
  await editor.enterText(" second");
  await editor.page.close();
  fs.renameSync(box.resolvePath("renamed.canvas"), box.resolvePath("final.canvas"));
  const reopened = await Editor.open(profile, box, "final.canvas");
  assert.deepEqual(getTexts(await reopened.readFile()), ["a first", "still live", "c second"]);
  assert.deepEqual(fs.readdirSync(box.vault), ["final.canvas"]);
});

test("the work that several stale saves dropped is restored, with both versions of a conflict", async (t) => {
  const { editor, box } = await start(t, createPlan());
  const staleCopy = createPlan();
  const saveStaleCopy = async (id, text) => {
    staleCopy.nodes.find((node) => node.id === id).text = text;
    box.write("plan.canvas", staleCopy);
    await editor.getCard(id).getByText(text).waitFor();
  };
  await editor.doubleClick([600, 350]);
  await editor.enterText("first card");
  await editor.doubleClick([600, 50]);
  await editor.enterText(" typed");
  await editor.waitUntilSaved();
  await saveStaleCopy("b", "external b");
  await editor.doubleClick([350, 200]);
  await editor.enterText("second card");
  await editor.waitUntilSaved();
  await saveStaleCopy("c", "external c");

  await editor.getButton("Put them back").click();
  const expected = ["first card", "second card", "b typed", "external b", "external c"];
  await editor.waitForFile((file) => expected.every((text) => getTexts(file).join("\n").includes(text)));
  await editor.page.reload();
  await editor.waitUntilSaved();
  assert.equal(await editor.getButton("Put them back").count(), 0);
});

test("the offer to restore a stale save follows history", async (t) => {
  const { editor, box } = await start(t, createPlan(), {
    files: { "other.canvas": { nodes: [createCard("x", 0, 0)] } },
  });
  const offer = editor.getButton("Put them back");
  await editor.doubleClick([600, 350]);
  await editor.enterText("dropped card");
  await editor.waitUntilSaved();
  await editor.getButton("other").click();
  await editor.getCard("x").waitFor();
  await editor.stopDaemon();
  const staleCopy = createPlan();
  staleCopy.nodes[1].color = "2";
  box.write("plan.canvas", staleCopy);
  const agent = await connectClient(box);
  await editor.waitUntilSaved();
  await editor.page.getByRole("navigation").getByText("plan", { exact: true }).click();
  await offer.waitFor();
  await editor.page.reload();
  await offer.waitFor();

  const { revision } = await agent.call("canvas_history", { filename: "plan" });
  await agent.call("redo", { filename: "plan", revision });
  await offer.waitFor({ state: "detached" });
  assert.deepEqual(getTexts(await editor.readFile()).sort(), ["a", "b", "c", "dropped card"]);
});

test(
  "a duplicated or pasted group covers nothing, so dragging it leaves the original's cards",
  CHROMIUM_ONLY,
  async (t) => {
    const group = { id: "g", type: "group", label: "Group", x: -20, y: -20, width: 240, height: 140 };
    const { editor } = await start(
      t,
      { nodes: [group, createCard("a", 0, 0)] },
      { permissions: ["clipboard-read", "clipboard-write"] },
    );
    await editor.click([0, -45]);
    await editor.keyboard.press("Control+c");
    await editor.keyboard.press("Control+d");
    await editor.hover([100, 50]);
    await editor.keyboard.press("Control+v");
    await editor.keyboard.press("ArrowRight");
    const { nodes } = await editor.waitForFile((file) => file.nodes.length === 6);
    const groups = nodes.filter((node) => node.type === "group");
    assert.deepEqual(
      groups.map((a) => groups.filter((b) => overlaps(a, b)).length),
      [1, 1, 1],
    );
    assert.deepEqual(nodes.slice(0, 2), [group, createCard("a", 0, 0)]);
  },
);

test("edits are carried to a daemon that returns on another port, and apply once", CHROMIUM_ONLY, async (t) => {
  const { editor, box, profile } = await start(t, createPlan(), { permissions: ["clipboard-read", "clipboard-write"] });
  await editor.stopDaemon();
  await editor.doubleClick([100, 50]);
  await editor.enterText(" stranded");
  await editor.getButton("Copy the changes").click();

  const {
    url,
    env: { MCP_PORT },
  } = box;
  box.env.MCP_PORT = String(await findFreePort());
  box.url = `http://127.0.0.1:${box.env.MCP_PORT}`;
  await box.serve();
  const moved = await Editor.open(profile, box, "plan.canvas");
  await moved.keyboard.press("Control+v");
  await moved.getButton("Save").click();
  await moved.waitForFile((file) => file.node("a").text === "a stranded");
  await moved.doubleClick([100, 50]);
  await moved.keyboard.press("Control+a");
  await moved.enterText("rewritten");
  await moved.waitUntilSaved();

  await moved.stopDaemon();
  Object.assign(box, { url, env: { ...box.env, MCP_PORT } });
  await box.serve();
  assert.deepEqual(getTexts(await editor.readFile()), ["rewritten", "b", "c"]);
});

test("the unsent edits that version 0.1.0 stored are saved completely", async (t) => {
  const fixture = JSON.parse(fs.readFileSync(path.join(REPOSITORY_ROOT, "tests/fixtures/unsent-edits-0.1.0.json")));
  const { editor } = await start(t, fixture.canvas);
  const storageKey = await editor.page.evaluate((value) => {
    const key = `canvasd.unsent.${localStorage.getItem("canvasd.folder")}`;
    localStorage.setItem(key, value);
    return key;
  }, fixture.storedValue);
  await editor.page.reload();
  const { nodes, edges } = await editor.readFile();
  const sortById = (elements) => elements.toSorted((a, b) => a.id.localeCompare(b.id));
  assert.deepEqual([nodes, edges].map(sortById), [fixture.expected.nodes, fixture.expected.edges].map(sortById));
  assert.equal(await editor.page.evaluate((key) => localStorage.getItem(key), storageKey), null);
});

for (const seed of process.env.CANVASD_SEEDS?.split(",").map(Number) ?? [1, 2]) {
  test(`every typed word survives autosaves, agent writes, reloads and daemon restarts (seed ${seed})`, async (t) => {
    const ids = ["a", "b", "c"];
    const nodes = ids.map((id, index) => createCard(id, index * 280, 0, { width: 260, height: 600 }));
    const { editor, box } = await start(t, { nodes });
    const agent = await connectClient(box);
    const random = createRandom(seed);
    const [words, log] = [[], []];
    /** The card being typed in, the words typed before that began, and the texts that the agent has read since. */
    let session;
    editor.page.on("dialog", (dialog) => dialog.accept());

    const readCanvas = () => agent.call("read_canvas", { filename: "plan" });
    const steps = {
      async type() {
        if (!session) {
          const id = random.pick(ids);
          await editor.getCard(id).dblclick({ position: { x: 100, y: 400 } });
          await editor.keyboard.press("Control+End");
          session = { id, earlierWords: words.filter((word) => word.startsWith(`${id}-`)), readTexts: [] };
          await steps.agentReads();
        }
        words.push(`${session.id}-word${words.length}.`);
        await editor.keyboard.insertText(random.pick([" ", "\n"]) + words.at(-1));
      },
      async autosave() {
        await editor.keyboard.press("Control+s");
        // Half of the autosaves are left in flight, to race the next step.
        if (random.below(2))
          await readCanvas().then(() => editor.page.locator('[data-state="editing"], [data-state="saved"]').waitFor());
      },
      async finishTyping() {
        await editor.keyboard.press("Escape");
        session = undefined;
      },
      async agentReads() {
        const text = (await readCanvas()).nodes.find(({ id }) => id === session?.id)?.text;
        if (text && session.earlierWords.every((word) => text.includes(word))) session.readTexts.push(text);
      },
      async agentOverwritesFromEarlierRead() {
        if (!session?.readTexts.length) return steps.agentReads();
        const update_nodes = [{ id: session.id, text: `${random.pick(session.readTexts)}\nagent ${log.length}` }];
        await agent.callTool({ name: "edit_canvas", arguments: { filename: "plan", update_nodes } });
      },
      async agentAppends() {
        const { nodes, revision } = await readCanvas();
        const { id, text } = random.pick(nodes);
        const update_nodes = [{ id, text: `${text}\nagent ${log.length}` }];
        await agent.callTool({
          name: "edit_canvas",
          arguments: { filename: "plan", update_nodes, expected_revision: revision },
        });
      },
      async reload() {
        await readCanvas();
        await editor.page.reload();
        await editor.getCard("a").waitFor();
        session = undefined;
      },
      async killDaemon() {
        await readCanvas();
        await box.killDaemon();
      },
    };
    const weights = {
      type: 8,
      autosave: 4,
      finishTyping: 1,
      agentReads: 2,
      agentOverwritesFromEarlierRead: 4,
      agentAppends: 2,
      reload: 1,
      killDaemon: 1,
    };
    const choices = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
    while (log.length < 80) {
      log.push(random.pick(choices));
      await steps[log.at(-1)]();
    }
    await steps.finishTyping();
    await readCanvas();

    const text = getTexts(await editor.readFile()).join("\n");
    assert.ok(words.length > 10);
    assert.deepEqual(
      words.filter((word) => text.split(word).length !== 2),
      [],
      `${log.join(" ")}\n${text}`,
    );
  });
}

// The daemon's side of the editor: `open`, pairings, files, the tab's frames, and what agents see of tabs.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import {
  EditorTab,
  createEditorLink,
  parseLinkFragment,
  readRedirectTarget,
  redeemPairingCode,
} from "../support/editor-tab.js";
import { MAP_ORIGIN, BridgeSocket, createAuthHeaders, sendHttpRequest, startHttpDaemon } from "../support/http.js";
import { waitUntil, createSandbox } from "../support/sandbox.js";

const createLabelledCard = (id, overrides) => ({
  id,
  type: "text",
  text: id,
  x: 0,
  y: 0,
  width: 250,
  height: 60,
  ...overrides,
});
const PLAN = {
  nodes: [createLabelledCard("a", { mine: 1 }), createLabelledCard("b", { x: 400 })],
  edges: [{ id: "ab", fromNode: "a", toNode: "b" }],
};
const createRecolorRequest = (color) => ({ filename: "plan", update_nodes: [{ id: "a", color }] });

async function startWithOpenTab(t) {
  const box = await startHttpDaemon(t);
  box.write("plan.canvas", PLAN);
  const tab = await EditorTab.connect(box);
  const { result: opened } = await tab.sendRequest({ type: "open", filename: "plan" });
  return { box, tab, opened, agent: await connectClient(box, { name: "agent" }) };
}

test("open starts the daemon, prints only the link, and selects the workspace", async (t) => {
  const box = await createSandbox(t);
  const [vault, plainDirectory] = [path.join(box.directory, "other vault"), path.join(box.directory, "loose")];
  for (const directory of [`${vault}/.obsidian`, `${vault}/sub`, plainDirectory])
    fs.mkdirSync(directory, { recursive: true });
  for (const file of [`${vault}/sub/计划 #1&.canvas`, `${plainDirectory}/x.canvas`]) fs.writeFileSync(file, "{}");
  box.write("plans/q1.canvas", {});
  const envWithoutRoot = { OUTPUT_PATH: undefined };
  for (const [args, options, directory, canvas] of [
    [[], {}, box.vault, null],
    [[box.resolvePath("plans/q1.canvas")], {}, box.vault, "plans/q1.canvas"],
    [["plans/q1"], {}, box.vault, "plans/q1.canvas"],
    [["new folder"], {}, path.join(box.directory, "new folder"), null],
    [["other vault/sub"], {}, `${vault}/sub`, null],
    [[`${vault}/sub/计划 #1&.canvas`], {}, vault, "sub/计划 #1&.canvas"],
    [["../loose/x.canvas"], { cwd: vault }, plainDirectory, "x.canvas"],
    [[], { cwd: `${vault}/sub`, env: envWithoutRoot }, vault, null],
    [[], { cwd: plainDirectory, env: envWithoutRoot }, plainDirectory, null],
  ]) {
    const { stdout } = await box.run(["open", "--no-browser", ...args], options);
    assert.match(stdout, new RegExp(`^${box.url}/#\\S+\n$`));
    const [link, paired] = [parseLinkFragment(stdout), await redeemPairingCode(box, stdout)];
    assert.deepEqual(
      [paired.folder.path, paired.folder.id, link.get("canvas")],
      [directory, link.get("folder"), canvas],
    );
  }
  const missing = await box.run(["open", "--no-browser", "nowhere.canvas"]);
  assert.deepEqual([missing.code, missing.stdout], [2, ""]);
  assert.match(missing.stderr, /nowhere/);
});

test("a code works once; a pairing lasts, from the daemon's origin alone, until it is revoked", async (t) => {
  const box = await startHttpDaemon(t, ["--log-level", "trace"]);
  const link = await createEditorLink(box);
  const { token } = await redeemPairingCode(box, link);
  assert.equal((await redeemPairingCode(box, link)).status, 401);
  assert.equal((await redeemPairingCode(box, await createEditorLink(box), token)).token, token);
  assert.notEqual((await redeemPairingCode(box, await createEditorLink(box, [box.home]), token)).token, token);
  await assert.rejects(EditorTab.connect(box, { token, origin: MAP_ORIGIN }), /1008/);
  assert.equal((await sendHttpRequest(box, "GET", "/sse", createAuthHeaders(token))).statusCode, 401);
  const file = path.join(box.configDirectory, "editor-pairings.json");
  const stored = fs.readFileSync(file, "utf8");
  assert.deepEqual([JSON.parse(stored).version, fs.statSync(file).mode & 0o777], [1, 0o600]);
  assert.ok(
    ![stored, box.daemon.log].some(
      (text) => text.includes(token) || text.includes(parseLinkFragment(link).get("code")),
    ),
  );

  await box.killDaemon();
  await box.serve();
  const samePairingTabs = [
    await EditorTab.connect(box, { token, id: "one" }),
    await EditorTab.connect(box, { token, id: "two" }),
  ];
  const other = await EditorTab.connect(box);
  samePairingTabs[0].send({ type: "forget" });
  assert.deepEqual(await Promise.all(samePairingTabs.map((tab) => tab.closed)), [1008, 1008]);
  await assert.rejects(EditorTab.connect(box, { token }), /1008/);
  assert.equal((await other.sendRequest({ type: "files" })).type, "reply");

  const unused = await createEditorLink(box);
  await box.run(["reset-pairing"]);
  assert.equal(await other.closed, 1008);
  await assert.rejects(EditorTab.connect(box, { token: other.token }), /1008/);
  assert.equal((await redeemPairingCode(box, unused)).status, 401);
});

test("the page has a strict policy, and files are served only to their workspace's pairing", async (t) => {
  const box = await startHttpDaemon(t);
  const policy = (await sendHttpRequest(box, "GET", "/")).headers["content-security-policy"];
  assert.match(policy, /^default-src 'none'; script-src( 'sha256-[^']+')+;.*frame-ancestors 'none'/);

  const svg = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>";
  const files = {
    "sub/笔记 1.md": "# Note",
    "sub/a.svg": svg,
    "sub/a.html": svg,
    "sub/.hidden.md": "x",
    "top.md": "x",
  };
  for (const [name, text] of Object.entries({ ...files, ".obsidian/app.json": "{}" })) box.write(name, text);
  fs.symlinkSync(box.resolvePath("top.md"), box.resolvePath("sub/link.md"));
  const tab = await EditorTab.connect(box, { directory: box.resolvePath("sub") });
  assert.equal(tab.welcome.folder.vault_prefix, "sub/");
  assert.deepEqual((await tab.sendRequest({ type: "files" })).result.files, ["sub/a.svg", "sub/笔记 1.md"]);
  const fetchFile = (name) =>
    sendHttpRequest(box, "GET", `/api/file?${new URLSearchParams({ path: name })}`, createAuthHeaders(tab.token));
  assert.equal(await (await fetchFile("sub/笔记 1.md")).text(), "# Note");
  const { headers } = await fetchFile("sub/a.svg");
  assert.deepEqual([headers["content-type"], headers["content-disposition"]], ["image/svg+xml", "attachment"]);
  assert.match(headers["content-security-policy"], /^sandbox;/);
  assert.equal((await fetchFile("sub/missing.md")).statusCode, 404);
  for (const name of [
    "sub/a.html",
    "sub/.hidden.md",
    "top.md",
    "sub/../top.md",
    "sub/link.md",
    box.resolvePath("top.md"),
  ]) {
    assert.equal((await fetchFile(name)).statusCode, 403, name);
  }
  box.write("sub/a.svg", "<svg/>");
  assert.equal((await tab.receive("file_changed")).path, "sub/a.svg");
});

test("changes reach a tab as deltas with their author, its own before the reply", async (t) => {
  const { box, tab, opened, agent } = await startWithOpenTab(t);
  assert.deepEqual(opened, { filename: "plan.canvas", revision: opened.revision, ...PLAN });
  const emptyDelta = { put: [], removed: [], order: null };
  const { revision } = await agent.call("edit_canvas", createRecolorRequest("1"));
  assert.deepEqual(await tab.receive("delta"), {
    ...{ type: "delta", version: 1, filename: "plan.canvas", previous: opened.revision, revision },
    ...{
      author: "agent",
      key: null,
      nodes: { ...emptyDelta, put: [{ ...PLAN.nodes[0], color: "1" }] },
      edges: emptyDelta,
    },
  });

  await tab.call("edit_canvas", { filename: "plan", remove_node_ids: ["b"] }, { key: "k" });
  const ownDelta = tab.inbox.find((frame) => frame.type === "delta");
  assert.deepEqual(
    [ownDelta.author, ownDelta.key, ownDelta.nodes.removed, ownDelta.edges.removed],
    ["editor", "k", ["b"], ["ab"]],
  );
  await agent.call("edit_canvas", createRecolorRequest("2"));
  await tab.call("undo", { filename: "plan" });
  assert.deepEqual(box.readJson("plan.canvas").nodes, [{ ...PLAN.nodes[0], color: "2" }, PLAN.nodes[1]]);

  tab.inbox.length = 0;
  box.write("plan.canvas", { nodes: PLAN.nodes.toReversed() });
  const externalDelta = await tab.receive("delta");
  assert.deepEqual([externalDelta.author, externalDelta.nodes.order], ["outside", ["b", "a"]]);
  assert.deepEqual(
    (await tab.sendRequest({ type: "read", filename: "plan", revision: opened.revision })).result,
    opened,
  );
});

test("a tab follows its canvas through corruption, a move and deletion", async (t) => {
  const { box, tab, opened, agent } = await startWithOpenTab(t);
  box.write("plan.canvas", '{"nodes":[');
  const { error } = await tab.receive("unreadable");
  assert.deepEqual([error.code, error.details.last_good_revision], ["UNREADABLE", opened.revision]);
  box.write("plan.canvas", PLAN);
  assert.deepEqual((await tab.receive("replaced")).whole.nodes, PLAN.nodes);

  await agent.call("move_canvas", { filename: "plan", to: "old/plan" });
  assert.deepEqual(await tab.receive("moved"), {
    type: "moved",
    version: 1,
    from: "plan.canvas",
    to: "old/plan.canvas",
  });
  await agent.call("edit_canvas", { ...createRecolorRequest("3"), filename: "old/plan" });
  assert.equal((await tab.receive("delta")).filename, "old/plan.canvas");
  await agent.call("delete_canvas", { filename: "old/plan" });
  assert.equal((await tab.receive("deleted")).filename, "old/plan.canvas");
  tab.inbox.length = 0;
  box.write("old/plan.canvas", { nodes: [createLabelledCard("z")] });
  assert.equal((await tab.receive("created")).filename, "old/plan.canvas");
  assert.deepEqual((await tab.receive("replaced")).whole.nodes, [createLabelledCard("z")]);
});

test("edits sent before a tab closes are saved, and apply once when resent", async (t) => {
  const { box, tab } = await startWithOpenTab(t);
  const addRequest = { filename: "plan", add_nodes: [{ type: "text", text: "once" }] };
  tab.send({ type: "call", id: 90, tool: "edit_canvas", arguments: addRequest, key: "first" });
  tab.send({ type: "call", id: 91, tool: "edit_canvas", arguments: addRequest, key: "second" });
  tab.ws.close();
  await waitUntil(() => box.readJson("plan.canvas").nodes.length === 4);
  await box.killDaemon();
  await box.serve();
  const reconnectedTab = await EditorTab.connect(box, { token: tab.token });
  for (const key of ["second", "third"])
    assert.equal((await reconnectedTab.call("edit_canvas", addRequest, { key, resent: true })).type, "reply");
  assert.equal(box.readJson("plan.canvas").nodes.length, 5);
});

test("an invalid request keeps the connection open, and a tab cannot control a map page", async (t) => {
  const { box, tab } = await startWithOpenTab(t);
  const page = await BridgeSocket.openMapPage(box, "tab");
  for (const request of [
    { type: "call", tool: "edit_canvas", arguments: { ...createRecolorRequest("1"), filename: "\ud83d" } },
    { type: "call", tool: "get_state", arguments: { browser_session_id: "tab" } },
    { type: "call", tool: "undo", arguments: { browser_session_id: "tab", map_session_id: "m", expected_revision: 0 } },
    { type: "open", filename: "../config/credentials.json" },
    { type: "unheard_of" },
  ]) {
    const expectedCode = request.tool === "get_state" ? "NOT_FOUND" : "INVALID_PARAMS";
    assert.equal((await tab.sendRequest(request)).error.code, expectedCode, JSON.stringify(request));
  }
  await tab.call("edit_canvas", createRecolorRequest("1"));
  tab.ws.send("{");
  assert.deepEqual([await tab.closed, page.inbox], [1007, []]);
});

test("a tab that stops reading blocks no other client, and resynchronizes", async (t) => {
  const { box, tab, agent } = await startWithOpenTab(t);
  const activeTab = await EditorTab.connect(box, { token: tab.token, id: "reading" });
  await activeTab.sendRequest({ type: "open", filename: "plan" });
  tab.ws.pause();
  let revision;
  for (let round = 0; round < 60; round++) {
    const text = `${round} `.repeat(200_000);
    ({ revision } = await agent.call("edit_canvas", { filename: "plan", update_nodes: [{ id: "a", text }] }));
  }
  const isLatest = (frame) => (frame.whole ?? frame).revision === revision;
  await activeTab.receive(isLatest);
  await new Promise((resolve) => setTimeout(resolve, 1000));
  tab.ws.resume();
  assert.deepEqual((await tab.receive(isLatest)).whole.nodes, box.readJson("plan.canvas").nodes);
  assert.ok(tab.inbox.length < 50 && tab.inbox.some((frame) => frame.type === "relist"));
});

test("an agent can list and control only the tabs of its own workspace", async (t) => {
  const { box, tab, opened, agent } = await startWithOpenTab(t);
  const viewport = { x: -5, y: 0, width: 800, height: 600, zoom: 1.5 };
  const state = { filename: "plan.canvas", revision: opened.revision, selection: ["a"], viewport };
  tab.send({ type: "state", ...state });
  const idle = await EditorTab.connect(box, { token: tab.token, id: "idle" });
  await tab.sendRequest({ type: "files" });
  const tabArguments = { browser_session_id: "tab" };
  assert.deepEqual(
    (await agent.call("list_sessions")).sessions.map(({ kind }) => kind),
    ["canvas", "canvas"],
  );
  assert.deepEqual(await agent.call("get_state", tabArguments), state);
  assert.equal((await agent.callExpectingError("list_items", tabArguments)).code, "INVALID_PARAMS");
  assert.equal(
    (await agent.callExpectingError("show_canvas", { filename: "plan", ids: ["nothing"] })).code,
    "NOT_FOUND",
  );
  assert.deepEqual(
    (await box.getStatus()).tabs.map(({ folder: directory }) => directory),
    [box.vault, box.vault],
  );

  await agent.call("edit_canvas", { filename: "plan", add_nodes: [createLabelledCard("c", { y: 300 })] });
  const pendingShow = agent.call("show_canvas", { filename: "plan", ids: ["c"] });
  assert.deepEqual(await tab.receive("show"), {
    type: "show",
    version: 1,
    filename: "plan.canvas",
    ids: ["c"],
    author: "agent",
  });
  assert.equal(tab.inbox.at(-1).type, "delta");
  tab.send({ type: "state", ...state, selection: ["c"] });
  const { shown, browser_session_id } = await pendingShow;
  assert.deepEqual([shown, browser_session_id, idle.inbox.filter(({ type }) => type === "show")], [true, "tab", []]);

  for (const args of [
    ["--root", box.home],
    ["--tools", "map"],
  ]) {
    const unrelatedClient = await connectClient(box, { args });
    assert.deepEqual((await unrelatedClient.call("list_sessions")).sessions, []);
    assert.equal((await unrelatedClient.callExpectingError("get_state", tabArguments)).code, "BROWSER_NOT_CONNECTED");
  }
  fs.symlinkSync(box.vault, path.join(box.directory, "alias"));
  assert.equal(
    (await (await connectClient(box, { args: ["--root", "alias"] })).call("list_sessions")).sessions.length,
    2,
  );
});

test("show_canvas opens a browser, and only the browser gets the pairing code", async (t) => {
  const box = await createSandbox(t);
  const [browser, argumentFile] = [path.join(box.directory, "browser"), path.join(box.directory, "seen")];
  box.write("plan.canvas", PLAN);
  const agent = await connectClient(box, { env: { BROWSER: browser } });
  const failed = await agent.call("show_canvas", { filename: "plan" });
  assert.deepEqual(
    [failed.shown, /canvasd open/.test(failed.message), /code=/.test(JSON.stringify(failed))],
    [false, true, false],
  );

  fs.writeFileSync(
    browser,
    `#!/bin/sh\necho "$1" > "${argumentFile}.part" && mv "${argumentFile}.part" "${argumentFile}"\n`,
    { mode: 0o755 },
  );
  const pendingShow = agent.call("show_canvas", { filename: "plan", ids: ["b"] });
  const argument = await waitUntil(() => fs.existsSync(argumentFile) && fs.readFileSync(argumentFile, "utf8"));
  const link = readRedirectTarget(argument);
  assert.ok(!argument.includes(parseLinkFragment(link).get("code")));
  const tab = await EditorTab.connect(box, await redeemPairingCode(box, link));
  const { filename, ids } = await tab.receive("show");
  tab.send({ type: "state", filename, selection: ids });
  const { shown, url } = await pendingShow;
  assert.deepEqual(
    [shown, [...parseLinkFragment(url)].slice(1)],
    [
      true,
      [
        ["canvas", "plan.canvas"],
        ["id", "b"],
      ],
    ],
  );
});

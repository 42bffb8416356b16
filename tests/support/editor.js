// Drives the editor in a real browser, against a sandbox's daemon, with the mouse and keyboard.

import assert from "node:assert/strict";
import { after } from "node:test";
import { launchBrowser } from "./browser.js";
import { createEditorLink } from "./editor-tab.js";
import { waitUntil, createSandbox } from "./sandbox.js";

export const createCard = (id, x, y, fields) => ({
  id,
  type: "text",
  text: id,
  x,
  y,
  width: 200,
  height: 100,
  ...fields,
});
export const createEdge = (id, fromNode, toNode, fields) => ({
  id,
  fromNode,
  fromSide: "right",
  toNode,
  toSide: "left",
  ...fields,
});

export const overlaps = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Returns a canvas with the cards "a" and "b" side by side, and "c" below "a". */
export const createPlan = () => ({
  nodes: [createCard("a", 0, 0), createCard("b", 500, 0), createCard("c", 0, 300)],
  edges: [],
});

export const updateNodes = (agent, ...update_nodes) => agent.call("edit_canvas", { filename: "plan", update_nodes });

/**
 * Creates a browser context that can reach only the sandbox's daemon; `remoteRequests` lists the blocked URLs. It
 * closes with the sandbox, which then fails if a page threw or violated its content security policy.
 */
export async function createProfile(browser, box, options) {
  const defaults = { viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", locale: "en-GB" };
  const context = await browser.newContext({ ...defaults, ...options });
  const errors = [];
  context.remoteRequests = [];
  await context.route(
    (url) => url.protocol.startsWith("http") && url.origin !== box.url,
    (route) => {
      context.remoteRequests.push(route.request().url());
      return route.abort();
    },
  );
  // Firefox reports a failed WebSocket connection as a page error, which is expected while the daemon is stopped.
  const isConnectionFailure = ({ message }) => /connection to (the server at )?ws:/.test(message);
  context.on("weberror", (event) => isConnectionFailure(event.error()) || errors.push(event.error().stack));
  context.on("console", (message) => /Content.Security.Policy/.test(message.text()) && errors.push(message.text()));
  box.defer(async () => {
    await context.close();
    if (errors.length === 0) return;
    await box.close();
    assert.fail(errors.join("\n"));
  });
  return context;
}

export class Editor {
  /** Opens `filename` in a new tab and waits until it shows. */
  static async open(profile, box, filename) {
    const [page, link] = await Promise.all([profile.newPage(), createEditorLink(box, [box.resolvePath(filename)])]);
    await page.goto(link);
    const editor = new Editor(page, box, filename);
    await editor.waitUntilSaved();
    return editor;
  }

  constructor(page, box, filename) {
    Object.assign(this, { page, box, filename, mouse: page.mouse, keyboard: page.keyboard });
  }

  getCard(id) {
    return this.page.locator(`.card[data-id="${id}"]`);
  }

  getButton(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Chooses an item of the open menu, or of the one under `button`. */
  async chooseMenuItem(item, button) {
    if (button) await this.getButton(button).click();
    await this.page.getByRole("menu").getByText(item, { exact: true }).click();
  }

  /** Runs the first match for `query` in the command palette. */
  async runCommand(query) {
    await this.keyboard.press("Control+p");
    await this.page.getByRole("dialog").getByRole("textbox").fill(query);
    await this.keyboard.press("Enter");
    await this.page.getByRole("dialog").waitFor({ state: "detached" });
  }

  waitForFrame() {
    return this.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  }

  /** Waits until the tab has no unsaved changes and has rendered a frame. */
  async waitUntilSaved() {
    await this.page.locator('.save-state[data-state="saved"]').waitFor({ state: "attached" });
    await this.waitForFrame();
  }

  /** Reads the file once the tab has saved. The result's `node` and `edge` look up an element by id. */
  async readFile() {
    await this.waitUntilSaved();
    const { nodes = [], edges = [] } = this.box.readJson(this.filename);
    const createLookup = (list) => (id) => list.find((element) => element.id === id);
    return { nodes, edges, node: createLookup(nodes), edge: createLookup(edges) };
  }

  /** Waits until the file satisfies `check`. */
  waitForFile(check) {
    return waitUntil(async () => {
      const file = await this.readFile();
      return check(file) && file;
    }, String(check));
  }

  /** Returns the window position of the canvas origin, and the zoom. */
  async getCamera() {
    await this.waitForFrame();
    return this.page.locator(".canvas-layer").evaluate((layer) => {
      const { x, y } = layer.getBoundingClientRect();
      return { x, y, zoom: new DOMMatrix(layer.style.transform).a };
    });
  }

  /** Converts canvas points to window points. */
  async toScreenPoints(...points) {
    const camera = await this.getCamera();
    return points.map(([x, y]) => [camera.x + x * camera.zoom, camera.y + y * camera.zoom]);
  }

  async hover(point) {
    await this.mouse.move(...(await this.toScreenPoints(point))[0]);
  }

  async click(point, options) {
    await this.mouse.click(...(await this.toScreenPoints(point))[0], options);
  }

  doubleClick(point) {
    return this.click(point, { clickCount: 2 });
  }

  /** Drags between two canvas points. `beforeRelease` runs while the button is still down. */
  async drag(from, to, beforeRelease) {
    const [start, end] = await this.toScreenPoints(from, to);
    await this.mouse.move(...start);
    await this.mouse.down();
    await this.mouse.move(...end, { steps: 3 });
    await beforeRelease?.();
    await this.mouse.up();
  }

  async holdKey(key, action) {
    await this.keyboard.down(key);
    await action();
    await this.keyboard.up(key);
  }

  /** Inserts `text` into the open text editor and closes it. */
  async enterText(text) {
    await this.keyboard.insertText(text);
    await this.keyboard.press("Escape");
  }

  /** Kills the daemon and waits until the tab has noticed. */
  async stopDaemon() {
    await this.box.killDaemon();
    await this.page.getByText("canvasd is not answering.").waitFor();
  }

  /** Kills the tab's renderer process, so that no unload handler runs. Chromium only. */
  async crash() {
    await this.waitForFrame();
    const session = await this.page.context().newCDPSession(this.page);
    const crashed = new Promise((resolve) => this.page.once("crash", resolve));
    session.send("Page.crash").catch(() => {});
    await crashed;
  }

  /** Returns the sorted ids of the selected cards. */
  async getSelectedIds() {
    await this.waitForFrame();
    return this.page.locator(".card.selected").evaluateAll((cards) => cards.map((card) => card.dataset.id).sort());
  }
}

/**
 * Returns `start(t, canvas, options)`, which opens `canvas` as plan.canvas in a new sandbox. The tests of a file share
 * one browser. Options: `files` to write first, and those of a browser context.
 */
export function createEditorFixture() {
  let browser;
  after(async () => (await browser)?.close());
  return async (t, canvas, { files = {}, ...options } = {}) => {
    browser ??= launchBrowser(null);
    const box = await createSandbox(t);
    for (const [name, content] of Object.entries(files)) box.write(name, content);
    const profile = await createProfile(await browser, box, options);
    if (canvas) box.write("plan.canvas", canvas);
    return { box, profile, editor: canvas && (await Editor.open(profile, box, "plan.canvas")) };
  };
}

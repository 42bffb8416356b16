// The editor's frames at 10,000 cards, how soon a canvas shows, and how soon an agent's edit does.
//
// Chromium runs headless without a GPU, in a window of 1280 by 800. It draws at most 60 frames a second, so 16.7 ms is
// the minimum; "busy" is the page's CPU time for each frame.

import { launchBrowser } from "../support/browser.js";
import { connectClient } from "../support/clients.js";
import { createCard, createEdge, Editor, createProfile } from "../support/editor.js";
import { createEditorLink } from "../support/editor-tab.js";
import { createBenchSandbox } from "./support/builds.js";
import { computeMedian } from "./support/measure.js";
import { printHeader, printRow } from "./support/table.js";

const FRAME_COUNT = 90;
const TARGETS = { frame: 20, open: 500, edit: 50, child: 50 };
const ZOOMS = [undefined, 0.1, 0.25, 0.4, 1];
const GRID_SPACING = { x: 340, y: 180 };

const formatTarget = (time, target) => [String(target), time <= target];

/** A square of Markdown cards, a third of them coloured, with about one edge each. */
function generateCanvas(count) {
  const columns = Math.ceil(Math.sqrt(count));
  const nodes = Array.from({ length: count }, (_, index) => {
    const [x, y] = [(index % columns) * GRID_SPACING.x, Math.floor(index / columns) * GRID_SPACING.y];
    const color = index % 3 ? undefined : String(1 + ((index / 3) % 6));
    return createCard(`n${index}`, x, y, {
      text: `**Card ${index}**\nSome words about step ${index * 7}`,
      width: 260,
      color,
    });
  });
  const getSourceIndex = (index) => (index % 5 || index < columns ? index - 1 : index - columns - 1);
  const edges = nodes.flatMap(({ id }, index) =>
    index % columns ? createEdge(`e${index}`, `n${getSourceIndex(index)}`, id) : [],
  );
  return { nodes, edges };
}

/** In the page: dispatches one input event per frame, and returns the times between frames. */
async function dispatchGesture({ gesture, frames: frameCount, at: [clientX, clientY] }) {
  const stage = document.querySelector(".stage");
  const eventOptions = { bubbles: true, cancelable: true, clientX, clientY };
  const times = [];
  for (let frame = 0; frame <= frameCount; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    const sign = Math.floor((frame + 8) / 15) % 2 ? -1 : 1;
    const pointer = { pointerId: 1, buttons: 1, clientX: clientX + 3 * frame, clientY: clientY + frame };
    const wheel = gesture === "pan" ? { deltaX: 24 * sign, deltaY: 14 * sign } : { ctrlKey: true, deltaY: 2 * sign };
    stage.dispatchEvent(
      gesture === "drag"
        ? new PointerEvent("pointermove", { ...eventOptions, ...pointer })
        : new WheelEvent("wheel", { ...eventOptions, ...wheel }),
    );
  }
  return times.slice(1).map((time, index) => time - times[index]);
}

async function zoomTo(editor, zoom) {
  await editor.keyboard.press("Shift+Digit1");
  if (!zoom) return;
  const amount = 100 * Math.log(zoom / (await editor.getCamera()).zoom);
  await editor.page.locator(".stage").evaluate((stage, amount) => {
    const step = { ctrlKey: true, deltaY: -amount / 50, clientX: 768, clientY: 400 };
    for (let count = 0; count < 50; count++) stage.dispatchEvent(new WheelEvent("wheel", step));
  }, amount);
}

async function measureFrames(profile, box) {
  const editor = await Editor.open(profile, box, "10000.canvas");
  const session = await profile.newCDPSession(editor.page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const getBusyTime = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const measureGesture = async (label, gesture, zoom) => {
    await zoomTo(editor, zoom);
    await editor.page.waitForTimeout(300);
    const center = [50 * GRID_SPACING.x + 130, 50 * GRID_SPACING.y + 50];
    const [[point], camera] = await Promise.all([editor.toScreenPoints(center), editor.getCamera()]);
    await editor.mouse.move(...point);
    if (gesture === "drag") await editor.mouse.down();
    const before = await getBusyTime();
    const time = computeMedian(
      await editor.page.evaluate(dispatchGesture, { gesture, frames: FRAME_COUNT, at: point }),
    );
    const busyPerFrame = ((await getBusyTime()) - before) / FRAME_COUNT;
    if (gesture === "drag") {
      await editor.mouse.move(point[0] + 3 * FRAME_COUNT, point[1] + FRAME_COUNT);
      await editor.mouse.up();
      await editor.waitForFile((file) => file.node("n5050").x > 50 * GRID_SPACING.x);
      await editor.keyboard.press("Control+z");
      await editor.waitUntilSaved();
    }
    const zoomLabel = `${(camera.zoom * 100).toFixed(0)}%${zoom ? "" : ", whole canvas"}`;
    printRow(label, zoomLabel, time, busyPerFrame * 1000, ...formatTarget(time, TARGETS.frame));
  };

  printHeader("At 10,000 cards (ms)", "Zoom", "Median frame", "Busy", "Target", "");
  for (const [label, gesture] of [
    ["Pan", "pan"],
    ["Zoom", "zoom"],
    ["Drag a card", "drag"],
  ]) {
    for (const zoom of ZOOMS) await measureGesture(label, gesture, zoom);
  }

  const canvas = box.readJson("10000.canvas");
  const nodes = canvas.nodes.map((node) => ({ ...node, text: `${node.text} and more` }));
  box.write("10000.canvas", { ...canvas, nodes });
  await editor.getButton("History").click();
  await editor.page.locator(".revision", { hasText: "Edited 10000 nodes" }).click();
  await editor.page.getByRole("toolbar", { name: "Review" }).waitFor();
  await editor.page.getByRole("application").focus();
  for (const zoom of ZOOMS) await measureGesture("Pan a diff of every card", "pan", zoom);
  await editor.page.close();
}

/** In the page: resolves with the time at which the first frame in which `selector` holds `text` has been drawn. */
function watchForPaint({ selector, text }) {
  window.painted = new Promise((resolve) => {
    const checkNextFrame = () =>
      requestAnimationFrame(() => {
        // A message arrives after this frame's callbacks and its painting.
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => {
          if (document.querySelector(selector)?.textContent.includes(text)) resolve([performance.now(), Date.now()]);
          else checkNextFrame();
        };
        port2.postMessage(null);
      });
    checkNextFrame();
  });
}

/** Measures from the start of navigation in a new browser profile, pairing included. */
async function measureOpening(browser, box) {
  const times = [];
  for (let round = 0; round < 7; round++) {
    const profile = await createProfile(browser, box);
    const [page, link] = await Promise.all([
      profile.newPage(),
      createEditorLink(box, [box.resolvePath("1000.canvas")]),
    ]);
    // The zoom is set by the frame that draws the fitted canvas.
    await page.addInitScript(watchForPaint, { selector: ".percent", text: "8%" });
    await page.goto(link);
    times.push((await page.evaluate(() => window.painted))[0]);
    await profile.close();
  }
  return computeMedian(times);
}

/** Measures from the moment that the agent sends the call. */
async function measureAgentEdit(profile, box, agent, filename) {
  const editor = await Editor.open(profile, box, filename);
  await agent.call("show_canvas", { filename, ids: ["n500"] });
  await editor.getCard("n500").waitFor();
  const times = [];
  for (let round = 0; round < 21; round++) {
    const text = `Edit number ${round}.`;
    await editor.page.evaluate(watchForPaint, { selector: '[data-id="n500"]', text });
    await editor.page.waitForTimeout(200 + round);
    const startTime = Date.now();
    await agent.call("edit_canvas", { filename, update_nodes: [{ id: "n500", text }] });
    times.push((await editor.page.evaluate(() => window.painted))[1] - startTime);
  }
  await editor.page.close();
  return computeMedian(times);
}

/** Measures from the Tab key's event until the new card's text editor has been drawn. */
async function measureKeyboardChild(profile, box, agent, filename) {
  const editor = await Editor.open(profile, box, filename);
  await editor.page.evaluate(() => addEventListener("keydown", (event) => (window.keyTime = event.timeStamp), true));
  const times = [];
  for (let round = 0; round < 11; round++) {
    await agent.call("show_canvas", { filename, ids: ["n500"] });
    await editor.page.evaluate(watchForPaint, { selector: ".typing", text: "" });
    await editor.page.waitForTimeout(400 + round);
    await editor.keyboard.press("Tab");
    times.push(await editor.page.evaluate(async () => (await window.painted)[0] - window.keyTime));
    await editor.keyboard.press("Escape");
  }
  await editor.page.close();
  return computeMedian(times);
}

const box = await createBenchSandbox();
const browser = await launchBrowser(null);
try {
  for (const count of [1000, 10_000]) box.write(`${count}.canvas`, generateCanvas(count));
  const [profile, agent] = await Promise.all([createProfile(browser, box), connectClient(box)]);
  await measureFrames(profile, box);

  printHeader("Until painted (ms)", "Median", "Target", "");
  const openTime = await measureOpening(browser, box);
  printRow("Opening 1,000 cards", openTime, ...formatTarget(openTime, TARGETS.open));
  for (const count of [1000, 10_000]) {
    const time = await measureAgentEdit(profile, box, agent, `${count}.canvas`);
    printRow(`An agent's edit among ${count.toLocaleString("en")} cards`, time, ...formatTarget(time, TARGETS.edit));
    const childTime = await measureKeyboardChild(profile, box, agent, `${count}.canvas`);
    printRow(
      `A keyboard child among ${count.toLocaleString("en")} cards`,
      childTime,
      ...formatTarget(childTime, TARGETS.child),
    );
  }
} finally {
  await box.close();
  await browser.close();
}

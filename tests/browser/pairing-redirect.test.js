// A launched browser gets the pairing code through a private file, never in its arguments.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { launchBrowser } from "../support/browser.js";
import { parseLinkFragment } from "../support/editor-tab.js";
import { waitUntil } from "../support/sandbox.js";
import { createPlanSandbox } from "../support/storage.js";

/** Runs `canvasd open` with a `$BROWSER` that records its arguments. Returns them and the printed link. */
async function runOpenCommand(box) {
  const log = path.join(box.directory, "arguments");
  fs.rmSync(log, { force: true });
  const script = box.write("../browser", `#!/bin/sh\nprintf %s "$*" > "${log}.part" && mv "${log}.part" "${log}"\n`);
  fs.chmodSync(script, 0o755);
  const { url } = await box.runJson(["open", box.resolvePath("plan.canvas")], { env: { BROWSER: script } });
  await waitUntil(() => fs.existsSync(log), "the browser to start");
  return { link: url, browserArguments: fs.readFileSync(log, "utf8") };
}

test("the redirect file pairs a real browser, and is then deleted", async (t) => {
  const box = await createPlanSandbox(t);
  box.env.CANVASD_CONFIG_DIR = path.join(box.directory, "config #1 & é");
  const { link, browserArguments } = await runOpenCommand(box);
  assert.ok(!browserArguments.includes(parseLinkFragment(link).get("code")), browserArguments);
  const file = fileURLToPath(browserArguments);
  assert.deepEqual([path.dirname(file), fs.statSync(file).mode & 0o777], [`${box.env.CANVASD_CONFIG_DIR}/run`, 0o600]);

  const browser = await launchBrowser(t);
  const page = await browser.newPage();
  await page.goto(browserArguments, { waitUntil: "commit" });
  await waitUntil(
    async () => (await box.getStatus()).tabs[0]?.filename === "plan.canvas",
    "the tab to open the canvas",
  );
  assert.ok(!fs.existsSync(file));
});

test("with snaps installed the file is in the home directory, and expired files are deleted", async (t) => {
  const box = await createPlanSandbox(t);
  fs.mkdirSync(path.join(box.home, "snap"));
  const expiredFile = fileURLToPath((await runOpenCommand(box)).browserArguments);
  assert.equal(path.dirname(expiredFile), box.home);
  fs.utimesSync(expiredFile, 0, 0);
  const file = fileURLToPath((await runOpenCommand(box)).browserArguments);
  assert.deepEqual(fs.readdirSync(box.home), [path.basename(file), "snap"]);
});

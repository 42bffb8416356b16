import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { REPOSITORY_ROOT, createSandbox, waitForExit } from "../support/sandbox.js";

test("the tool reference has every canvas tool with exactly its arguments", async (t) => {
  const client = await connectClient(await createSandbox(t), { args: ["--tools", "canvas"] });
  const isMapArgument = (tool, name) => /^(un|re)do$/.test(tool) && name.endsWith("_session_id");
  const offered = (await client.listTools()).tools.map(({ name, inputSchema }) => [
    name,
    Object.keys(inputSchema.properties)
      .filter((argument) => !isMapArgument(name, argument))
      .sort(),
  ]);
  const table = fs.readFileSync(path.join(REPOSITORY_ROOT, "docs/tools.md"), "utf8").split("\n## ")[0];
  const documented = [...table.matchAll(/^\| `(\w+)` \|(.*?)\|/gm)].map(([, name, cell]) => [
    name,
    (cell.match(/\w+/g) ?? []).sort(),
  ]);
  assert.deepEqual(Object.fromEntries(documented), Object.fromEntries(offered));
});

test("every example in the tool reference succeeds, and every tool has one", async (t) => {
  const client = await connectClient(await createSandbox(t), { args: ["--tools", "canvas"] });
  const sections = fs.readFileSync(path.join(REPOSITORY_ROOT, "docs/tools.md"), "utf8").split(/^### /m);
  const names = (await client.listTools()).tools.map(({ name }) => name);
  const documented = new Set();
  for (const section of sections) {
    const name = section.split(/\r?\n/)[0];
    // An example marked `jsonc` needs a browser tab.
    for (const [, language, json] of section.matchAll(/^```(jsonc?)\r?\n([^`]*)^```/gm)) {
      documented.add(name);
      if (language === "json") await client.call(name, JSON.parse(json));
    }
  }
  assert.deepEqual([...documented].sort(), names.sort());
});

test("every shell example in the command reference succeeds", { skip: process.platform === "win32" }, async (t) => {
  const box = await createSandbox(t);
  const manual = fs.readFileSync(path.join(REPOSITORY_ROOT, "docs/cli.md"), "utf8");
  const script = [...manual.matchAll(/^```sh\n([^`]*)^```/gm)].map(([, commands]) => commands).join("");
  const env = { PATH: `${path.dirname(box.canvasd)}${path.delimiter}${process.env.PATH}`, OUTPUT_PATH: undefined };
  const { code, stderr } = await waitForExit(box.spawn("sh", ["-e", "-c", script], { cwd: box.vault, env }));
  assert.equal(code, 0, stderr);
  assert.deepEqual(fs.readdirSync(box.vault).sort(), ["archive", "plan.png"]);
});

// The agent skill and the Claude Code plugin pass their validators, and every example in the skill works.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { connectClient } from "../support/clients.js";
import { REPOSITORY_ROOT, createSandbox, waitForExit } from "../support/sandbox.js";

// It is fetched on first use and not listed in package.json, because it is large and only this test needs it.
const CLAUDE_CODE = "@anthropic-ai/claude-code@2.1.361";
const PLUGIN_DIRECTORY = path.join(REPOSITORY_ROOT, "packaging/plugin");
const SKILL_DIRECTORY = path.join(PLUGIN_DIRECTORY, "skills/canvasd");

const skill = fs.readFileSync(path.join(SKILL_DIRECTORY, "SKILL.md"), "utf8");
const examples = [...skill.matchAll(/^```(\w+) ?(\w*)\n([^]*?)^```$/gm)].map(([, language, tool, text]) => ({
  language,
  tool,
  text,
}));
const toolExamples = examples.filter(({ tool }) => tool);
const shellExamples = examples.filter(({ language }) => language === "sh");

const readPluginFile = (name) => JSON.parse(fs.readFileSync(path.join(PLUGIN_DIRECTORY, name), "utf8"));

async function createVault(t) {
  const box = await createSandbox(t, { env: { OUTPUT_PATH: "" } });
  box.env.PATH = [path.dirname(box.canvasd), process.env.PATH].join(path.delimiter);
  box.write("Index.md", "# Index\nStart with [[Essay]].");
  box.write("Essay.md", "# Essay");
  return box;
}

async function runSuccessfully(box, command, args, options) {
  const { code, stdout, stderr } = await waitForExit(box.spawn(command, args, { cwd: box.vault, ...options }));
  assert.equal(code, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

function assertExamplesTookEffect(box) {
  assert.ok(box.readJson("shop.canvas").edges.some(({ label }) => label === "SQL"));
  const board = Object.fromEntries(box.readJson("launch.canvas").nodes.map((node) => [node.id, node]));
  assert.ok(board.beta.x > board.done.x && board.docs.y < board.pricing.y);
  assert.deepEqual(
    box
      .readJson("reading.canvas")
      .nodes.flatMap(({ file }) => file ?? [])
      .sort(),
    ["Essay.md", "Index.md"],
  );
}

test("the skill and the plugin pass their validators", async (t) => {
  const box = await createVault(t);
  await runSuccessfully(box, "agentskills", ["validate", SKILL_DIRECTORY]);
  const env = { ...process.env, CLAUDE_CONFIG_DIR: box.home, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  for (const directory of [REPOSITORY_ROOT, PLUGIN_DIRECTORY]) {
    const output = await runSuccessfully(box, "npx", ["--yes", CLAUDE_CODE, "plugin", "validate", directory], { env });
    assert.match(output, /Validation passed$/m);
  }
  const { version } = readPluginFile(".claude-plugin/plugin.json");
  assert.equal((await box.run(["--version"])).stdout, `canvasd ${version}\n`);
});

test("every tool example works through the plugin's MCP entry, without a warning", async (t) => {
  assert.equal(toolExamples.length + shellExamples.length, skill.match(/^```/gm).length / 2, "an example is not run");
  const box = await createVault(t);
  const { command, args } = readPluginFile(".mcp.json").mcpServers.canvasd;
  const options = { root: box.vault, tools: "canvas,notes" };
  assert.deepEqual(Object.keys(readPluginFile(".claude-plugin/plugin.json").userConfig), Object.keys(options));
  const substituteOptions = (text) => text.replace(/\$\{user_config\.(\w+)\}/, (_, name) => options[name]);
  const client = await connectClient(box, { command, args: args.map(substituteOptions) });
  for (const { tool, text } of toolExamples) {
    assert.equal((await client.call(tool, JSON.parse(text)))?.warning, undefined, text);
  }
  assertExamplesTookEffect(box);
});

test("every example works through the command line alone", async (t) => {
  const box = await createVault(t);
  for (const { tool, text } of toolExamples) await runSuccessfully(box, "canvasd", ["call", tool, text]);
  assertExamplesTookEffect(box);
  for (const { text } of shellExamples) await runSuccessfully(box, "sh", ["-e", "-c", text]);
  assert.equal(fs.readFileSync(box.resolvePath("steps.png")).toString("latin1", 1, 4), "PNG");
});

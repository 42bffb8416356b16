// Times Mermaid source to SVG for each diagram type, as whole processes, beside `mermaid render` from npm's mermaid 13.
// canvasd runs `import` and then `export`, with its daemon already running. MERMAID names the other program if it is
// not on PATH; without it, its column is left empty.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { REPOSITORY_ROOT } from "../support/sandbox.js";
import { createBenchSandbox } from "./support/builds.js";
import { IS_QUICK, measureMedians } from "./support/measure.js";
import { printHeader, printRow } from "./support/table.js";

const GALLERY_DIRECTORY = path.join(REPOSITORY_ROOT, "docs/gallery");
const MERMAID = process.env.MERMAID ?? "mermaid";
const ROUND_COUNT = IS_QUICK ? 1 : 11;
const TARGET_RATIO = 20;

const box = await createBenchSandbox();

/** Runs a program to completion and returns its standard output. */
function runProgram(program, args) {
  const { status, stdout, stderr } = spawnSync(program, args, { env: box.env, encoding: "utf8" });
  assert.equal(status, 0, stderr);
  return stdout;
}

try {
  await box.serve();
  const hasMermaid = spawnSync(MERMAID, ["--version"]).status === 0;
  printHeader("Source to SVG, median in ms", "canvasd", "`mermaid render`", "Ratio", `Target: ${TARGET_RATIO}`);
  for (const name of fs.readdirSync(GALLERY_DIRECTORY).filter((name) => name.endsWith(".mmd"))) {
    const source = path.join(GALLERY_DIRECTORY, name);
    // A new file in each round, so that no import is skipped as unchanged.
    const renderWithCanvasd = (round) => {
      const canvas = box.resolvePath(`${name}${round}.canvas`);
      runProgram(box.canvasd, ["import", source, "--output", canvas]);
      assert.match(runProgram(box.canvasd, ["export", canvas, "--format", "svg"]), /<svg/);
    };
    const renderWithMermaid = () => assert.match(runProgram(MERMAID, ["render", source, "--format", "svg"]), /<svg/);
    const [canvasdTime, mermaidTime] = await measureMedians(
      ROUND_COUNT,
      [renderWithCanvasd, hasMermaid ? renderWithMermaid : undefined],
      Infinity,
    );
    printRow(
      path.parse(name).name,
      canvasdTime,
      mermaidTime,
      mermaidTime / canvasdTime,
      hasMermaid ? mermaidTime / canvasdTime >= TARGET_RATIO : "",
    );
  }
} finally {
  await box.close();
}

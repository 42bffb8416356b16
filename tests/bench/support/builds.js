// Sandboxes for the builds under measurement. `tests/bench/run` sets the variables.

import { createSandbox, getBinaryDirectory } from "../../support/sandbox.js";

export const BINARY_DIRECTORY = process.env.BENCH_BIN ?? getBinaryDirectory("release");
const BASELINE_DIRECTORY = process.env.BENCH_BASELINE;

/** The column titles of the builds, in the order of `withBuilds`. */
export const BUILD_NAMES = BASELINE_DIRECTORY ? ["canvasd", "Baseline"] : ["canvasd"];

export function createBenchSandbox(bin = BINARY_DIRECTORY) {
  return createSandbox(null, { bin });
}

/** Runs `action` with one sandbox per build, the current one first, and closes them afterwards. */
export async function withBuilds(action) {
  const boxes = [await createBenchSandbox()];
  if (BASELINE_DIRECTORY) boxes.push(Object.assign(await createBenchSandbox(BASELINE_DIRECTORY), { isBaseline: true }));
  try {
    return await action(boxes);
  } finally {
    for (const box of boxes) await box.close();
  }
}

/** Applies `action` to one item at a time, so that the builds never compete for a core. */
export async function mapSequentially(items, action) {
  const results = [];
  for (const [index, item] of items.entries()) results.push(await action(item, index));
  return results;
}

/**
 * Wraps `task` so that a failure becomes a table cell. The baseline may lack a feature, and either build may refuse a
 * large input. Any other failure is printed and sets the exit code.
 */
export function catchFailure(box, task) {
  return (round) =>
    task(round).catch((error) => {
      if (/TOO_LARGE|too large/i.test(error.message)) return { label: "refused" };
      if (box.isBaseline) return { label: "n/a" };
      console.error(error.message);
      process.exitCode = 1;
      return { label: "failed" };
    });
}

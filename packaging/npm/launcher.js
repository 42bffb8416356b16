#!/usr/bin/env node
// Runs the canvasd executable from the optional dependency that matches this platform.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const packageName = `canvasd-${process.platform}-${process.arch}`;

/** @param {string} message @returns {never} */
function exitWithError(message) {
  console.error(`canvasd: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function resolveExecutable() {
  try {
    return require.resolve(`${packageName}/bin/canvasd${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    exitWithError(
      `the package ${packageName} is not installed. Install canvasd without --omit=optional, or build it from ` +
        "source if there is no package for this platform.",
    );
  }
}

const child = spawn(resolveExecutable(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("error", (error) => exitWithError(error.message));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));

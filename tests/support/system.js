// Operating system facilities that not every machine has: private mounts and a shifted clock.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";

const UNSHARE_ARGUMENTS = ["--map-root-user", "--mount"];

/** Returns a value for the `skip` option of a test: false if the command succeeds, otherwise `reason`. */
export function skipUnlessSucceeds(reason, command, ...args) {
  return spawnSync(command, args).status !== 0 && reason;
}

export function skipWithoutMounts() {
  const reason = "cannot mount in an unprivileged mount namespace";
  return skipUnlessSucceeds(reason, "unshare", ...UNSHARE_ARGUMENTS, "mount", "-t", "tmpfs", "tmpfs", "/mnt");
}

export function skipWithoutFaketime() {
  return skipUnlessSucceeds("libfaketime is not available", "faketime", "-f", "+1d", "printenv", "LD_PRELOAD");
}

/** Returns variables that shift a program's wall clock by `offset`, such as "+31m" or "+400d". */
export function createClockOffsetEnv(offset) {
  const LD_PRELOAD = execFileSync("faketime", ["-f", offset, "printenv", "LD_PRELOAD"], { encoding: "utf8" }).trim();
  return { LD_PRELOAD, FAKETIME: offset, FAKETIME_DONT_FAKE_MONOTONIC: "1", NO_FAKE_STAT: "1" };
}

/**
 * Makes `box.canvasd` and `box.shim` run in a private mount namespace, which lasts until the test `t` ends.
 * Returns a function that runs a command in that namespace. Its mounts are invisible to the test process.
 */
export async function enterMountNamespace(t, box) {
  const owner = spawn("unshare", [...UNSHARE_ARGUMENTS, "sh", "-c", "echo ready; exec cat"]);
  t.after(() => owner.stdin.end());
  await once(owner.stdout, "data");
  const nsenterArguments = [`--target=${owner.pid}`, "--user", "--mount", "--preserve-credentials"];
  for (const program of ["canvasd", "shim"]) {
    const wrapper = path.join(box.directory, `${program}-in-namespace`);
    const script = `#!/bin/sh\nexec nsenter ${nsenterArguments.join(" ")} '${box[program]}' "$@"\n`;
    fs.writeFileSync(wrapper, script, { mode: 0o755 });
    box[program] = wrapper;
  }
  return (...command) => execFileSync("nsenter", [...nsenterArguments, ...command], { stdio: "pipe" });
}

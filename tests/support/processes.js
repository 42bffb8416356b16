// Process information from /proc. Every function except `isRunning` requires Linux.

import fs from "node:fs";

export const isLinux = process.platform === "linux";

/** Returns the fields of /proc/PID/stat, starting at the state field. */
function readStatFields(pid) {
  return fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
}

/** Returns false for a zombie process too. */
export function isRunning(pid) {
  try {
    return isLinux ? readStatFields(pid)[0] !== "Z" : process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function getProcessIds(pid) {
  const [, parent, group, session] = readStatFields(pid).map(Number);
  return { parent, group, session };
}

/** Returns the target of each open file descriptor. */
export function listDescriptors(pid) {
  return fs.readdirSync(`/proc/${pid}/fd`).flatMap((descriptor) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/fd/${descriptor}`);
    } catch {
      return [];
    }
  });
}

/** Returns megabytes. `resident` and `peak` include file-backed pages; `anonymous` is the heap and stacks. */
export function getMemoryUsage(pid) {
  const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
  const getMegabytes = (name) => Number(status.match(new RegExp(`${name}:\\s+(\\d+)`))[1]) / 1024;
  return { resident: getMegabytes("VmRSS"), peak: getMegabytes("VmHWM"), anonymous: getMegabytes("RssAnon") };
}

/** Returns the user and system CPU time in milliseconds. */
export function getCpuTime(pid) {
  return (Number(readStatFields(pid)[11]) + Number(readStatFields(pid)[12])) * 10;
}

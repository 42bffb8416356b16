// Controls the daemon's failpoints, which exist in a build with the cargo feature `failpoints`.

import fs from "node:fs";
import path from "node:path";
import { waitUntil } from "./sandbox.js";

/** Enables failpoints in every daemon that `box` starts afterwards. Each failpoint fires once. */
export class Failpoints {
  #directory;

  constructor(box) {
    this.#directory = box.env.CANVASD_FAULTS = fs.mkdtempSync(path.join(box.directory, "failpoints-"));
  }

  get #pauseMarker() {
    return path.join(this.#directory, "paused");
  }

  /** `action` is "error", "full", "crash" or "pause". The file is renamed into place, so it is never read partially. */
  set(step, action) {
    fs.writeFileSync(`${this.#directory}.tmp`, action);
    fs.renameSync(`${this.#directory}.tmp`, path.join(this.#directory, step));
  }

  haveAllFired() {
    return fs.readdirSync(this.#directory).length === 0;
  }

  waitUntilPaused() {
    return waitUntil(() => fs.existsSync(this.#pauseMarker), "the daemon to reach a failpoint");
  }

  resume() {
    fs.rmSync(this.#pauseMarker);
  }

  /** Starts `call`, runs `action` while the daemon is paused at `step`, and resolves with the result of `call`. */
  async runWhilePaused(step, call, action) {
    this.set(step, "pause");
    const result = call();
    await this.waitUntilPaused();
    await action();
    this.resume();
    return result;
  }
}

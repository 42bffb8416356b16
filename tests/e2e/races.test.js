// Two daemons with separate histories, an external writer, kills and undo all race on one canvas. Every acknowledged
// edit and every external save must afterwards be in the file or in a history.
//
// CANVASD_SEED (default 1) is the first round's seed, and CANVASD_RACE_ROUNDS (default 2) the number of rounds.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createCard, serializeCanvas } from "../support/canvases.js";
import { createRandom } from "../support/random.js";
import { createSandbox, waitUntil } from "../support/sandbox.js";
import {
  PLAN,
  connectAgent,
  createPlanSandbox,
  findIdsMissingFromHistory,
  readCardIds,
  saveByRename,
  tryCall,
} from "../support/storage.js";

const FIRST_SEED = Number(process.env.CANVASD_SEED ?? 1);
const ROUND_COUNT = Number(process.env.CANVASD_RACE_ROUNDS ?? 2);
const CALLS_PER_AGENT = 30;
const MAX_KILLS = 4;
/** The errors that contention may cause. Only after OUTCOME_UNKNOWN may the file have changed. */
const CONTENTION_ERRORS = ["REVISION_CONFLICT", "UNDO_CONFLICT", "UNREADABLE", "OUTCOME_UNKNOWN"];

class Race {
  acknowledgedEdits = [];
  rejectedIds = [];
  savedIds = [];
  counts = { calls: 0, lateSaves: 0, undos: 0, kills: 0 };
  isDone = false;

  /** `boxes` share the vault of the first, and `observers` has one client of each. */
  constructor(boxes, observers) {
    Object.assign(this, { box: boxes[0], boxes, observers });
  }

  async runAgent(agent, name, random) {
    for (let index = 0; index < CALLS_PER_AGENT && !this.isDone; index++) {
      await sleep(random.below(10));
      const [id, isUndo] = [`${name}-${index}`, random.below(6) === 0];
      const { result, error } = await (isUndo
        ? tryCall(agent, "undo", { filename: PLAN })
        : tryCall(agent, "edit_canvas", { filename: PLAN, add_nodes: [createCard(id)], include_canvas: false }));
      assert.ok(!error || CONTENTION_ERRORS.includes(error.code), `${id}: ${JSON.stringify(error)}`);
      this.counts.calls++;
      if (isUndo) this.counts.undos += result?.changed ? 1 : 0;
      else if (result) this.acknowledgedEdits.push({ agent, id, revision: result.revision });
      else if (error.code !== "OUTCOME_UNKNOWN") this.rejectedIds.push(id);
    }
  }

  /**
   * Each save adds a card to the text that it read, so a save never drops an earlier save that is still in the file.
   * It does drop the edits that were committed between its read and its write.
   *
   * A kill may overlap a save by rename but not one in place: a write to a replaced file has no name in the file
   * system, so only a daemon that still holds that file open can recover it.
   */
  async runExternalWriter(random) {
    while (!this.isDone) {
      // A writer that saves faster than a commit takes would make every commit fail, however slow the machine is.
      const { calls } = this.counts;
      while (this.counts.calls === calls && !this.isDone) await sleep(1);
      await sleep(random.below(25));
      const id = `external-${this.savedIds.length}`;
      if (random.below(2)) await this.#saveInPlace(id, random);
      else await Promise.all([this.#saveByRename(id, random), this.#maybeKillDaemon(random)]);
      this.savedIds.push(id);
    }
  }

  async #saveByRename(id, random) {
    const text = appendCard(this.box.read(PLAN), id);
    await sleep(random.below(40));
    saveByRename(this.box, PLAN, text);
  }

  async #saveInPlace(id, random) {
    const descriptor = fs.openSync(this.box.resolvePath(PLAN), "r+");
    const text = appendCard(fs.readFileSync(descriptor, "utf8"), id);
    await sleep(random.below(10));
    fs.ftruncateSync(descriptor);
    const splitOffset = random.below(text.length);
    fs.writeSync(descriptor, text.slice(0, splitOffset), 0);
    await sleep(random.below(3));
    fs.writeSync(descriptor, text.slice(splitOffset), splitOffset);
    const isLate = fs.fstatSync(descriptor).ino !== fs.statSync(this.box.resolvePath(PLAN)).ino;
    fs.closeSync(descriptor);
    if (!isLate) return;
    this.counts.lateSaves++;
    await waitUntil(async () => (await this.findLostIds([id])).length === 0, `the late save ${id} to be recovered`);
  }

  async #maybeKillDaemon(random) {
    const box = random.pick(this.boxes);
    if (random.below(3) > 0 || this.counts.kills === MAX_KILLS) return;
    await waitUntil(() => this.observers[this.boxes.indexOf(box)].call("list_canvases").then(() => box.getStatus()));
    await box.killDaemon();
    this.counts.kills++;
  }

  /** Returns the subset of `ids` that is neither in the file nor in either history. */
  async findLostIds(ids) {
    const fileIds = new Set(readCardIds(this.box));
    let lostIds = ids.filter((id) => !fileIds.has(id));
    for (const observer of this.observers) lostIds = await findIdsMissingFromHistory(observer, lostIds);
    return lostIds;
  }
}

function appendCard(text, id) {
  return serializeCanvas({ nodes: [...JSON.parse(text).nodes, createCard(id)] });
}

for (let seed = FIRST_SEED; seed < FIRST_SEED + ROUND_COUNT; seed++) {
  test(`racing daemons, external saves, kills and undo lose nothing (seed ${seed})`, async (t) => {
    const box = await createPlanSandbox(t);
    const boxes = [box, await createSandbox(t, { env: { OUTPUT_PATH: box.vault } })];
    const agents = await Promise.all([...boxes, ...boxes].map((box) => connectAgent(box)));
    const observers = await Promise.all(boxes.map((box) => connectAgent(box, { name: "observer" })));
    const race = new Race(boxes, observers);
    // Each actor has its own generator, so its choices do not depend on scheduling.
    const seeds = createRandom(seed);
    const forkRandom = () => createRandom(seeds.below(2 ** 32));
    const agentRuns = agents.map((agent, index) => race.runAgent(agent, `agent${index}`, forkRandom()));
    const writerRun = race.runExternalWriter(forkRandom());
    try {
      await Promise.race([Promise.all(agentRuns), writerRun]);
    } finally {
      race.isDone = true;
      await Promise.allSettled([...agentRuns, writerRun]);
    }
    await writerRun;
    t.diagnostic(JSON.stringify({ edits: race.acknowledgedEdits.length, saves: race.savedIds.length, ...race.counts }));

    assert.ok(race.acknowledgedEdits.length > CALLS_PER_AGENT && race.savedIds.length > 0);
    for (const observer of observers) await observer.call("read_canvas", { filename: PLAN });
    assert.deepEqual(await race.findLostIds(race.savedIds), [], "lost external saves");
    for (const { agent, id, revision } of race.acknowledgedEdits) {
      const { nodes } = await agent.call("read_canvas", { filename: PLAN, revision, ids: [id] });
      assert.equal(nodes.length, 1, `revision ${revision} was acknowledged for ${id}`);
    }
    assert.deepEqual(
      readCardIds(box).filter((id) => race.rejectedIds.includes(id)),
      [],
      "rejected edits in the file",
    );
    await waitUntil(() => fs.readdirSync(box.vault).length === 1, "temporary files to be removed");
  });
}

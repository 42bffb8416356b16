// Injects an I/O error or a crash at each step of a write.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createCard, createGrid, getIds, serializeCanvas } from "../support/canvases.js";
import { connectClient } from "../support/clients.js";
import { Failpoints } from "../support/failpoints.js";
import { LineClient } from "../support/lines.js";
import { waitUntil, createSandbox } from "../support/sandbox.js";
import { tryCall } from "../support/storage.js";

const filename = "a.canvas";
const originalText = serializeCanvas(createGrid(2));

async function startWithFailpoints(t) {
  const box = await createSandbox(t);
  const failpoints = new Failpoints(box);
  box.write(filename, originalText);
  const client = await connectClient(box);
  await client.call("read_canvas", { filename });
  return { box, client, failpoints };
}

const readAllFiles = (box) => Object.fromEntries(fs.readdirSync(box.vault).map((name) => [name, box.read(name)]));
const WRITE_STEPS = ["create", "write", "sync", "check", "rename", "sync_folder"];
const editedText = serializeCanvas({ ...createGrid(2), nodes: [...createGrid(2).nodes, createCard("new")] });
const editCall = ["edit_canvas", { filename, add_nodes: [createCard("new")] }];

/** Each operation has its failpoints, the directory's files before and after, and the canvas's name afterwards. */
const operations = {
  edit: { call: editCall, steps: WRITE_STEPS, after: { [filename]: editedText } },
  undo: {
    setup: editCall,
    call: ["undo", { filename }],
    steps: WRITE_STEPS,
    before: { [filename]: editedText },
    after: { [filename]: originalText },
  },
  delete: { call: ["delete_canvas", { filename }], steps: ["check", "rename", "sync_folder"], after: {} },
  move: {
    call: ["move_canvas", { filename, to: "b" }],
    steps: ["rename", "sync_folder"],
    after: { "b.canvas": originalText },
    finalName: "b",
  },
};

describe("faults", { concurrency: 3 }, () => {
  for (const [
    name,
    { setup, call, steps, before = { [filename]: originalText }, after, finalName = filename },
  ] of Object.entries(operations)) {
    const getLatestRevision = async (client, name = filename) =>
      (await client.call("canvas_history", { filename: name, limit: 1 })).revision;
    const restoreOriginal = async (client) => {
      if (finalName !== filename) await client.call("move_canvas", { filename: finalName, to: filename });
      await client.call("undo", { filename, to_revision: 1 });
    };

    test(`an error at any step of ${name} changes nothing, or returns OUTCOME_UNKNOWN`, async (t) => {
      const { box, client, failpoints } = await startWithFailpoints(t);
      if (setup) await client.call(...setup);
      const revision = await getLatestRevision(client);
      for (const step of steps) {
        failpoints.set(step, step === "write" ? "full" : "error");
        const { code } = await client.callExpectingError(...call);
        const expected =
          step === "sync_folder" ? ["OUTCOME_UNKNOWN", after, revision + 1] : ["IO_ERROR", before, revision];
        assert.deepEqual([code, readAllFiles(box), await getLatestRevision(client)], expected, step);
        assert.ok(failpoints.haveAllFired(), step);
      }
    });

    test(`a crash at any step of ${name} applies it exactly once`, async (t) => {
      const { box, client, failpoints } = await startWithFailpoints(t);
      for (const step of ["record", ...steps]) {
        if (setup) await client.call(...setup);
        const revision = await getLatestRevision(client);
        failpoints.set(step, "crash");
        const reply = await client.call(...call);
        assert.deepEqual(
          [reply.revision, await getLatestRevision(client, finalName), readAllFiles(box), failpoints.haveAllFired()],
          [revision + 1, revision + 1, after, true],
          step,
        );
        await restoreOriginal(client);
        assert.deepEqual(readAllFiles(box), { [filename]: originalText });
      }
    });
  }

  test("history and the file are consistent after a crash with no client to retry", async (t) => {
    const { box, client, failpoints } = await startWithFailpoints(t);
    failpoints.set("rename", "pause");
    const interruptedCall = client.callTool({ name: editCall[0], arguments: editCall[1] }).catch(() => {});
    await failpoints.waitUntilPaused();
    const { pid } = await box.getStatus();
    process.kill(client.transport.pid, "SIGKILL");
    await interruptedCall;
    process.kill(pid, "SIGKILL");
    assert.equal(fs.readdirSync(box.vault).length, 2);
    await box.serve(["--root", box.home]);
    await waitUntil(() => fs.readdirSync(box.vault).length === 1);
    const { revisions } = await (await connectClient(box)).call("canvas_history", { filename });
    assert.deepEqual([revisions.length, readAllFiles(box)], [1, { [filename]: originalText }]);
  });

  test("an external save during a commit is kept, before and after the final check", async (t) => {
    const { box, client, failpoints } = await startWithFailpoints(t);
    for (const step of ["sync", "rename"]) {
      const save = () => box.write(filename, box.read(filename).replace('"text":"', `"text":"${step} `));
      await failpoints.runWhilePaused(
        step,
        () => client.call("edit_canvas", { filename, add_nodes: [createCard(step)] }),
        save,
      );
    }
    const { nodes } = box.readJson(filename);
    assert.deepEqual([nodes[0].text, getIds(nodes)], ["rename sync Card 0", ["n0", "n1", "sync", "rename"]]);
  });

  test("a file that appears during a creation is not replaced", async (t) => {
    const { box, client, failpoints } = await startWithFailpoints(t);
    const create = () => client.callExpectingError("create_canvas", { filename: "b", date_prefix: false, nodes: [] });
    assert.equal(
      (await failpoints.runWhilePaused("rename", create, () => box.write("b.canvas", editedText))).code,
      "ALREADY_EXISTS",
    );
    assert.deepEqual(readAllFiles(box), { [filename]: originalText, "b.canvas": editedText });
  });

  test("a blocked commit does not block other canvases", async (t) => {
    const { box, client, failpoints } = await startWithFailpoints(t);
    const other = await connectClient(box);
    const create = () => other.call("create_canvas", { filename: "b", date_prefix: false, ...createGrid(2) });
    await failpoints.runWhilePaused("sync", () => client.call(...editCall), create);
    assert.deepEqual(readAllFiles(box), { [filename]: editedText, "b.canvas": originalText });
  });

  test("writes to a read-only file fail with READ_ONLY", async (t) => {
    const { box, client } = await startWithFailpoints(t);
    fs.chmodSync(box.resolvePath(filename), 0o444);
    for (const call of [editCall, operations.delete.call])
      assert.equal((await client.callExpectingError(...call)).code, "READ_ONLY");
    assert.deepEqual(readAllFiles(box), { [filename]: originalText });
  });

  test("writes to a read-only directory fail until it is writable again", async (t) => {
    const box = await createSandbox(t);
    box.write(filename, originalText);
    // Root bypasses file modes, so under root the daemon runs as `nobody`, from a copy that this user can execute.
    const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
    fs.copyFileSync(box.canvasd, (box.canvasd = path.join(box.directory, "canvasd")));
    if (user.uid)
      for (const ownedPath of [box.directory, box.configDirectory, box.vault, box.resolvePath(filename)])
        fs.chownSync(ownedPath, user.uid, user.gid);
    const spawn = box.spawn.bind(box);
    box.spawn = (command, args, options) => spawn(command, args, { ...options, ...user });
    const client = await LineClient.initialized(box, { command: box.canvasd });
    fs.chmodSync(box.vault, 0o555);
    const create = ["create_canvas", { filename: "sub/b", nodes: [] }];
    for (const call of [editCall, create, operations.delete.call, operations.move.call])
      await assert.rejects(client.call(...call), /READ_ONLY/);
    assert.deepEqual(readAllFiles(box), { [filename]: originalText });
    fs.chmodSync(box.vault, 0o755);
    assert.equal((await client.call(...editCall)).revision, 2);
  });

  test("every acknowledged edit has a revision while another program repeatedly saves in place", async (t) => {
    const { box, client } = await startWithFailpoints(t);
    let isDone = false;
    let saveIntervalFactor = 1;
    const externalWriter = (async () => {
      for (let round = 0; !isDone; round++) {
        const text = box.read(filename).replace(/"text":"[^"]*"/, `"text":"save ${round}"`);
        const file = await fs.promises.open(box.resolvePath(filename), "w");
        for (const half of [text.slice(0, text.length >> 1), text.slice(text.length >> 1)]) await file.write(half);
        await file.close();
        await sleep((round % 12) * saveIntervalFactor);
      }
    })();
    const acknowledged = [];
    try {
      for (let round = 0; round < 60; round++) {
        const args = { filename, add_nodes: [createCard(`c${round}`)], include_canvas: false };
        // On a slow machine every attempt of one call can lose to the writer. The writer then slows down.
        const tryEdit = async () => {
          const { result, error } = await tryCall(client, "edit_canvas", args);
          if (result) return result;
          assert.equal(error.code, "REVISION_CONFLICT");
          saveIntervalFactor *= 4;
        };
        acknowledged.push(await waitUntil(tryEdit));
      }
    } finally {
      isDone = true;
      await externalWriter;
    }
    for (const [round, { revision }] of acknowledged.entries()) {
      const { nodes } = await client.call("read_canvas", { filename, revision });
      assert.deepEqual([...getIds(nodes).slice(0, 2), nodes.at(-1).id], ["n0", "n1", `c${round}`]);
    }
    assert.deepEqual((await client.call("read_canvas", { filename })).nodes, box.readJson(filename).nodes);
    assert.deepEqual(fs.readdirSync(box.vault), [filename]);
  });

  test("a full history disk blocks only writes that could not be undone", async (t) => {
    const { box, client, failpoints } = await startWithFailpoints(t);
    failpoints.set("record", "full");
    const { revision, notice } = await client.call(...editCall);
    assert.match(notice, /History is unavailable/);
    assert.equal((await client.callExpectingError("delete_canvas", { filename })).code, "HISTORY_UNAVAILABLE");
    assert.deepEqual(readAllFiles(box), { [filename]: editedText });
    await box.run(["stop"]);
    assert.ok((await client.call("read_canvas", { filename })).revision > revision);
    assert.equal((await client.call("read_canvas", { filename, revision: 1 })).node_count, 2);
  });

  test("a directory is scanned if it cannot be watched or the event queue overflows", async (t) => {
    const { box, client, failpoints } = await startWithFailpoints(t);
    const { pid } = await box.getStatus();
    const countCanvases = async () => (await client.call("list_canvases")).total;
    await countCanvases();
    process.kill(pid, "SIGSTOP");
    // Alternate between two files, because inotify coalesces identical consecutive events.
    const notes = ["1.md", "2.md"].map((name) => fs.openSync(box.resolvePath(name), "w"));
    for (let event = 0; event < 20_000; event++) fs.writeSync(notes[event % 2], "x");
    notes.forEach((note) => fs.closeSync(note));
    box.write("after/flood.canvas", "{}");
    process.kill(pid, "SIGCONT");
    assert.equal(await countCanvases(), 2);

    failpoints.set("watch", "full");
    for (const [index, name] of ["one", "two"].entries()) {
      box.write(`unwatched/${name}.canvas`, "{}");
      assert.equal(await countCanvases(), 3 + index);
    }
    assert.ok((await box.getStatus()).store.folders[0].watch_problem);
  });

  test("8 concurrent clients lose none of 400 edits when the daemon is killed", async (t) => {
    const box = await createSandbox(t);
    box.write(filename, "{}");
    const clients = await Promise.all(Array.from({ length: 8 }, () => connectClient(box)));
    assert.equal((await box.getStatus()).clients.length, 8);
    const revisions = new Set();
    const runEdits = async (client, clientIndex) => {
      for (let round = 0; round < 50; round++) {
        if (clientIndex === 0 && round === 20) await box.killDaemon();
        const add_nodes = [createCard(undefined, { text: "", x: clientIndex * 300, y: round * 100 })];
        const reply = await client.call("edit_canvas", { filename, add_nodes, include_canvas: false });
        assert.ok(box.read(filename).includes(reply.generated_ids.nodes[0]));
        revisions.add(reply.revision);
      }
    };
    await Promise.all(clients.map(runEdits));
    assert.deepEqual(
      [box.readJson(filename).nodes.length, revisions.size, fs.readdirSync(box.vault)],
      [400, 400, [filename]],
    );
  });
});

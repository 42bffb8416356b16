import { expect, test } from "vitest";
import { Outbox } from "../src/editor/sync/outbox";
import { createChange, generateId, Scene } from "../src/model";
import { DisconnectedError, RpcError } from "../src/protocol/call";

const createScene = (text) => Scene.parse({ nodes: [{ id: "a", type: "text", text }] });
const flushPromises = () => new Promise((resolve) => setTimeout(resolve));

/** Each request runs the next of `handlers`, which may change the daemon's state and throw. */
function createOutbox(...handlers) {
  const daemon = { revision: 1, scene: createScene("old") };
  const requests = [];
  const outbox = new Outbox({
    getSnapshot: async (filename) => ({ ...daemon, filename }),
    handleSaved: () => {},
    async request(request) {
      requests.push(request);
      handlers.shift()?.(daemon);
      return { result: { changed: true } };
    },
  });
  const updateCard = async (fields) => {
    const change = createChange({ update_nodes: [{ id: "a", ...fields }] }, daemon.scene);
    outbox.add({ filename: "c.canvas", key: generateId(), change });
    await flushPromises();
  };
  return { outbox, requests, updateCard };
}

function throwRpcError(code, details) {
  throw new RpcError({ code, message: code, details });
}

function disconnect() {
  throw new DisconnectedError();
}

test("an unanswered write is resent with the same key before the next write", async () => {
  const { outbox, requests, updateCard } = createOutbox(disconnect);
  await updateCard({ text: "typed" });
  await updateCard({ x: 1 });
  expect(requests.map((request) => request.resent)).toEqual([false, true, false]);
  expect(requests[1]).toEqual({ ...requests[0], resent: true });
  expect(outbox.writes.value).toEqual([]);
});

test("a resend that the daemon cannot look up is sent as a new write", async () => {
  const { outbox, requests, updateCard } = createOutbox(disconnect, () => throwRpcError("OUTCOME_UNKNOWN"));
  await updateCard({ text: "typed" });
  outbox.resume();
  await flushPromises();
  expect([requests.map((request) => request.resent), outbox.writes.value]).toEqual([[false, true, false], []]);
});

test("a revision conflict is merged and retried", async () => {
  const { requests, updateCard } = createOutbox((daemon) => {
    Object.assign(daemon, { revision: 2, scene: createScene("theirs") });
    throwRpcError("REVISION_CONFLICT");
  });
  await updateCard({ text: "ours" });
  expect(requests.map((request) => request.arguments)).toMatchObject([
    { expected_revision: 1, update_nodes: [{ text: "ours" }] },
    { expected_revision: 2, update_nodes: [{ text: "ours\ntheirs" }] },
  ]);
});

test("a write follows a rename", async () => {
  const { requests, updateCard } = createOutbox(() => throwRpcError("NOT_FOUND", { moved_to: "d.canvas" }));
  await updateCard({ text: "typed" });
  expect(requests.map((request) => request.arguments.filename)).toEqual(["c.canvas", "d.canvas"]);
});

test("a rejected change blocks the later ones until the outbox is resumed", async () => {
  const { outbox, requests, updateCard } = createOutbox(() => throwRpcError("IO_ERROR"));
  await updateCard({ text: "typed" });
  await updateCard({ x: 1 });
  expect([requests.length, outbox.errors.value.get("c.canvas").code]).toEqual([1, "IO_ERROR"]);
  expect(outbox.applyTo("c.canvas", createScene("old")).nodes.get("a")).toMatchObject({ text: "typed", x: 1 });
  outbox.resume();
  await flushPromises();
  expect([requests.length, outbox.writes.value.length]).toEqual([3, 0]);
});

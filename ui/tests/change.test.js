import { describe, expect, test } from "vitest";
import {
  applyChange,
  createChange,
  createRevertEdit,
  diffScenes,
  findFreeOffset,
  isEmptyEdit,
  mergeText,
  parseNode,
  rebaseChange,
  sanitizeNode,
  Scene,
  TextDraft,
} from "../src/model";

const createCard = (id, text, fields) => ({ id, type: "text", text, x: 0, y: 0, width: 250, height: 60, ...fields });
const createScene = (...nodes) => Scene.parse({ nodes });
const getNodes = (scene) => [...scene.nodes.values()];

test.each([
  ["different lines", ["a\nb\nc"], "A\nb\nc", "a\nb\nC", "A\nb\nC"],
  ["the same line", ["a"], "ours", "theirs", "ours\ntheirs"],
  ["an empty base", [""], "ours", "theirs", "ours\ntheirs"],
  ["the same change", ["a"], "b", "b", "b"],
  ["cleared against edited", ["a"], "", "theirs", "theirs"],
  ["more typing after a merge", ["a", "ours"], "ours too", "ours\ntheirs", "ours too\ntheirs"],
  ["CRLF", ["a\r\nb\r\nc"], "A\nb\nc", "a\r\nb\r\nC", "A\r\nb\r\nC"],
  ["mixed line endings", ["a\r\nb\nc"], "a\nb\nc!", "a\r\nb\nc", "a\r\nb\nc!"],
  ["a writer that read before the autosave", ["a", "a\nours"], "a\nours", "a\ntheirs", "a\nours\ntheirs"],
  ["a writer that read between autosaves", ["a", "a\nx", "a\nx y"], "a\nx y z", "a\nx\ntheirs", "a\nx y z\ntheirs"],
  ["a rewrite that is nearer to the autosave", ["a\nb\nc", "a\nours"], "a\nours", "theirs", "a\nours\ntheirs"],
  ["a writer that restores the first version", ["a", "a b"], "a b", "a", "a b"],
])("mergeText: %s", (_name, ancestors, ours, theirs, expected) => {
  expect(mergeText(ancestors, ours, theirs)).toBe(expected);
});

describe("rebasing a change", () => {
  const seen = createScene(createCard("a", "old"), createCard("b", "other"));
  const rebase = (edit, current) => getNodes(applyChange(current, createChange(edit, seen)));
  const textEdit = { update_nodes: [{ id: "a", text: "typed" }] };

  test("restores a deleted card that was typed in", () => {
    expect(rebase(textEdit, createScene())).toMatchObject([{ id: "a", text: "typed" }]);
  });

  test("adds one card for the text if the card has become a link", () => {
    const link = { id: "a", type: "link", url: "https://example.com" };
    const change = createChange(textEdit, seen);
    const result = applyChange(createScene(link), change);
    expect(getNodes(result)).toMatchObject([link, { type: "text", text: "typed" }]);
    expect(isEmptyEdit(rebaseChange(change, result).edit)).toBe(true);
  });

  test("does not delete a card whose text the user has not seen", () => {
    const current = createScene(createCard("a", "rewritten"), createCard("b", "other"));
    expect(rebase({ remove_node_ids: ["a", "b"] }, current)).toMatchObject([{ text: "rewritten" }]);
  });

  test("omits moves and edges whose nodes were deleted", () => {
    const edit = { update_nodes: [{ id: "a", x: 5 }], add_edges: [{ id: "e", fromNode: "b", toNode: "a" }] };
    expect(isEmptyEdit(rebaseChange(createChange(edit, seen), createScene(createCard("b", "other"))).edit)).toBe(true);
  });

  test("keeps a new card whose layout anchor was deleted", () => {
    const edit = { add_nodes: [{ id: "c", type: "text", text: "typed", after: "a" }] };
    const { add_nodes } = rebaseChange(createChange(edit, seen), createScene()).edit;
    expect(add_nodes).toEqual([{ id: "c", type: "text", text: "typed" }]);
  });
});

test("a draft has no change until something is typed, and always has one after a save", () => {
  const draft = new TextDraft("a", createScene(createCard("a", "one\r\ntwo")));
  expect(draft.createChange("one\ntwo")).toBeUndefined();
  draft.markSubmitted("one\ntwo!");
  expect(draft.createChange("one\ntwo!")).toMatchObject({ earlierTexts: ["one\ntwo"] });
});

test("a sanitised node keeps a plugin's keys and loses its invalid values", () => {
  const copy = sanitizeNode(parseNode(createCard("a", "x", { x: "1.4", color: "0", label: "stray", plugin: 1 })));
  expect(JSON.parse(JSON.stringify(copy))).toEqual(createCard("a", "x", { x: 1, plugin: 1 }));
});

test("reverting one element keeps its later changes", () => {
  const before = createScene(createCard("a", "one\ntwo\nthree"), createCard("b", "b"));
  const after = createScene(createCard("a", "ONE\ntwo\nthree", { x: 10, y: 10, color: "1" }), createCard("b", "B"));
  const current = after.applyEdit({ update_nodes: [{ id: "a", text: "ONE\ntwo\nTHREE", x: 99 }] });
  const edit = createRevertEdit(diffScenes(before, after), "a", current);
  expect(getNodes(applyChange(current, createChange(edit, after))).map(({ raw }) => raw)).toEqual([
    createCard("a", "one\ntwo\nTHREE", { x: 99 }),
    createCard("b", "B"),
  ]);
});

test("free space may be inside a group but not across its border", () => {
  const scene = createScene(
    { id: "g", type: "group", x: 0, y: 0, width: 600, height: 300 },
    createCard("a", "", { x: 20, y: 20 }),
  );
  expect(findFreeOffset(scene, { x: 20, y: 20, width: 250, height: 60 })).toEqual({ x: 0, y: 80 });
  expect(findFreeOffset(scene, { x: 500, y: 120, width: 250, height: 60 })).toEqual({ x: 120, y: 0 });
});

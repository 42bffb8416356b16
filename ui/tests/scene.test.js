import { expect, test } from "vitest";
import { isSyntheticId, Scene } from "../src/model/scene";

test("invalid fields get default values", () => {
  const scene = Scene.parse({
    nodes: [
      null,
      { id: 7, type: "text", x: "12", y: 1e300, width: -4 },
      { id: "7", type: "mystery" },
      { type: "group" },
    ],
    edges: [
      { id: "dangling", fromNode: "7", toNode: "gone" },
      { id: "loop", fromNode: 7, toNode: 7, toSide: "north" },
    ],
  });
  expect(scene.nodes.get("7")).toMatchObject({ x: 12, y: 0, width: 250, height: 60 });
  expect([...scene.nodes.keys()].map(isSyntheticId)).toEqual([false, true, true]);
  expect(scene.routedEdges.map(({ edge }) => edge.id)).toEqual(["loop"]);
});

test("an edit keeps unknown keys, removes a field set to null, and removes the edges of a removed node", () => {
  const scene = Scene.parse({
    nodes: [{ id: "a", color: "1", plugin: { kept: null } }, { id: "b" }],
    edges: [{ id: "e", fromNode: "a", toNode: "b" }],
  });
  const edited = scene.applyEdit({ update_nodes: [{ id: "a", color: null, x: 5 }], remove_node_ids: ["b"] });
  expect([...edited.nodes.values()].map((node) => node.raw)).toEqual([{ id: "a", plugin: { kept: null }, x: 5 }]);
  expect([edited.edges.size, scene.edges.size]).toEqual([0, 1]);
});

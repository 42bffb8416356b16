import { expect, test } from "vitest";
import { findSlot, Scene } from "../src/model";

const createCard = (id, x, y) => ({ id, type: "text", text: id, x, y, width: 200, height: 100 });
const createColumn = (x) => [0, 1, 2].map((row) => createCard(`${x}.${row}`, x, row * 120));

function findSlotAt(x, y, nodes, edges) {
  const scene = Scene.parse({ nodes: [...nodes, createCard("dragged", 2000, 2000)], edges });
  return findSlot(scene, scene.nodes.get("dragged"), { x, y });
}

test("a column has a slot before each card and after the last, and none beside it", () => {
  const slots = [
    [100, 40],
    [100, 110],
    [100, 350],
    [300, 110],
  ].map(([x, y]) => findSlotAt(x, y, createColumn(0)));
  expect(slots).toEqual([{ before: "0.0" }, { before: "0.1" }, { after: "0.2" }, undefined]);
});

test("connected cards, a grid and a single empty group have no slots", () => {
  expect(findSlotAt(100, 110, createColumn(0), [{ id: "e", fromNode: "0.0", toNode: "0.1" }])).toBeUndefined();
  expect(findSlotAt(100, 110, [...createColumn(0), ...createColumn(220)])).toBeUndefined();
  expect(findSlotAt(100, 110, [{ id: "g", type: "group", x: 0, y: 0, width: 400, height: 400 }])).toBeUndefined();
});

// Canvases for tests and benchmarks.

export function createCard(id, fields = {}) {
  return { id, type: "text", text: `Card ${id}`, x: 0, y: 0, width: 250, height: 60, ...fields };
}

/** Serializes a canvas in Obsidian's format: tab indentation and one element per line. */
export function serializeCanvas({ nodes = [], edges = [] }) {
  const formatArray = (items) =>
    items.length ? `[\n${items.map((item) => `\t\t${JSON.stringify(item)}`).join(",\n")}\n\t]` : "[]";
  return `{\n\t"nodes":${formatArray(nodes)},\n\t"edges":${formatArray(edges)}\n}`;
}

/** Returns `count` cards `n0`, `n1`, … in a square grid. Edge `eN` connects card `nN` to its left neighbour. */
export function createGrid(count, getText = (index) => `Card ${index}`) {
  const columnCount = Math.ceil(Math.sqrt(count));
  const nodes = Array.from({ length: count }, (_, index) =>
    createCard(`n${index}`, {
      text: getText(index),
      x: (index % columnCount) * 400,
      y: Math.floor(index / columnCount) * 240,
      height: 140,
    }),
  );
  const edges = nodes.flatMap(({ id }, index) =>
    index % columnCount
      ? [{ id: `e${index}`, fromNode: `n${index - 1}`, fromSide: "right", toNode: id, toSide: "left" }]
      : [],
  );
  return { nodes, edges };
}

export const getIds = (elements) => elements.map(({ id }) => id);

// Graphs without positions, as `create_canvas` takes them.

import fs from "node:fs";
import path from "node:path";
import { createRandom } from "./random.js";

/**
 * A system of `count` nodes: groups of nine cards with a flow inside each, joined in a tree with some links across.
 * Without `grouped` it is the same flow of cards alone.
 */
export function generateSystemGraph(count, { grouped = true } = {}) {
  const random = createRandom(count);
  const [nodes, edges, modules] = [[], [], []];
  const addEdge = (fromNode, toNode) => edges.push({ id: `e${edges.length}`, fromNode, toNode });
  while (nodes.length < count) {
    const [parent, cards] = [grouped ? `g${modules.length}` : undefined, []];
    if (grouped) nodes.push({ id: parent, type: "group", label: `Module ${modules.length}` });
    while (cards.length < 9 && nodes.length < count) {
      const id = `n${nodes.length}`;
      nodes.push({
        id,
        type: "text",
        text: `Step ${nodes.length}`,
        parent,
        width: random.pick([200, 260]),
        height: random.pick([60, 100]),
      });
      if (cards.length > 0) addEdge(random.pick(cards.slice(-3)), id);
      if (cards.length > 3 && random.below(5) === 0) addEdge(cards.at(-4), id);
      cards.push(id);
    }
    if (modules.length > 0) addEdge(random.pick(modules[Math.floor((modules.length - 1) / 3)]), cards[0]);
    if (modules.length > 1 && random.below(3) === 0) addEdge(random.pick(modules.at(-1)), random.pick(cards));
    modules.push(cards);
  }
  return { nodes, edges };
}

/**
 * The graphs in the directory `CANVASD_LAYOUT_CASES`, each as `{ name, graph, baseline }`, or none. A baseline
 * is the graph's entry in `elk-scores.json`, which lies beside that directory.
 */
export function loadLayoutCases() {
  const directory = process.env.CANVASD_LAYOUT_CASES;
  if (!directory) return [];
  const readJson = (...components) => JSON.parse(fs.readFileSync(path.join(directory, ...components), "utf8"));
  const baselines = Object.entries(readJson("..", "elk-scores.json"));
  return baselines.map(([name, baseline]) => ({ name, graph: readJson(`${name}.json`), baseline }));
}

/** The most that canvasd may score, as a fraction of ELK's score on the same graphs. */
export const TARGETS = { overlaps: 0, strays: 0, behind: 0.25, crossings: 0.5, screens: 0.9 };

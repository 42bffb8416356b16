// Layout beside ELK Layered (elkjs), on generated systems and on the graphs in CANVASD_LAYOUT_CASES.
//
// canvasd's time is a whole create_canvas call through the shim, with its synced write. ELK's is its layout call alone, warm
// and in this process.

import ELK from "elkjs/lib/elk.bundled.js";
import { TARGETS, loadLayoutCases, generateSystemGraph } from "../support/graphs.js";
import { aggregateScores, scoreReadability } from "../support/readability.js";
import { createBenchSandbox } from "./support/builds.js";
import { connectStdio } from "./support/clients.js";
import { measureMedians } from "./support/measure.js";
import { printHeader, printRow } from "./support/table.js";

const elk = new ELK();
const SPACING = {
  "elk.padding": "[top=40,left=30,bottom=30,right=30]",
  "elk.spacing.nodeNode": "60",
  "elk.spacing.componentComponent": "80",
  "elk.layered.spacing.nodeNodeBetweenLayers": "120",
};

async function layOutWithElk({ nodes, edges }) {
  const boxes = new Map(
    nodes.map(({ id, width = 0, height = 0 }) => [
      id,
      { id, width, height, children: [], layoutOptions: { ...SPACING } },
    ]),
  );
  const elkEdges = edges.map(({ id, fromNode, toNode }) => ({ id, sources: [fromNode], targets: [toNode] }));
  const root = {
    id: "root",
    children: [],
    edges: elkEdges,
    layoutOptions: { ...SPACING, "elk.algorithm": "layered", "elk.direction": "RIGHT" },
  };
  for (const { id, parent } of nodes) (boxes.get(parent) ?? root).children.push(boxes.get(id));
  if (root.children.length < nodes.length) root.layoutOptions["elk.hierarchyHandling"] = "INCLUDE_CHILDREN";
  const startTime = performance.now();
  await elk.layout(root);
  return { milliseconds: performance.now() - startTime };
}

const box = await createBenchSandbox();
try {
  const client = await connectStdio(box);
  let createdCount = 0;
  const layOutWithCanvasd = (graph) =>
    client.call("create_canvas", {
      filename: `c${++createdCount}`,
      date_prefix: false,
      include_canvas: false,
      ...graph,
    });

  printHeader("Graph", "Nodes", "canvasd, ms", "ELK, ms", "ELK / canvasd", "Target", "Result");
  for (const [count, rounds] of [
    [200, 7],
    [2000, 2],
    [10_000, 1],
    [100_000, 1],
  ]) {
    for (const grouped of [true, false]) {
      const [graph, isCompared] = [generateSystemGraph(count, { grouped }), count <= 2000];
      const [canvasdResult, elkResult] = await measureMedians(rounds, [
        () => layOutWithCanvasd(graph),
        isCompared ? () => layOutWithElk(graph) : undefined,
      ]);
      const targetCells = isCompared ? ["10", elkResult / canvasdResult >= 10] : ["finishes", true];
      printRow(
        grouped ? "In groups of nine" : "Cards alone",
        String(count),
        canvasdResult,
        elkResult,
        elkResult / canvasdResult,
        ...targetCells,
      );
    }
  }

  const [cases, scores] = [loadLayoutCases(), []];
  if (cases.length > 0) {
    printHeader("Case", "Nodes", "canvasd, ms", "ELK, ms", "ELK / canvasd", "Target", "Result");
    for (const { name, graph } of cases) {
      const [canvasdResult, elkResult] = await measureMedians(5, [
        () => layOutWithCanvasd(graph),
        () => layOutWithElk(graph),
      ]);
      printRow(
        name,
        String(graph.nodes.length),
        canvasdResult,
        elkResult,
        elkResult / canvasdResult,
        "1",
        elkResult >= canvasdResult,
      );
      scores.push(scoreReadability(box.readJson(`c${createdCount}.canvas`), graph.nodes));
    }
    const [canvasdResult, elkResult] = [
      aggregateScores(scores),
      aggregateScores(cases.map(({ baseline }) => baseline)),
    ];
    printHeader("All cases", "canvasd", "ELK, as recorded with the cases", "At most", "Result");
    for (const [key, fraction] of Object.entries(TARGETS)) {
      const formatScore = (value) => (key === "screens" ? value : String(Math.floor(value)));
      printRow(
        key,
        formatScore(canvasdResult[key]),
        formatScore(elkResult[key]),
        formatScore(fraction * elkResult[key]),
        canvasdResult[key] <= fraction * elkResult[key],
      );
    }
  }
} finally {
  await box.close();
}

// How the cost of each kind of call grows with the input, for canvases that are unlike a tidy grid.

import { createCard, createGrid } from "../support/canvases.js";
import { createRandom } from "../support/random.js";
import { BUILD_NAMES, catchFailure, mapSequentially, withBuilds } from "./support/builds.js";
import { connectStdio } from "./support/clients.js";
import { IS_QUICK, measureMedians } from "./support/measure.js";
import { createOperationTask, formatOperationName } from "./support/operations.js";
import { generateArray, generateCanvas, generateTreeOnGrid, generateWords } from "./support/samples.js";
import { formatCount, printHeader, printRow } from "./support/table.js";

const CARD_COUNTS = process.env.BENCH_SIZES?.split(",").map(Number) ?? (IS_QUICK ? [100, 1000] : [500, 5000]);
/** The largest acceptable growth in time, relative to the growth of the input. */
const MAX_RELATIVE_GROWTH = 1.1;
const OPERATION_NAMES = [
  "validate_canvas",
  "edit_canvas, place a card",
  "layout_canvas, layered",
  "render_canvas",
  "export_canvas, svg",
  "export_canvas, markdown",
];

function generateLinkedCards(cardCount, edgeCount, getEndpoints) {
  const edges = generateArray(edgeCount, (index) => {
    const [from, to] = getEndpoints(index);
    return { id: `e${index}`, fromNode: `n${from}`, toNode: `n${to}`, label: index % 3 ? undefined : `link ${index}` };
  });
  return { nodes: generateCanvas(cardCount).nodes, edges };
}

/** Returns stacks of 20 nested groups, with one card directly in each group. */
function generateNestedGroups(cardCount) {
  const DEPTH = 20;
  const nodes = generateArray(cardCount, (index) => {
    const [level, left] = [index % DEPTH, Math.floor(index / DEPTH) * 2500];
    const [x, y, size] = [left + level * 40, level * 100, 2400 - level * 105];
    return [
      { id: `g${index}`, type: "group", label: `Level ${level}`, x, y, width: size, height: size },
      createCard(`n${index}`, { x: x + 20, y: y + 10 }),
    ];
  });
  return { nodes: nodes.flat(), edges: createGrid(cardCount).edges };
}

const generateHanzi = (random, length) =>
  generateArray(length, () => String.fromCodePoint(0x4e00 + random.below(3000))).join("");

/** Each takes the number of cards and a random generator. */
const SHAPES = {
  "Long edges": generateTreeOnGrid,
  "Four random edges a card": (count, random) =>
    generateLinkedCards(count, 4 * count, () => [random.below(count), random.below(count)]),
  "One hub": (count) => generateLinkedCards(count, count - 1, (index) => [0, index + 1]),
  "Groups nested 20 deep": generateNestedGroups,
  "All cards at one position": (count) => {
    const { nodes, edges } = generateCanvas(count);
    return { nodes: nodes.map((node) => ({ ...node, x: 0, y: 0 })), edges };
  },
  "Cards of 2 KB": (count, random) =>
    createGrid(count, () =>
      generateArray(10, () => `- **${generateWords(random, 2)}** ${generateWords(random, 28)}`).join("\n"),
    ),
  "Chinese text": (count, random) => createGrid(count, () => generateHanzi(random, 40)),
  Maths: (count) => createGrid(count, (index) => `Bound ${index}: $\\sum_{k=1}^{${index}} \\frac{x_k^2}{\\sqrt{k}}$`),
};

/** Returns each operation's figures, one per build. */
async function measureCanvas(boxes, clients, filename, canvas) {
  const measure = (createTask) =>
    measureMedians(
      IS_QUICK ? 3 : 10,
      boxes.map((box, index) => catchFailure(box, createTask(clients[index]))),
    );
  const getFilename = (round) => (round === 0 ? filename : `${filename} ${round}`);
  const figures = {
    "`create_canvas`": await measure(
      (client) => (round) =>
        client.call("create_canvas", { filename: getFilename(round), date_prefix: false, ...canvas }),
    ),
  };
  for (const name of OPERATION_NAMES) {
    figures[formatOperationName(name)] = await measure((client) => createOperationTask(name, client, filename));
  }
  return figures;
}

const maxGrowth = (MAX_RELATIVE_GROWTH * CARD_COUNTS[1]) / CARD_COUNTS[0];
const sizeTitles = CARD_COUNTS.map((count) => `${formatCount(count)} cards`);
printHeader(
  "Shape",
  `Median (ms): ${BUILD_NAMES.join(" / ")}`,
  ...sizeTitles,
  "Growth",
  `At most ${maxGrowth.toFixed(0)} x`,
);
for (const [shapeName, generateShape] of Object.entries(SHAPES)) {
  await withBuilds(async (boxes) => {
    const clients = await mapSequentially(boxes, (box) => connectStdio(box));
    const [small, large] = await mapSequentially(CARD_COUNTS, (count) =>
      measureCanvas(boxes, clients, `${count}`, generateShape(count, createRandom(count))),
    );
    for (const name of Object.keys(small)) {
      const growth = large[name][0] / small[name][0];
      printRow(shapeName, name, small[name], large[name], growth, growth <= maxGrowth);
    }
  });
}

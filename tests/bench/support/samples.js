// Generated inputs. A card has a heading and a sentence, with some Chinese and accented words.

import { createCard, createGrid, serializeCanvas } from "../../support/canvases.js";
import { createRandom } from "../../support/random.js";

const WORDS =
  "plan review budget client draft launch metric risk design sprint owner backlog 计划 风险 café résumé queue token".split(
    " ",
  );

export const generateArray = (length, createItem) => Array.from({ length }, (_, index) => createItem(index));

export function generateWords(random, count) {
  return generateArray(count, () => random.pick(WORDS)).join(" ");
}

export function generateCanvas(cardCount, seed = cardCount) {
  const random = createRandom(seed);
  const generateText = (index) =>
    `## ${generateWords(random, 1)} ${index}\n${generateWords(random, 4 + random.below(3))}`;
  return createGrid(cardCount, generateText);
}

export const generateCanvasText = (cardCount, seed) => serializeCanvas(generateCanvas(cardCount, seed));

/** Returns a fully positioned card that overlaps no generated canvas and no card of another `index`. */
export const createExtraCard = (id, index) => createCard(id, { text: "A new card", x: -400, y: index * 100 });

/** Returns a grid in which card n has an edge from card (n - 1) / 3, so that most edges are long. */
export function generateTreeOnGrid(cardCount) {
  const { nodes } = generateCanvas(cardCount);
  const createEdge = (index) => ({ id: `e${index}`, fromNode: `n${Math.floor(index / 3)}`, toNode: `n${index + 1}` });
  return { nodes, edges: generateArray(cardCount - 1, createEdge) };
}

const joinLines = (header, count, createLine) => [header, ...generateArray(count, createLine)].join("\n");
const getParent = (index) => index >> 2;

function generateMindmapLines(index, count, depth) {
  if (index >= count) return [];
  const children = [1, 2, 3, 4].flatMap((offset) => generateMindmapLines(4 * index + offset, count, depth + 1));
  return [`${"  ".repeat(depth)}Topic ${index}`, ...children];
}

/** Generators of a Mermaid source with about `count` elements, by diagram type. */
export const MERMAID_SOURCES = {
  flowchart: (count) => joinLines("flowchart LR", count - 1, (n) => `n${getParent(n)} --> n${n + 1}[Step ${n + 1}]`),
  state: (count) => joinLines("stateDiagram-v2", count - 1, (n) => `s${getParent(n)} --> s${n + 1}: event ${n}`),
  class: (count) => joinLines("classDiagram", count - 1, (n) => `C${getParent(n)} <|-- C${n + 1}\nC${n + 1} : +run()`),
  ER: (count) => joinLines("erDiagram", count - 1, (n) => `T${getParent(n)} ||--o{ T${n + 1} : has`),
  mindmap: (count) => ["mindmap", ...generateMindmapLines(0, count, 1)].join("\n"),
  sequence: (count) =>
    joinLines("sequenceDiagram", Math.ceil(count / 3), (n) => `P${n % 6}->>P${(n * 5 + 1) % 6}: call ${n}`),
  quadrant: (count) =>
    joinLines("quadrantChart", count >> 1, (n) => `Point ${n}: [0.${(n * 37) % 99}, 0.${(n * 61) % 97}]`),
  timeline: (count) => joinLines("timeline", count >> 1, (n) => `${2000 + n} : Event ${n}`),
  kanban: (count) =>
    joinLines(
      "kanban",
      count - 5,
      (n) => `${n % Math.ceil(count / 5) ? "" : `  column${n}[Column ${n}]\n`}    task${n}[Task ${n}]`,
    ),
};

export function generateOutline(headingCount) {
  return joinLines(
    "# Outline",
    headingCount - 1,
    (n) => `\n${"#".repeat(2 + (n % 3))} Section ${n}\n\nSome text about ${n}.`,
  );
}

/** Writes notes `notes/N.md` that link to each other, and returns a canvas with a card for each. */
export function writeNotes(box, noteCount) {
  const random = createRandom(noteCount);
  const getFile = (index) => `notes/${index}.md`;
  for (let index = 0; index < noteCount; index++) {
    const body = `${generateWords(random, 60)} [[${getParent(index)}]] #topic${index % 7}`;
    box.write(getFile(index), `---\nstatus: draft\n---\n# Note ${index}\n\n${body}\n`);
  }
  const { nodes, edges } = createGrid(noteCount);
  return {
    nodes: nodes.map((node, index) => ({ ...node, type: "file", text: undefined, file: getFile(index) })),
    edges,
  };
}

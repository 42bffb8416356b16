// Each `canvasd` command as a whole process, with a daemon running. `tools.js` times `canvasd call`.

import { BUILD_NAMES, catchFailure, mapSequentially, withBuilds } from "./support/builds.js";
import { runCommand } from "./support/clients.js";
import { IS_QUICK, measureMedians } from "./support/measure.js";
import { MERMAID_SOURCES, generateCanvas, generateCanvasText } from "./support/samples.js";
import { formatCount, printHeader, printRow } from "./support/table.js";

const CARD_COUNTS = process.env.BENCH_SIZES?.split(",").map(Number) ?? [
  25,
  1000,
  10_000,
  ...(IS_QUICK ? [] : [100_000]),
];
const MAX_ROUNDS = IS_QUICK ? 6 : 30;
const FILE = "vault/cards.canvas";
const RECOLOR = JSON.stringify({ update_nodes: [{ id: "n1", color: "1" }] });

/** Times a command that writes `FILE`, and undoes it untimed. */
async function runAndUndo(run, args, input) {
  const result = await run(args, input);
  await run(["undo", FILE]);
  return result;
}

/** Each takes `run(args, input)`, the round's index and the canvas's size, and leaves `FILE` as it found it. */
const CANVAS_COMMANDS = {
  read: (run) => run(["read", FILE, "--json"]),
  relink: (run) => run(["relink"]),
  list: (run) => run(["list"]),
  validate: (run) => run(["validate", FILE]),
  search: (run) => run(["search", "budget 17", FILE]),
  "export --format markdown": (run) => run(["export", FILE, "--format", "markdown"]),
  "export --format svg": (run) => run(["export", FILE, "--format", "svg"]),
  history: (run) => run(["history", FILE]),
  diff: (run) => run(["diff", FILE, "theirs.canvas"]),
  merge: (run) => run(["merge", FILE, "ours.canvas", "theirs.canvas"]),
  edit: (run) => runAndUndo(run, ["edit", FILE], RECOLOR),
  layout: (run) => runAndUndo(run, ["layout", FILE, "--algorithm", "layered"]),
  undo: (run) => run(["layout", FILE, "--algorithm", "grid"]).then(() => run(["undo", FILE])),
  move: (run) => run(["move", FILE, "vault/moved.canvas"]).then(() => run(["move", "vault/moved.canvas", FILE])),
  delete: (run) => runAndUndo(run, ["delete", FILE]),
  create: (run, round, cardCount) =>
    run(["create", `vault/created-${round}.canvas`], JSON.stringify(generateCanvas(cardCount))),
  import: (run, round) => run(["import", "source.mmd", "--output", `vault/imported-${round}.canvas`]),
};

/** Commands whose time does not depend on a canvas. `serve`, `stop` and `service` are omitted; see `peers.js` for start-up. */
const OTHER_COMMANDS = [
  "status",
  "pair",
  "reset-pairing",
  "open --no-browser",
  "doctor",
  "setup cursor --print",
  "completions bash",
  "manual",
];

function measureCommand(boxes, command) {
  const createTask = (box) =>
    catchFailure(box, (round) => command((args, input) => runCommand(box, args, input), round));
  return measureMedians(MAX_ROUNDS, boxes.map(createTask));
}

/** Returns the figures of each of `CANVAS_COMMANDS`, one per build. */
async function measureSize(boxes, cardCount) {
  const text = generateCanvasText(cardCount);
  for (const box of boxes) {
    box.write("cards.canvas", text);
    box.write("../ours.canvas", text.replace('"y":0', '"y":1'));
    box.write("../theirs.canvas", text.replace('"x":0', '"x":1'));
    box.write("../source.mmd", MERMAID_SOURCES.flowchart(cardCount));
    await box.serve();
  }
  return mapSequentially(Object.values(CANVAS_COMMANDS), (command) =>
    measureCommand(boxes, (run, round) => command(run, round, cardCount)),
  );
}

const title = `Median (ms): ${BUILD_NAMES.join(" / ")}`;
const columns = await mapSequentially(CARD_COUNTS, (cardCount) => withBuilds((boxes) => measureSize(boxes, cardCount)));
printHeader(title, ...CARD_COUNTS.map((count) => `${formatCount(count)} cards`));
for (const [index, name] of Object.keys(CANVAS_COMMANDS).entries())
  printRow(`\`${name}\``, ...columns.map((column) => column[index]));

await withBuilds(async (boxes) => {
  for (const box of boxes) await box.serve();
  printHeader("Command", title);
  for (const command of OTHER_COMMANDS)
    printRow(`\`${command}\``, await measureCommand(boxes, (run) => run(command.split(" "))));
});

// Search and maps in a vault of 50,000 notes, beside ripgrep.

import { spawnSync } from "node:child_process";
import { getMemoryUsage } from "../support/processes.js";
import { createRandom } from "../support/random.js";
import { createBenchSandbox } from "./support/builds.js";
import { connectStdio } from "./support/clients.js";
import { IS_QUICK, measureMedians, measureTime } from "./support/measure.js";
import { generateArray, generateWords } from "./support/samples.js";
import { formatCount, printHeader, printRow } from "./support/table.js";

const NOTE_COUNT = IS_QUICK ? 1000 : 50_000;
const MAP_NOTE_COUNT = 200;
const hasRipgrep = !spawnSync("rg", ["--version"]).error;
const getNotePath = (index) => `area${index % 20}/topic${index % 500}/Note ${index}.md`;

/** A note has about 1.3 KB of text and two links: one to its parent in a tree, and one to a nearby note. */
function writeVault(box) {
  const random = createRandom(NOTE_COUNT);
  for (let index = 0; index < NOTE_COUNT; index++) {
    const links = [Math.floor(index / 4), Math.max(index - 1 - random.below(3), 0)].map((other) => `[[Note ${other}]]`);
    const sections = generateArray(3, () => `## ${generateWords(random, 2)}\n\n${generateWords(random, 60)}\n`);
    const phrase = index % 1000 === 0 ? "harvest moon" : "";
    const body = `# Note ${index}\n\n${sections.join("\n")}\n${phrase} ${links.join(" ")} #topic${index % 7}\n`;
    box.write(getNotePath(index), `---\nstatus: draft\n---\n${body}`);
  }
  box.write("plan.canvas", { nodes: [], edges: [] });
  spawnSync("sync");
}

const box = await createBenchSandbox();
try {
  writeVault(box);
  const daemon = await box.serve();
  const getResidentMegabytes = () => getMemoryUsage(daemon.pid).resident;
  printHeader(`${formatCount(NOTE_COUNT)} notes`, "canvasd", "`rg -i`", "Target", "Result");

  const canvasClient = await connectStdio(box);
  await canvasClient.call("list_canvases", {});
  await canvasClient.call("search_canvases", { query: "harvest moon" });
  printRow("Memory with a client that lacks the `notes` set (MB)", getResidentMegabytes());

  const client = await connectStdio(box, { args: ["--tools", "canvas,notes"] });
  const search = (request) => () => client.call("search_notes", request);
  printRow("First `search_notes`, which builds the index (ms)", await measureTime(search({ query: "first" })));
  printRow("Memory with the index (MB)", getResidentMegabytes());
  for (const [description, query] of [
    ["a rare phrase", "Harvest Moon"],
    ["a word in every note", "Launch"],
  ]) {
    // With `-l`, ripgrep stops at the first match in each file, as `search_notes` does.
    const runRipgrep = () => spawnSync("rg", ["-il", query, box.vault], { maxBuffer: 1 << 30 });
    const [time, ripgrepTime] = await measureMedians(20, [search({ query }), hasRipgrep ? runRipgrep : undefined]);
    const result = ripgrepTime && time <= ripgrepTime / 5;
    printRow(`\`search_notes\` for ${description} (ms)`, time, ripgrepTime, "1/5 of `rg -i`", result);
  }
  const filterTimes = await measureMedians(20, [search({ tag: "topic3" }), search({ linked_to: "Note 7" })]);
  printRow("`search_notes` by tag (ms)", filterTimes[0]);
  printRow("`search_notes` by `linked_to` (ms)", filterTimes[1]);

  const request = { filename: "map", overwrite: true, notes: generateArray(MAP_NOTE_COUNT, getNotePath) };
  const [mapTime] = await measureMedians(10, [() => client.call("create_canvas", request)]);
  printRow(`A map of ${MAP_NOTE_COUNT} notes (ms)`, mapTime, undefined, "200", mapTime < 200);
} finally {
  await box.close();
}

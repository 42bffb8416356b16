// List and search on vaults of 500 and 10,000 canvases among 50,000 notes.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { getMemoryUsage } from "../support/processes.js";
import { createBenchSandbox } from "./support/builds.js";
import { connectHttp, connectSse, connectStdio } from "./support/clients.js";
import { computeMedian, measureMedians, measureTime } from "./support/measure.js";
import { generateCanvasText } from "./support/samples.js";
import { printHeader, printRow } from "./support/table.js";

const [NOTE_COUNT, DIRECTORY_COUNT] = [50_000, 1000];
const query = "Budget 17";

async function measureVault(count) {
  const box = await createBenchSandbox();
  try {
    const getDirectory = (index) => `area${index % 20}/topic${index % DIRECTORY_COUNT}`;
    for (let index = 0; index < DIRECTORY_COUNT; index++)
      fs.mkdirSync(box.resolvePath(getDirectory(index)), { recursive: true });
    for (let index = 0; index < NOTE_COUNT; index++)
      fs.writeFileSync(box.resolvePath(`${getDirectory(index)}/${index}.md`), "A note.");
    for (let index = 0; index < count; index++)
      fs.writeFileSync(box.resolvePath(`${getDirectory(index)}/${index}.canvas`), generateCanvasText(50, index));
    spawnSync("sync");
    const filename = `${getDirectory(0)}/0`;
    const moveCard = (client, x) => client.call("edit_canvas", { filename, update_nodes: [{ id: "n0", x }] });

    const daemon = await box.serve();
    const [client, listingClient] = [await connectStdio(box), await connectStdio(box)];
    let firstListTime;
    const listing = listingClient.call("list_canvases", {}).then((reply) => (firstListTime = reply.milliseconds));
    const editTimes = [];
    do editTimes.push((await moveCard(client, -1 - editTimes.length)).milliseconds) && (await sleep(5));
    while (!firstListTime);
    await listing;

    const clients = [client, await connectHttp(box), await connectSse(box)];
    const cells = {
      "First `list_canvases`, with history's first copy of each": [firstListTime],
      "An edit during that: median / slowest": [computeMedian(editTimes), Math.max(...editTimes)],
      "First `search_canvases`": [await measureTime(() => client.call("search_canvases", { query }))],
      "`search_canvases`: shim / HTTP / SSE": await measureMedians(
        20,
        clients.map((client) => () => client.call("search_canvases", { query })),
      ),
      "`list_canvases`: shim / HTTP / SSE": await measureMedians(
        20,
        clients.map((client) => () => client.call("list_canvases", {})),
      ),
      "A search straight after an external save": await measureMedians(20, [
        (round) => {
          box.write(`${getDirectory(1)}/1.canvas`, generateCanvasText(50, -round));
          return client.call("search_canvases", { query });
        },
      ]),
      "`canvasd search`, with no daemon": await measureMedians(3, [() => box.run(["search", query])]),
      "The daemon's memory (MB)": [getMemoryUsage(daemon.pid).resident],
    };
    await box.run(["stop"]);
    cells["First `search_canvases` after a restart"] = [
      await measureTime(() => client.call("search_canvases", { query })),
    ];
    return cells;
  } finally {
    await box.close();
  }
}

const columns = [await measureVault(500), await measureVault(10_000)];
printHeader("Canvases of 50 cards among 50,000 notes (ms)", "500", "10,000");
for (const name of Object.keys(columns[0])) printRow(name, ...columns.map((cells) => cells[name]));

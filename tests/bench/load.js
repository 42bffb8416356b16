// The daemon under long use, beside heavy work, with many clients, and idle.

import { setTimeout as sleep } from "node:timers/promises";
import { getCpuTime, getMemoryUsage } from "../support/processes.js";
import { createBenchSandbox } from "./support/builds.js";
import { connectStdio } from "./support/clients.js";
import { computeMedian, computePercentile } from "./support/measure.js";
import { generateCanvasText } from "./support/samples.js";
import { printHeader, printRow } from "./support/table.js";

const box = await createBenchSandbox();
const moveCard = (client, filename, round) =>
  client.call("edit_canvas", {
    filename,
    update_nodes: [{ id: `n${round % 25}`, y: -1000 - round }],
    include_canvas: false,
  });

async function measureLongUse(client, pid) {
  printHeader("One-card edits of 1,000 cards", "Median edit (ms)", "99th percentile", "Memory (MB)", "History (MB)");
  let editCount = 0;
  for (const targetCount of [2500, 5000, 10_000, 20_000, 40_000]) {
    const times = [];
    while (editCount < targetCount) times.push((await moveCard(client, "1000", editCount++)).milliseconds);
    const historyMegabytes = (await box.getStatus()).store.history_bytes / 2 ** 20;
    printRow(
      `After ${editCount.toLocaleString("en")}`,
      computeMedian(times),
      computePercentile(times, 0.99),
      getMemoryUsage(pid).resident,
      historyMegabytes,
    );
  }
}

async function measureBesideHeavyCalls(client) {
  const heavyClient = await connectStdio(box);
  const jobs = {
    Nothing: () => sleep(500),
    "A layout of 100,000 nodes": () =>
      heavyClient.call("layout_canvas", { filename: "huge/100000", algorithm: "layered" }),
    "A render of 100,000 nodes": () => heavyClient.call("render_canvas", { filename: "huge/100000" }),
  };
  box.write("huge/100000.canvas", generateCanvasText(100_000));
  await client.call("search_canvases", { query: "warm" });
  printHeader("While another client runs (ms)", "Its time", "Edit: median", "Slowest", "Search: median", "Slowest");
  for (const [index, [name, job]] of Object.entries(jobs).entries()) {
    const [edits, searches, startTime] = [[], [], performance.now()];
    let jobTime;
    const pendingJob = job().finally(() => (jobTime = performance.now() - startTime));
    while (!jobTime) {
      edits.push((await moveCard(client, "25", index * 1e5 + edits.length)).milliseconds);
      searches.push((await client.call("search_canvases", { query: "budget 17" })).milliseconds);
      await sleep(5);
    }
    await pendingJob;
    printRow(name, jobTime, computeMedian(edits), Math.max(...edits), computeMedian(searches), Math.max(...searches));
  }
}

async function measureManyClients() {
  const [clients, times, startTime] = [
    await Promise.all(Array.from({ length: 64 }, () => connectStdio(box))),
    [],
    performance.now(),
  ];
  const runClient = async (client, clientIndex) => {
    for (let round = 0; round < 25; round++) {
      times.push((await moveCard(client, clientIndex % 2 ? "25" : "1000", clientIndex * 100 + round)).milliseconds);
      times.push((await client.call("read_canvas", { filename: "25" })).milliseconds);
    }
  };
  const failed = (await Promise.allSettled(clients.map(runClient))).filter(({ status }) => status === "rejected");
  printHeader("64 clients editing two canvases and reading", "Calls a second", "99th percentile (ms)", "Errors");
  printRow(
    `${times.length} calls`,
    (1000 * times.length) / (performance.now() - startTime),
    computePercentile(times, 0.99),
    String(failed.length),
  );
  await Promise.all(clients.map((client) => client.close()));
}

async function measureIdle(pid) {
  printHeader("Idle, with two clients connected", "Memory (MB)", "CPU time (ms)");
  printRow("Straight after all of the above", getMemoryUsage(pid).resident, "");
  await sleep(70_000);
  const before = getCpuTime(pid);
  await sleep(20_000);
  printRow("From 70 to 90 seconds later", getMemoryUsage(pid).resident, String(getCpuTime(pid) - before));
}

try {
  for (const count of [25, 1000]) box.write(`${count}.canvas`, generateCanvasText(count));
  const client = await connectStdio(box);
  const { pid } = await box.getStatus();
  await measureLongUse(client, pid);
  await measureBesideHeavyCalls(client);
  await measureManyClients();
  await measureIdle(pid);
} finally {
  await box.close();
}

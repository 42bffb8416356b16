// What the daemon adds to a map page's round trip.
//
// One process is both the MCP client and a page that responds immediately. The page's own round trip is timed against a
// bare WebSocket server, alternating with the same request through the daemon.

import { once } from "node:events";
import WebSocket, { WebSocketServer } from "ws";
import { BridgeSocket, startHttpDaemon } from "../support/http.js";
import { BINARY_DIRECTORY } from "./support/builds.js";
import { connectHttp, connectSse, connectStdio } from "./support/clients.js";
import { measureMedians } from "./support/measure.js";
import { printHeader, printRow } from "./support/table.js";

const [ROUNDS, TARGET_MS] = [2000, 1];
const params = { map_session_id: "map", expected_revision: 1, actor_ids: [1, 2, 3], delta: [1, 0, 0] };
const call = { name: "move_actors", arguments: { browser_session_id: "page", ...params } };

function respondImmediately(socket) {
  socket.removeAllListeners("message").on("message", (data) => {
    const { type, id } = JSON.parse(data);
    const frame = type === "ping" ? { type: "pong" } : { type: "response", id, ok: true, result: { revision: 2 } };
    socket.send(JSON.stringify({ ...frame, version: 1 }));
  });
}

async function createDirectRoundTrip(box) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  respondImmediately(new WebSocket(`ws://127.0.0.1:${server.address().port}`));
  const [socket] = await once(server, "connection");
  box.defer(() => (socket.terminate(), server.close()));
  return async () => {
    socket.send(JSON.stringify({ type: "request", version: 1, id: crypto.randomUUID(), action: call.name, params }));
    return JSON.parse(await once(socket, "message").then(([data]) => data)).result;
  };
}

const createCallTask = (client) => () => client.call(call.name, call.arguments);

const box = await startHttpDaemon(null, [], { bin: BINARY_DIRECTORY });
try {
  respondImmediately((await BridgeSocket.openMapPage(box)).ws);
  const clients = {
    "The shim": await connectStdio(box),
    "Streamable HTTP": await connectHttp(box),
    SSE: await connectSse(box),
  };
  const [directTime, ...times] = await measureMedians(ROUNDS, [
    await createDirectRoundTrip(box),
    ...Object.values(clients).map(createCallTask),
  ]);
  printHeader("`move_actors` (ms)", "Median", "Added", "Target", "");
  printRow("The page alone", directTime, "", "", "");
  Object.keys(clients).forEach((name, index) =>
    printRow(
      name,
      times[index],
      times[index] - directTime,
      `under ${TARGET_MS}`,
      times[index] - directTime < TARGET_MS,
    ),
  );
} finally {
  await box.close();
}

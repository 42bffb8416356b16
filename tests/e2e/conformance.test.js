// The official conformance suite, in the scenarios that need no fixture tools.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { createAuthHeaders, startHttpDaemon } from "../support/http.js";
import { waitForExit, REPOSITORY_ROOT } from "../support/sandbox.js";

const COMMON_SCENARIOS = [
  "tools-list",
  "prompts-list",
  "resources-list",
  "dns-rebinding-protection",
  "server-sse-multiple-streams",
];
const SCENARIOS = {
  "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", ...COMMON_SCENARIOS],
  "2026-07-28": [
    "server-stateless",
    "caching",
    "http-header-validation",
    "sep-2164-resource-not-found",
    ...COMMON_SCENARIOS,
  ],
};

/** The suite cannot send a token, so this proxy adds one. It forwards Host and Origin unchanged. */
async function startAuthenticatingProxy(box) {
  const proxy = http.createServer((request, response) => {
    const headers = { ...request.headers, ...createAuthHeaders(box.pairing.http_token) };
    const forwarded = http.request(
      `${box.url}${request.url}`,
      { method: request.method, headers },
      (upstreamResponse) => {
        response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers).flushHeaders();
        pipeline(upstreamResponse, response, () => {});
      },
    );
    pipeline(request, forwarded, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  box.defer(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test("the HTTP endpoint passes the MCP conformance suite", async (t) => {
  const box = await startHttpDaemon(t);
  const url = await startAuthenticatingProxy(box);
  const suite = path.join(REPOSITORY_ROOT, "tests/node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const baseline = path.join(REPOSITORY_ROOT, "tests/fixtures/conformance-baseline.yml");
  for (const [protocolVersion, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) {
      await t.test(`${protocolVersion} ${scenario}`, async () => {
        const args = [
          "--url",
          url,
          "--spec-version",
          protocolVersion,
          "--scenario",
          scenario,
          "--expected-failures",
          baseline,
        ];
        const { code, stdout, stderr } = await waitForExit(box.spawn(process.execPath, [suite, "server", ...args]));
        assert.equal(code, 0, stdout + stderr);
        assert.match(stdout, /Passed: [1-9]/);
      });
    }
  }
});

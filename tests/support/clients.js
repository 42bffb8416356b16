// The official TypeScript client, on the real shim or on any other transport.

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** "legacy" negotiates a version with `initialize`; 2026-07-28 is stateless and has no handshake. */
export const PROTOCOL_VERSIONS = ["legacy", "2026-07-28"];

/**
 * Connects a client that closes with the sandbox. Options: `protocolVersion`, `name`, `capabilities`, and either a
 * `transport` or the shim's `command`, `args`, `env` and `cwd`.
 *
 * The client also has `call(tool, args)`, which returns the structured result and throws if the call failed;
 * `callExpectingError(tool, args)`, which returns `{ code, message, details }` and throws if the call succeeded; and
 * `stderr`.
 */
export async function connectClient(box, options = {}) {
  const {
    protocolVersion = "legacy",
    name = "test-client",
    capabilities = {},
    command = box.shim,
    args,
    env,
    cwd,
  } = options;
  const versionNegotiation = { mode: protocolVersion === "legacy" ? protocolVersion : { pin: protocolVersion } };
  const client = new Client({ name, version: "1.0.0" }, { capabilities, versionNegotiation });
  const transport =
    options.transport ??
    new StdioClientTransport({ command, args, env: { ...box.env, ...env }, cwd: cwd ?? box.directory, stderr: "pipe" });
  client.stderr = "";
  transport.stderr?.on("data", (chunk) => (client.stderr += chunk));
  box.defer(() => client.close());
  await client.connect(transport).catch((cause) => {
    throw new Error(`cannot connect: ${client.stderr}`, { cause });
  });

  client.call = async (tool, args = {}) => {
    const result = await client.callTool({ name: tool, arguments: args });
    assert.ok(!result.isError, `${tool} failed: ${result.content[0]?.text}`);
    return result.structuredContent;
  };
  client.callExpectingError = async (tool, args = {}) => {
    const result = await client.callTool({ name: tool, arguments: args });
    assert.ok(result.isError, `${tool} should have failed`);
    return JSON.parse(result.content[0].text).error;
  };
  return client;
}

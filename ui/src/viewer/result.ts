/** Parses tool results. Some hosts strip `structuredContent`, so each value has a fallback in the text content. */

import type { AppEventMap } from "@modelcontextprotocol/ext-apps";
import { getDirectory, isJsonObject, parseJsonObject, toText, type JsonObject } from "../model";
import { RpcError } from "../protocol/call";

export type ToolResult = AppEventMap["toolresult"];

const getResultText = (result: ToolResult) => result.content.find((block) => block.type === "text")?.text ?? "";

export function parseToolResult(result: ToolResult): JsonObject {
  return isJsonObject(result.structuredContent)
    ? result.structuredContent
    : (parseJsonObject(getResultText(result)) ?? {});
}

export function parseToolError(result: ToolResult): RpcError {
  const { error } = parseToolResult(result);
  if (!isJsonObject(error)) return new RpcError({ code: "", message: getResultText(result) });
  const details = isJsonObject(error.details) ? error.details : {};
  return new RpcError({ code: toText(error.code), message: toText(error.message), details });
}

export const isCreateRequest = (request: JsonObject) => "nodes" in request || "source" in request;

/** Returns the filename of the call's canvas. That of a new canvas has a date prefix, which the result text contains. */
export function getResultFilename(request: JsonObject, result: ToolResult): string {
  const filename = toText(parseToolResult(result).filename);
  if (filename) return filename;
  const requested = toText(request.filename);
  const directory = getDirectory(requested);
  const baseName = requested.slice(directory.length);
  const text = getResultText(result);
  const datePrefixes = isCreateRequest(request) ? (text.match(/\d{4}-\d\d-\d\d-/g) ?? []) : [];
  return directory + (datePrefixes.find((prefix) => text.includes(prefix + baseName)) ?? "") + baseName;
}

/** Parsed nodes and edges. Parsing never fails: an invalid field gets the same default as in the daemon. */

import { FILE_KINDS } from "../protocol/generated";
import { SIDES, type Rect, type Side } from "./geometry";

/** A node or edge as stored in the file. */
export type JsonObject = Record<string, unknown>;

export interface CanvasNode extends Readonly<Rect> {
  readonly id: string;
  /** `text`, `file`, `link`, `group`, or an unknown type from the file. */
  readonly type: string;
  /** This and the other string fields are empty when absent. */
  readonly text: string;
  readonly file: string;
  readonly subpath: string;
  readonly url: string;
  readonly label: string;
  readonly background: string;
  readonly backgroundStyle: string;
  readonly color: string;
  /** `shape`, `border` and `textAlign` come from the Advanced Canvas plugin's `styleAttributes`. */
  readonly shape: string;
  readonly border: string;
  readonly textAlign: string;
  readonly raw: JsonObject;
}

export interface CanvasEdge {
  readonly id: string;
  readonly fromNode: string;
  readonly toNode: string;
  readonly fromSide: Side | undefined;
  readonly toSide: Side | undefined;
  readonly fromArrow: boolean;
  readonly toArrow: boolean;
  readonly label: string;
  readonly color: string;
  /** `path`, `arrow` and `pathfindingMethod` come from `styleAttributes`. */
  readonly path: string;
  readonly arrow: string;
  readonly pathfindingMethod: string;
  readonly raw: JsonObject;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns undefined unless `json` is the text of a JSON object. */
export function parseJsonObject(json: string | undefined): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(json ?? "");
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Converts numbers too, because real files contain `"color":1` and `"id":7`. Other types give "". */
export function toText(value: unknown): string {
  return typeof value === "string" ? value : typeof value === "number" ? String(value) : "";
}

/** Above this value, sums of coordinates lose integer precision. */
const MAX_COORDINATE = 1e12;

function parseCoordinate(value: unknown): number {
  const number = typeof value === "number" || typeof value === "string" ? Number(value) : 0;
  return Math.abs(number) < MAX_COORDINATE ? number : 0;
}

const parseSize = (value: unknown, defaultSize: number) => Math.max(parseCoordinate(value), 0) || defaultSize;
const parseSide = (value: unknown) => SIDES.find((known) => known === value);
export const getStyleAttributes = (raw: JsonObject): JsonObject =>
  isJsonObject(raw.styleAttributes) ? raw.styleAttributes : {};

export function parseNode(raw: JsonObject, id = toText(raw.id)): CanvasNode {
  const style = getStyleAttributes(raw);
  const isText = raw.type === "text";
  return {
    id,
    type: toText(raw.type),
    x: parseCoordinate(raw.x),
    y: parseCoordinate(raw.y),
    width: parseSize(raw.width, isText ? 250 : 400),
    height: parseSize(raw.height, isText ? 60 : 400),
    text: toText(raw.text),
    file: toText(raw.file),
    subpath: toText(raw.subpath),
    url: toText(raw.url),
    label: toText(raw.label),
    background: toText(raw.background),
    backgroundStyle: toText(raw.backgroundStyle),
    color: toText(raw.color),
    shape: toText(style.shape),
    border: toText(style.border),
    textAlign: toText(style.textAlign),
    raw,
  };
}

export function parseEdge(raw: JsonObject, id = toText(raw.id)): CanvasEdge {
  const style = getStyleAttributes(raw);
  return {
    id,
    fromNode: toText(raw.fromNode),
    toNode: toText(raw.toNode),
    fromSide: parseSide(raw.fromSide),
    toSide: parseSide(raw.toSide),
    fromArrow: raw.fromEnd === "arrow",
    toArrow: raw.toEnd !== "none",
    label: toText(raw.label),
    color: toText(raw.color),
    path: toText(style.path),
    arrow: toText(style.arrow),
    pathfindingMethod: toText(style.pathfindingMethod),
    raw,
  };
}

export const isGroup = (node: CanvasNode) => node.type === "group";

export type FileKind = (typeof FILE_KINDS)[keyof typeof FILE_KINDS] | "other";

const fileKindsByExtension = new Map<string, FileKind>(Object.entries(FILE_KINDS));
export const getFileKind = (path: string) =>
  fileKindsByExtension.get(/\.([^.]+)$/.exec(path)?.[1]!.toLowerCase() ?? "") ?? "other";
export const isImagePath = (path: string) => getFileKind(path) === "image";
export const isCanvasPath = (path: string) => getFileKind(path) === "canvas";

/** Returns the directory of `path` with its trailing slash, or "" at the root. */
export const getDirectory = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);

/** Returns the file name as Obsidian displays it: without directories, and without `.md` or `.canvas`. */
export function getDisplayName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1).replace(/\.(md|canvas)$/i, "");
}

/** Returns the text, label, URL or file name that identifies `node` to a user. */
export function getNodeText(node: CanvasNode): string {
  if (node.type === "file") return getDisplayName(node.file) + node.subpath.replaceAll("#", " > ");
  if (node.type === "link") return node.url;
  if (node.type === "text") return node.text;
  return isGroup(node) ? node.label : node.text || node.label || node.file || node.url || node.type;
}

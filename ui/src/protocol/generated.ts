// Generated from daemon/src/editor/protocol.rs. Do not edit.

export type PairRequest = { code: string, 
/**
 * The token that this browser already has for the folder. It is returned again if it still holds.
 */
token?: string, };

export type Pairing = { token: string, folder: FolderInfo, };

export type FolderInfo = { 
/**
 * The `folder` of links.
 */
id: string, name: string, 
/**
 * Absolute, for display.
 */
path: string, 
/**
 * What a card's `file` has before a filename in this folder: empty, or such as `sub/`.
 */
vault_prefix: string, };

/**
 * From the tab to the daemon. A frame with an `id` gets one `reply` or `failure`.
 */
export type TabFrame = { "type": "hello", token: string, session_id: string, label?: string, } | { "type": "pong" } | { "type": "call", id: number, tool: string, arguments: Record<string, unknown>, 
/**
 * Random, and the same when the call is sent again, so that a write applies once.
 */
key?: string, resent?: boolean, } | { "type": "open", id: number, filename: string, } | { "type": "read", id: number, filename: string, revision?: number, } | { "type": "files", id: number, } | { "type": "state" } & TabState | { "type": "forget" };

export type TabState = { filename: string | null, revision: number | null, 
/**
 * Ids of nodes and edges.
 */
selection: Array<string>, viewport: Viewport | null, };

/**
 * The visible rectangle, in the canvas's coordinates.
 */
export type Viewport = { x: number, y: number, width: number, height: number, zoom: number, };

/**
 * From the daemon to the tab.
 */
export type DaemonFrame = { "type": "welcome", session_id: string, folder: FolderInfo, } | { "type": "ping" } | { "type": "reply", id: number, result: unknown, 
/**
 * The tool's text, where that is not just the result.
 */
text: string | null, 
/**
 * Base64.
 */
png: string | null, } | { "type": "failure", id: number, error: Failure, } | { "type": "delta" } & Delta | { "type": "replaced", whole: Whole, author: string | null, } | { "type": "unreadable", filename: string, 
/**
 * `UNREADABLE`. As from `open`, `details.last_good_revision` is there if there is one.
 */
error: Failure, } | { "type": "created", filename: string, } | { "type": "deleted", filename: string, } | { "type": "moved", from: string, to: string, } | { "type": "relist" } | { "type": "file_changed", path: string, } | { "type": "show", filename: string, ids: Array<string>, author: string, };

/**
 * A whole canvas, however large.
 */
export type Whole = { 
/**
 * As events spell it, with `.canvas`.
 */
filename: string, revision: number, 
/**
 * The elements as they are in the file, defects and unknown keys included.
 */
nodes: unknown[], edges: unknown[], };

export type Delta = { filename: string, 
/**
 * The revision that the tab was last sent.
 */
previous: number, revision: number, 
/**
 * An MCP client's name, `editor`, `cli` or `outside`.
 */
author: string, 
/**
 * The `key` of the call that made the change, if a tab made it.
 */
key: string | null, nodes: Changes, edges: Changes, };

export type Changes = { 
/**
 * Whole elements: each replaces the one with its id, or else goes at the end.
 */
put: unknown[], removed: Array<string>, 
/**
 * Every id, when `put` and `removed` alone would not give the file's order.
 */
order: Array<string> | null, };

export type Files = { 
/**
 * The folder's notes and images, by their paths in the vault, sorted.
 */
files: Array<string>, };

/**
 * The shape of [`Error`].
 */
export type Failure = { code: string, message: string, details: Record<string, unknown>, };

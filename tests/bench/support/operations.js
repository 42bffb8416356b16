// The tool calls that the benchmarks time. Each takes a context and resolves with the reply of the timed call:
//
// - `call(tool, args)` calls a tool; `filename` is added unless `args` sets it to undefined.
// - `cardCount` is the size of the canvas, and `id` is an integer that never repeats.
//
// Each leaves the canvas as it found it. The first word of a name is the tool.

import { MERMAID_SOURCES, createExtraCard, generateArray, generateCanvas, generateOutline } from "./samples.js";

export const NOTES_CANVAS = "notes.canvas";
export const getNoteCount = (cardCount) => Math.min(cardCount, 1000);

const LAYOUT_ALGORITHMS = ["layered", "tree", "mindmap", "grid", "row", "radial", "board", "swimlanes", "edges"];
const EXPORT_FORMATS = ["markdown", "mermaid", "svg", "png", "pdf", "html"];
const NO_FILENAME = { filename: undefined };

/** Times a write, and undoes it untimed. */
async function callAndUndo(call, tool, args) {
  const reply = await call(tool, args);
  if (reply.structuredContent.changed) await call("undo");
  return reply;
}

const createEdit = (getArguments) => (context) => callAndUndo(context.call, "edit_canvas", getArguments(context));

/** Times the creation of a canvas, and deletes it untimed. */
const createCreation = (getArguments) => async (context) => {
  const filename = `new/${context.id}`;
  const reply = await context.call("create_canvas", { filename, date_prefix: false, ...getArguments(context) });
  await context.call("delete_canvas", { filename });
  return reply;
};

const createExport =
  (args) =>
  ({ call, id }) =>
    call("export_canvas", { save_as: `exports/${id}`, ...args });
const mapToObject = (keys, createEntry) => Object.fromEntries(keys.map(createEntry));
const RECOLOR = { update_nodes: [{ id: "n1", color: "#123456" }] };

export const OPERATIONS = {
  "read_canvas, first page": ({ call }) => call("read_canvas"),
  "read_canvas, as much as fits": ({ call }) => call("read_canvas", { limit: 1e6 }),
  "read_canvas, outline": ({ call }) => call("read_canvas", { view: "outline" }),
  "read_canvas, around a node": ({ call }) => call("read_canvas", { around: "n1" }),
  "read_canvas, with notes": ({ call }) => call("read_canvas", { filename: NOTES_CANVAS, include_notes: true }),
  view_canvas: ({ call }) => call("view_canvas"),
  validate_canvas: ({ call }) => call("validate_canvas"),
  search_canvases: ({ call }) => call("search_canvases", { query: "budget 17" }),
  search_notes: ({ call }) => call("search_notes", { ...NO_FILENAME, query: "budget risk" }),
  list_canvases: ({ call }) => call("list_canvases", NO_FILENAME),
  "edit_canvas, recolour": createEdit(() => RECOLOR),
  "edit_canvas, add a card": createEdit(({ id }) => ({ add_nodes: [createExtraCard("added", id)] })),
  "edit_canvas, place a card": createEdit(({ id }) => ({
    add_nodes: [{ id: "placed", type: "text", text: "Placed" }],
    add_edges: [{ fromNode: `n${id % 25}`, toNode: "placed" }],
  })),
  "edit_canvas, add a fragment": createEdit(() => ({ source: "flowchart LR\nx --> y --> z", attach_to: "n1" })),
  "edit_canvas, copy two cards": createEdit(() => ({ copy_from: { filename: NOTES_CANVAS, ids: ["n0", "n1"] } })),
  canvas_history: async ({ call }) => {
    await call("edit_canvas", RECOLOR);
    const reply = await call("canvas_history", { since: 1 });
    await call("undo");
    return reply;
  },
  undo: ({ call }) => call("edit_canvas", RECOLOR).then(() => call("undo")),
  redo: ({ call }) => callAndUndo(call, "edit_canvas", RECOLOR).then(() => callAndUndo(call, "redo")),
  move_canvas: async ({ call, filename }) => {
    await call("move_canvas", { to: "moved" });
    return call("move_canvas", { filename: "moved", to: filename });
  },
  delete_canvas: ({ call }) => callAndUndo(call, "delete_canvas"),
  relink_files: async ({ call }) => {
    await call("relink_files", { ...NO_FILENAME, from: "notes/0.md", to: "notes/spare.md" });
    return call("relink_files", { ...NO_FILENAME, from: "notes/spare.md", to: "notes/0.md" });
  },
  "create_canvas, positioned": createCreation(({ cardCount }) => generateCanvas(cardCount)),
  "create_canvas, from Markdown": createCreation(({ cardCount }) => ({
    source: generateOutline(cardCount),
    source_format: "markdown",
  })),
  ...mapToObject(Object.entries(MERMAID_SOURCES), ([type, generateSource]) => [
    `create_canvas, from Mermaid ${type}`,
    createCreation(({ cardCount }) => ({ source: generateSource(cardCount), source_format: "mermaid" })),
  ]),
  "create_canvas, from linked notes": createCreation(({ cardCount }) => ({
    notes: generateArray(Math.ceil(getNoteCount(cardCount) / 10), (index) => `notes/${index}.md`),
    depth: 1,
  })),
  ...mapToObject(LAYOUT_ALGORITHMS, (algorithm) => [
    `layout_canvas, ${algorithm}`,
    ({ call }) => callAndUndo(call, "layout_canvas", { algorithm }),
  ]),
  render_canvas: ({ call }) => call("render_canvas"),
  "render_canvas, orthogonal edges": ({ call }) => call("render_canvas", { edge_style: "orthogonal" }),
  "render_canvas, note cards": ({ call }) => call("render_canvas", { filename: NOTES_CANVAS }),
  ...mapToObject(EXPORT_FORMATS, (format) => [`export_canvas, ${format}`, createExport({ format })]),
  list_sessions: ({ call }) => call("list_sessions", NO_FILENAME),
  get_state: ({ call }) => call("get_state", { ...NO_FILENAME, browser_session_id: "tab" }),
  show_canvas: ({ call, id }) => call("show_canvas", { ids: [`n${id % 25}`] }),
};

let lastId = 0;

/** Returns a task that runs the operation `name` through `client` on the canvas `filename`. */
export function createOperationTask(name, client, filename, cardCount) {
  const call = (tool, args) => client.call(tool, { filename, ...args });
  return () => OPERATIONS[name]({ call, filename, cardCount, id: ++lastId });
}

export const formatOperationName = (name) => name.replace(/^\w+/, "`$&`");

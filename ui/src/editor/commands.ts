/** The command table that the buttons, menus, keyboard, command palette and help dialog share. */

import type { IconNode } from "lucide";
import * as icons from "lucide";
import type { MessageKey } from "../i18n/editor";
import { getCenter, isGroup, NORMALS, type Point, type Side } from "../model";
import { GRID_SIZE } from "../render";
import { addChildCard, addSiblingCard } from "./actions/branches";
import { promptCreateCanvas } from "./actions/canvases";
import { pasteFromClipboard } from "./actions/clipboard";
import {
  createFileNode,
  createGroupNode,
  createLinkNode,
  createTextNode,
  groupSelection,
  moveToFreeSpace,
  promptAddFile,
  promptAddLink,
  startNewNode,
  type NewNode,
} from "./actions/create";
import { connectSelection, selectNextEdge } from "./actions/edges";
import {
  activateElement,
  applyLayout,
  deleteSelection,
  fitCardsToText,
  getSelectedFragment,
  insertFragment,
  nudgeSelection,
  selectNodeTowards,
} from "./actions/elements";
import { dialog } from "./dialogs";
import { showsSidebar } from "./preferences";
import { startPresentation } from "./presentation";
import { closeReview, stepThroughReview } from "./review/review";
import { openFilename, snapshot, submitEdit } from "./session";
import {
  baseScene,
  canEdit,
  getInsertionPoint,
  review,
  selectedNodes,
  selection,
  setSelection,
  showsHistory,
  view,
} from "./state";
import { showError } from "./toasts";
import { finishTyping, saveTyping } from "./typing/typing";
import { canRedo, canUndo, redo, undo } from "./undo";

export interface Command {
  label: MessageKey;
  icon?: IconNode;
  /** The first is displayed. `Mod` is Ctrl, or Command on a Mac. */
  shortcuts?: string[];
  /** Where the shortcuts apply: also in text fields, or only while the canvas has focus and the command is enabled. */
  scope?: "global" | "canvas";
  isEnabled?(): boolean;
  run(): void;
}

export const isCommandEnabled = (command: Command) => command.isEnabled?.() ?? true;

const isEditable = () => canEdit.value;
const hasSelection = () => selection.value.size > 0;
const canEditSelection = () => canEdit.value && hasSelection();
const canEditNodes = () => canEdit.value && selectedNodes.value.length > 0;
const canEditOneCard = () => canEdit.value && selectedNodes.value.length === 1 && !isGroup(selectedNodes.value[0]!);
const hasReviewItems = () => (review.value?.items.length ?? 0) > 0;
const zoomBy = (factor: number) => view.animateTo(view.targetCamera.zoomBy(factor));

export interface AddCommand extends Command {
  createNode(center: Point): NewNode;
  /** Asks for the content of `node` and adds it. */
  addNode(node: NewNode): void;
}

function createAddCommand(
  label: MessageKey,
  icon: IconNode,
  shortcut: string,
  createNode: (center: Point) => NewNode,
  addNode: (node: NewNode) => void,
): AddCommand {
  const run = () => addNode(moveToFreeSpace(createNode(getCenter(view.camera.visibleRect))));
  return { label, icon, shortcuts: [shortcut], isEnabled: isEditable, run, createNode, addNode };
}

export const ADD_COMMANDS = [
  createAddCommand("Add a card", icons.StickyNote, "N", createTextNode, startNewNode),
  createAddCommand("Add a note, image or canvas", icons.FileText, "F", createFileNode, promptAddFile),
  createAddCommand("Add a link", icons.Link, "K", createLinkNode, promptAddLink),
  createAddCommand("Add a group", icons.SquareDashed, "G", createGroupNode, startNewNode),
];

/** Moves focus to the next (`step` 1) or previous (`step` -1) panel or the canvas. */
function focusAdjacentRegion(step: 1 | -1): void {
  finishTyping();
  const regions = [...document.querySelectorAll<HTMLElement>("aside, .stage, .top-bar, .banner, [role=toolbar]")];
  const getTarget = (region: HTMLElement) =>
    region === view.element ? region : region.querySelector<HTMLElement>("input, button:enabled");
  const focusable = regions.filter((region) => getTarget(region)?.checkVisibility({ visibilityProperty: true }));
  const index = focusable.findIndex((region) => region.contains(document.activeElement));
  getTarget(focusable.at((index + step) % focusable.length)!)!.focus();
}

export const COMMANDS = {
  edit: {
    label: "Edit or open",
    icon: icons.Pencil,
    shortcuts: ["Enter", "F2"],
    isEnabled: () => selection.value.size === 1,
    run: () => activateElement([...selection.peek()][0]!),
  },
  addChild: {
    label: "Add a child card",
    icon: icons.GitBranchPlus,
    shortcuts: ["Tab"],
    scope: "canvas",
    isEnabled: canEditOneCard,
    run: () => addChildCard(selectedNodes.peek()[0]!),
  },
  addSibling: {
    label: "Add a sibling card",
    icon: icons.ListPlus,
    shortcuts: ["Shift+Enter"],
    scope: "canvas",
    isEnabled: canEditOneCard,
    run: () => addSiblingCard(selectedNodes.peek()[0]!),
  },
  connect: {
    label: "Connect to a card",
    icon: icons.Spline,
    shortcuts: ["C"],
    isEnabled: () => canEditNodes() && selectedNodes.value.length <= 2,
    run: connectSelection,
  },
  selectNextEdge: {
    label: "Select the next edge",
    icon: icons.Route,
    shortcuts: ["E"],
    isEnabled: () => selection.value.size === 1,
    run: selectNextEdge,
  },
  duplicate: {
    label: "Duplicate",
    icon: icons.CopyPlus,
    shortcuts: ["Mod+D"],
    isEnabled: canEditNodes,
    run: () => insertFragment(getSelectedFragment()),
  },
  // `execCommand` and the browser's own shortcuts both raise the events that `clipboard.ts` handles.
  copy: {
    label: "Copy",
    icon: icons.Copy,
    isEnabled: () => selectedNodes.value.length > 0,
    run: () => document.execCommand("copy"),
  },
  cut: { label: "Cut", icon: icons.Scissors, isEnabled: canEditNodes, run: () => document.execCommand("cut") },
  paste: {
    label: "Paste",
    icon: icons.ClipboardPaste,
    isEnabled: isEditable,
    run: () => void pasteFromClipboard(getInsertionPoint()).catch(showError),
  },
  group: {
    label: "Group the selection",
    icon: icons.Group,
    shortcuts: ["Mod+G"],
    isEnabled: canEditNodes,
    run: groupSelection,
  },
  fitToText: {
    label: "Fit height to text",
    icon: icons.UnfoldVertical,
    isEnabled: () => canEdit.value && selectedNodes.value.some((node) => node.type === "text"),
    run: () => fitCardsToText(selectedNodes.peek()),
  },
  bringToFront: {
    label: "Bring to front",
    icon: icons.BringToFront,
    shortcuts: ["]"],
    isEnabled: canEditNodes,
    run: () => submitEdit({ front_node_ids: [...getSelectedFragment().nodes.keys()] }),
  },
  sendToBack: {
    label: "Send to back",
    icon: icons.SendToBack,
    shortcuts: ["["],
    isEnabled: canEditNodes,
    run: () => submitEdit({ back_node_ids: [...getSelectedFragment().nodes.keys()] }),
  },
  delete: {
    label: "Delete",
    icon: icons.Trash2,
    shortcuts: ["Delete", "Backspace"],
    isEnabled: canEditSelection,
    run: deleteSelection,
  },
  undo: {
    label: "Undo",
    icon: icons.Undo2,
    shortcuts: ["Mod+Z"],
    isEnabled: () => canEdit.value && canUndo(),
    run: undo,
  },
  redo: {
    label: "Redo",
    icon: icons.Redo2,
    shortcuts: ["Mod+Shift+Z", "Mod+Y"],
    isEnabled: () => canEdit.value && canRedo(),
    run: redo,
  },
  layout: {
    label: "Lay out automatically",
    icon: icons.WandSparkles,
    shortcuts: ["Shift+L"],
    isEnabled: isEditable,
    run: () => applyLayout({ algorithm: "auto" }),
  },
  selectAll: {
    label: "Select all",
    icon: icons.SquareMousePointer,
    shortcuts: ["Mod+A"],
    run: () => setSelection(baseScene.peek().nodes.keys()),
  },
  deselect: {
    label: "Select nothing",
    shortcuts: ["Escape"],
    run() {
      if (!hasSelection()) closeReview();
      setSelection([]);
    },
  },
  save: { label: "Save now", icon: icons.Save, shortcuts: ["Mod+S"], scope: "global", run: saveTyping },
  zoomIn: { label: "Zoom in", icon: icons.Plus, shortcuts: ["+", "=", "Mod+=", "Mod++"], run: () => zoomBy(1.4) },
  zoomOut: { label: "Zoom out", icon: icons.Minus, shortcuts: ["-", "Mod+-"], run: () => zoomBy(1 / 1.4) },
  actualSize: { label: "Actual size", shortcuts: ["Shift+0", "Mod+0"], run: () => zoomBy(1 / view.targetCamera.zoom) },
  zoomToFit: {
    label: "Zoom to fit",
    icon: icons.Maximize,
    shortcuts: ["Shift+1"],
    run: () => view.animateTo(view.getFittedCamera()),
  },
  zoomToSelection: {
    label: "Zoom to selection",
    icon: icons.ScanSearch,
    shortcuts: ["Shift+2"],
    isEnabled: hasSelection,
    run: () => view.animateTo(view.getFittedCamera(selection.peek())),
  },
  search: {
    label: "Search all canvases",
    icon: icons.Search,
    shortcuts: ["Mod+F"],
    scope: "global",
    run() {
      finishTyping();
      showsSidebar.value = true;
      requestAnimationFrame(() => document.querySelector<HTMLInputElement>("input[type=search]")?.select());
    },
  },
  present: {
    label: "Present",
    icon: icons.Presentation,
    shortcuts: ["Shift+P"],
    isEnabled: isEditable,
    run: startPresentation,
  },
  newCanvas: { label: "New canvas", icon: icons.Plus, run: () => promptCreateCanvas() },
  toggleSidebar: {
    label: "Sidebar",
    icon: icons.PanelLeft,
    shortcuts: ["Mod+\\"],
    run: () => (showsSidebar.value = !showsSidebar.peek()),
  },
  toggleHistory: {
    label: "History",
    icon: icons.History,
    shortcuts: ["Shift+H"],
    isEnabled: () => openFilename.value !== undefined,
    run() {
      showsHistory.value = !showsHistory.peek();
      if (snapshot.peek() && !showsHistory.peek()) closeReview();
    },
  },
  nextChange: {
    label: "Next change",
    icon: icons.ChevronRight,
    shortcuts: ["."],
    isEnabled: hasReviewItems,
    run: () => stepThroughReview(1),
  },
  previousChange: {
    label: "Previous change",
    icon: icons.ChevronLeft,
    shortcuts: [","],
    isEnabled: hasReviewItems,
    run: () => stepThroughReview(-1),
  },
  focusNextRegion: {
    label: "Focus the next panel",
    shortcuts: ["F6"],
    scope: "global",
    run: () => focusAdjacentRegion(1),
  },
  focusPreviousRegion: {
    label: "Focus the previous panel",
    shortcuts: ["Shift+F6"],
    scope: "global",
    run: () => focusAdjacentRegion(-1),
  },
  help: {
    label: "Help and shortcuts",
    icon: icons.CircleQuestionMark,
    shortcuts: ["?"],
    run: () => (dialog.value = { kind: "help" }),
  },
} satisfies Record<string, Command>;

const ARROW_SIDES: Record<string, Side> = {
  ArrowUp: "top",
  ArrowRight: "right",
  ArrowDown: "bottom",
  ArrowLeft: "left",
};

/** An arrow key moves the selected nodes, or pans if there are none. With Alt it selects an adjacent node. */
export const ARROW_COMMANDS = Object.entries(ARROW_SIDES).flatMap(([key, side]): Command[] => {
  const { x, y } = NORMALS[side];
  const moveBy = (distance: number) => () => {
    if (canEditNodes()) nudgeSelection({ x: x * distance, y: y * distance });
    else view.animateTo(view.targetCamera.panBy(-x * 120, -y * 120));
  };
  return [
    { label: "Move the selection", shortcuts: [key], run: moveBy(GRID_SIZE) },
    { label: "Move the selection", shortcuts: [`Shift+${key}`], run: moveBy(5 * GRID_SIZE) },
    { label: "Select the next card", shortcuts: [`Alt+${key}`], run: () => selectNodeTowards({ x, y }) },
  ];
});

/** The items of the toolbar and sidebar menus. */

import type { Signal } from "@preact/signals";
import type { IconNode } from "lucide";
import * as icons from "lucide";
import { language, t, type MessageKey } from "../i18n/editor";
import { isGroup, isImagePath, type CanvasEdge, type JsonObject } from "../model";
import { promptDeleteCanvas, promptForgetPairing, promptMoveCanvas, promptRenameCanvas } from "./actions/canvases";
import { promptForFile, promptForUrl } from "./actions/create";
import {
  applyLayout,
  createStyleFields,
  reverseSelectedEdges,
  setSelectionColor,
  updateSelection,
  type LayoutOptions,
} from "./actions/elements";
import { exportCanvas, type ExportOptions } from "./actions/export";
import { COMMANDS, isCommandEnabled, type Command } from "./commands";
import { dialog, type MenuItem, type MenuSections } from "./dialogs";
import { isSnappingEnabled, showsMinimap, themePreference } from "./preferences";
import { localScene, submitEdit } from "./session";
import { canEdit, selectedEdges, selectedNodes } from "./state";
import { showError } from "./toasts";

export function createMenuItem(
  label: MessageKey,
  icon: IconNode | undefined,
  run: () => void,
  isChecked?: boolean,
): MenuItem {
  return { label: t(label), icon, run, isChecked };
}

/** Returns an item for each enabled command. */
export function createCommandItems(...commands: Command[]): MenuItem[] {
  return commands.filter(isCommandEnabled).map((command) => ({
    ...createMenuItem(command.label, command.icon, () => command.run()),
    shortcut: command.shortcuts?.[0],
    isDangerous: command === COMMANDS.delete,
  }));
}

/** Returns the items that apply to the type of the only selected node. */
export function getNodeTypeItems(): MenuItem[] {
  const [node, otherNode] = selectedNodes.peek();
  if (!node || otherNode || !canEdit.peek()) return [];
  const seenScene = localScene.peek();
  const update = (fields: JsonObject) => submitEdit({ update_nodes: [{ id: node.id, ...fields }] }, seenScene);
  if (node.type === "link") {
    const run = () => promptForUrl(t("Change the address"), t("Save"), node.url, (url) => update({ url }));
    return [createMenuItem("Change the address", icons.Link, run)];
  }
  if (node.type === "file") {
    const run = () => promptForFile(t("Swap the file"), (file) => update({ file, subpath: null }));
    return [createMenuItem("Swap the file", icons.FileText, run)];
  }
  if (!isGroup(node)) return [];
  const setBackground = () => promptForFile(t("Set a background"), (background) => update({ background }), isImagePath);
  const removeBackground = () => update({ background: null, backgroundStyle: null });
  return [
    createMenuItem("Set a background", icons.Image, setBackground),
    ...(node.background ? [createMenuItem("Remove the background", icons.ImageOff, removeBackground)] : []),
  ];
}

function createLayoutItem(
  label: MessageKey,
  icon: IconNode,
  algorithm: LayoutOptions["algorithm"],
  direction?: LayoutOptions["direction"],
) {
  return createMenuItem(label, icon, () => applyLayout({ algorithm, direction }));
}

export const getLayoutMenu = (): MenuSections => [
  createCommandItems(COMMANDS.layout),
  [
    createLayoutItem("Flow to the right", icons.ArrowRightFromLine, "layered", "right"),
    createLayoutItem("Flow downwards", icons.ArrowDownFromLine, "layered", "down"),
    createLayoutItem("Tree", icons.Network, "tree", "down"),
    createLayoutItem("Mind map", icons.Waypoints, "mindmap"),
    createLayoutItem("Radial", icons.Orbit, "radial"),
  ],
  [
    createLayoutItem("Row", icons.Columns3, "row"),
    createLayoutItem("Column", icons.Rows3, "column"),
    createLayoutItem("Grid", icons.LayoutGrid, "grid"),
    createLayoutItem("Board", icons.SquareKanban, "board"),
    createLayoutItem("Swimlanes", icons.Rows4, "swimlanes"),
  ],
  [createLayoutItem("Tidy up", icons.Sparkles, "tidy"), createLayoutItem("Reroute edges", icons.Route, "edges")],
];

export const getAlignMenu = (): MenuSections => [
  [
    createLayoutItem("Align left", icons.AlignStartVertical, "align_left"),
    createLayoutItem("Align centres", icons.AlignCenterVertical, "align_center"),
    createLayoutItem("Align right", icons.AlignEndVertical, "align_right"),
  ],
  [
    createLayoutItem("Align top", icons.AlignStartHorizontal, "align_top"),
    createLayoutItem("Align middles", icons.AlignCenterHorizontal, "align_middle"),
    createLayoutItem("Align bottom", icons.AlignEndHorizontal, "align_bottom"),
  ],
  [
    createLayoutItem("Distribute across", icons.AlignHorizontalSpaceAround, "distribute_horizontal"),
    createLayoutItem("Distribute down", icons.AlignVerticalSpaceAround, "distribute_vertical"),
  ],
];

/** The labels of the preset colours "1" to "6". */
export const PRESET_COLOR_LABELS = ["Red", "Orange", "Yellow", "Green", "Cyan", "Purple"] as const;

export const getColorMenu = (): MenuSections => [
  [
    createMenuItem("No colour", icons.Palette, () => setSelectionColor(null)),
    ...PRESET_COLOR_LABELS.map((label, index) =>
      createMenuItem(label, icons.Palette, () => setSelectionColor(String(index + 1))),
    ),
  ],
];

type StyleChoice = [label: MessageKey, value: string, icon: IconNode];

function createNodeStyleItems(name: "shape" | "border", choices: StyleChoice[]): MenuItem[] {
  return choices.map(([label, value, icon]) => {
    const run = () => updateSelection((node) => createStyleFields(node, name, value));
    return createMenuItem(
      label,
      icon,
      run,
      selectedNodes.peek().every((node) => node[name] === value),
    );
  });
}

function createEdgeStyleItems(name: "path" | "pathfindingMethod", choices: StyleChoice[]): MenuItem[] {
  return choices.map(([label, value, icon]) => {
    const run = () => updateSelection(undefined, (edge) => createStyleFields(edge, name, value));
    return createMenuItem(
      label,
      icon,
      run,
      selectedEdges.peek().every((edge) => edge[name] === value),
    );
  });
}

export const getShapeMenu = (): MenuSections => [
  createNodeStyleItems("shape", [
    ["Rectangle", "", icons.RectangleHorizontal],
    ["Pill", "pill", icons.Pill],
    ["Diamond", "diamond", icons.Diamond],
    ["Circle", "circle", icons.Circle],
    ["Parallelogram", "parallelogram", icons.Italic],
    ["Process", "predefined-process", icons.Columns3],
    ["Document", "document", icons.File],
    ["Database", "database", icons.Cylinder],
  ]),
  createNodeStyleItems("border", [
    ["Solid", "", icons.Square],
    ["Dashed", "dashed", icons.SquareDashed],
    ["No border", "invisible", icons.EyeOff],
  ]),
];

function createArrowheadItem(label: MessageKey, icon: IconNode, fromArrow: boolean, toArrow: boolean): MenuItem {
  const getFields = (edge: CanvasEdge) => ({
    ...(edge.fromArrow !== fromArrow && { fromEnd: fromArrow ? "arrow" : null }),
    ...(edge.toArrow !== toArrow && { toEnd: toArrow ? null : "none" }),
  });
  const isChecked = selectedEdges.peek().every((edge) => edge.fromArrow === fromArrow && edge.toArrow === toArrow);
  return createMenuItem(label, icon, () => updateSelection(undefined, getFields), isChecked);
}

export const getLineMenu = (): MenuSections => [
  [
    createArrowheadItem("One arrow", icons.MoveRight, false, true),
    createArrowheadItem("Two arrows", icons.MoveHorizontal, true, true),
    createArrowheadItem("No arrow", icons.Minus, false, false),
    createMenuItem("Reverse", icons.ArrowLeftRight, reverseSelectedEdges),
  ],
  createEdgeStyleItems("path", [
    ["Solid", "", icons.Minus],
    ["Dashed", "short-dashed", icons.SquareDashed],
    ["Dotted", "dotted", icons.Ellipsis],
  ]),
  createEdgeStyleItems("pathfindingMethod", [
    ["Curved", "", icons.Spline],
    ["Straight", "direct", icons.Slash],
    ["Square", "square", icons.CornerDownRight],
  ]),
];

function createExportItem(
  label: MessageKey,
  icon: IconNode,
  format: ExportOptions["format"],
  pages?: "groups",
): MenuItem {
  return createMenuItem(label, icon, () => void exportCanvas({ format, pages }).catch(showError));
}

export const getExportMenu = (): MenuSections => [
  [
    createExportItem("PNG image", icons.Image, "png"),
    createExportItem("SVG image", icons.PenTool, "svg"),
    createExportItem("PDF document", icons.File, "pdf"),
    createExportItem("Interactive page", icons.Globe, "html"),
  ],
  [
    createExportItem("PDF slides", icons.Presentation, "pdf", "groups"),
    createExportItem("HTML slides", icons.MonitorPlay, "html", "groups"),
  ],
  [createExportItem("Markdown", icons.FileText, "markdown"), createExportItem("Mermaid", icons.Workflow, "mermaid")],
  [
    createMenuItem(
      "More options…",
      icons.SlidersHorizontal,
      () => (dialog.value = { kind: "export", title: t("Export") }),
    ),
  ],
];

export const getCanvasMenu = (filename: string): MenuSections => [
  [
    createMenuItem("Rename", icons.Pencil, () => promptRenameCanvas(filename)),
    createMenuItem("Move to a folder", icons.FolderInput, () => promptMoveCanvas(filename)),
  ],
  [{ ...createMenuItem("Delete", icons.Trash2, () => promptDeleteCanvas(filename)), isDangerous: true }],
];

function createChoiceItem<T>(label: string, icon: IconNode, setting: Signal<T>, value: T): MenuItem {
  return { label, icon, run: () => (setting.value = value), isChecked: setting.peek() === value };
}

function createToggleItem(label: MessageKey, icon: IconNode, setting: Signal<boolean>): MenuItem {
  return createMenuItem(label, icon, () => (setting.value = !setting.peek()), setting.peek());
}

export const getSettingsMenu = (): MenuSections => [
  [
    createChoiceItem(t("Light"), icons.Sun, themePreference, "light"),
    createChoiceItem(t("Dark"), icons.Moon, themePreference, "dark"),
    createChoiceItem(t("As the system"), icons.Monitor, themePreference, "system"),
  ],
  [
    createChoiceItem("English", icons.Languages, language, "en"),
    createChoiceItem("中文", icons.Languages, language, "zh"),
  ],
  [
    createToggleItem("Snap while dragging", icons.Magnet, isSnappingEnabled),
    createToggleItem("Minimap", icons.Map, showsMinimap),
  ],
  [{ ...createMenuItem("Forget pairing", icons.Unlink, promptForgetPairing), isDangerous: true }],
];

/** A searchable list of every enabled command and menu item, and of the canvases. */

import { Command as CommandIcon, LayoutDashboard } from "lucide";
import { t, type MessageKey } from "../i18n/editor";
import { ADD_COMMANDS, COMMANDS, type Command } from "./commands";
import { dialog, type MenuItem, type MenuSections } from "./dialogs";
import {
  createCommandItems,
  getAlignMenu,
  getCanvasMenu,
  getColorMenu,
  getExportMenu,
  getLayoutMenu,
  getLineMenu,
  getNodeTypeItems,
  getSettingsMenu,
  getShapeMenu,
} from "./menus";
import { canvasFilenames, openCanvas } from "./navigation";
import { openFilename } from "./session";
import { canEdit, selectedEdges, selectedNodes, selection } from "./state";
import { finishTyping } from "./typing/typing";

function getPaletteItems(): MenuItem[] {
  const [nodes, edges, filename] = [selectedNodes.peek(), selectedEdges.peek(), openFilename.peek()];
  const isEditable = canEdit.peek();
  const menus: [label: MessageKey, isApplicable: boolean, getMenu: () => MenuSections][] = [
    ["Colour", isEditable && selection.peek().size > 0, getColorMenu],
    ["Shape", isEditable && nodes.length > 0 && nodes.every((node) => node.type === "text"), getShapeMenu],
    ["Line", isEditable && edges.length > 0, getLineMenu],
    ["Align", isEditable && nodes.length > 1, getAlignMenu],
    ["Layout", isEditable, () => getLayoutMenu().slice(1)],
    ["Export", isEditable, getExportMenu],
    ["Canvas", filename !== undefined, () => getCanvasMenu(filename!)],
    ["Settings", true, getSettingsMenu],
  ];
  return [
    ...createCommandItems(...ADD_COMMANDS, ...Object.values(COMMANDS)),
    ...getNodeTypeItems(),
    ...menus.flatMap(([label, isApplicable, getMenu]) =>
      (isApplicable ? getMenu().flat() : []).map((item) => ({ ...item, detail: t(label) })),
    ),
    ...(canvasFilenames.peek() ?? []).map((name) => ({
      label: name.replace(/\.canvas$/i, ""),
      detail: t("Open"),
      icon: LayoutDashboard,
      run: () => void openCanvas(name),
    })),
  ];
}

export const PALETTE_COMMAND: Command = {
  label: "All commands",
  icon: CommandIcon,
  shortcuts: ["Mod+P", "Mod+K"],
  scope: "global",
  run() {
    finishTyping();
    dialog.value = { kind: "picker", title: t("All commands"), items: getPaletteItems() };
  },
};

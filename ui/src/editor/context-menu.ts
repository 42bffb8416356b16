/** The canvas's context menu. */

import { createPointRect } from "../model";
import type { PointerSample } from "../render";
import { pasteFromClipboard } from "./actions/clipboard";
import { PALETTE_COMMAND } from "./command-palette";
import { ADD_COMMANDS, COMMANDS } from "./commands";
import { openMenu, type MenuSections } from "./dialogs";
import { createCommandItems, getNodeTypeItems } from "./menus";
import { selection } from "./state";
import { showError } from "./toasts";

export function getSelectionMenu(): MenuSections {
  const { edit, addChild, addSibling, connect, cut, copy, duplicate, group, fitToText, zoomToSelection } = COMMANDS;
  return [
    [...createCommandItems(edit), ...getNodeTypeItems(), ...createCommandItems(zoomToSelection)],
    createCommandItems(addChild, addSibling, connect),
    createCommandItems(cut, copy, duplicate),
    createCommandItems(group, fitToText, COMMANDS.bringToFront, COMMANDS.sendToBack),
    createCommandItems(COMMANDS.delete),
    createCommandItems(PALETTE_COMMAND),
  ];
}

/** `isOverFreeSpace` is whether a new node can go at the pointer. */
export function openContextMenu({ point, event }: PointerSample, isOverFreeSpace: boolean): void {
  const insertionItems = createCommandItems(
    ...ADD_COMMANDS.map((command) => ({ ...command, run: () => command.addNode(command.createNode(point)) })),
    { ...COMMANDS.paste, run: () => void pasteFromClipboard(point).catch(showError) },
  );
  const sections = selection.peek().size
    ? getSelectionMenu()
    : [
        createCommandItems(COMMANDS.selectAll, COMMANDS.zoomToFit, COMMANDS.layout, COMMANDS.present),
        createCommandItems(PALETTE_COMMAND),
      ];
  openMenu(createPointRect({ x: event.clientX, y: event.clientY }), [
    isOverFreeSpace ? insertionItems : [],
    ...sections,
  ]);
}

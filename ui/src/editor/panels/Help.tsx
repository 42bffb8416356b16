import { t, type MessageKey } from "../../i18n/editor";
import { PALETTE_COMMAND } from "../command-palette";
import { ADD_COMMANDS, COMMANDS, type Command } from "../commands";
import { KeyCaps } from "./controls";

/** An action, the keys to press or hold, and the pointer gesture. */
type HelpRow = [label: MessageKey, shortcut?: string, gesture?: MessageKey];

const createCommandRows = (...commands: Command[]) =>
  commands.map(({ label, shortcuts }): HelpRow => [label, shortcuts?.[0]]);
const createRows = (...names: (keyof typeof COMMANDS)[]) => createCommandRows(...names.map((name) => COMMANDS[name]));

const SECTIONS: [title: MessageKey, rows: HelpRow[]][] = [
  [
    "Create",
    [
      ["Add a card", undefined, "Double-click"],
      ...createCommandRows(...ADD_COMMANDS),
      ...createRows("addChild", "addSibling", "connect"),
      ["Connect two cards", undefined, "Drag a side’s dot"],
      ["Drag a copy", "Alt", "Drag"],
      ...createRows("duplicate", "group"),
      ["Copy", "Mod+C"],
      ["Paste", "Mod+V"],
    ],
  ],
  [
    "Change",
    [
      ...createCommandRows(PALETTE_COMMAND),
      ...createRows("edit"),
      ["Finish typing", "Escape"],
      ["Move the selection", "←+↑+→+↓"],
      ["Move along one axis", "Shift", "Drag"],
      ["Move freely", "Mod", "Drag"],
      ...createRows("bringToFront", "sendToBack", "layout", "delete", "undo", "redo"),
    ],
  ],
  [
    "Select",
    [
      ["Select an area", undefined, "Drag"],
      ["Add to the selection", "Shift", "Click"],
      ["Select the next card", "Alt+←+↑+→+↓"],
      ...createRows("selectNextEdge", "selectAll", "deselect", "focusNextRegion"),
      ...createRows("toggleHistory", "nextChange", "previousChange"),
    ],
  ],
  [
    "View",
    [
      ["Pan", undefined, "Scroll"],
      ["Pan", "Space", "Drag"],
      ["Zoom", "Mod", "Scroll"],
      ...createRows(
        "zoomIn",
        "zoomOut",
        "actualSize",
        "zoomToFit",
        "zoomToSelection",
        "search",
        "toggleSidebar",
        "present",
      ),
    ],
  ],
];

export function ShortcutList() {
  return (
    <div class="shortcuts" tabIndex={0}>
      {SECTIONS.map(([title, rows]) => (
        <section>
          <h2>{t(title)}</h2>
          <dl>
            {rows.map(([label, shortcut, gesture]) => (
              <div>
                <dt>{t(label)}</dt>
                <dd>
                  {shortcut && <KeyCaps shortcut={shortcut} />}
                  {gesture && t(gesture)}
                </dd>
              </div>
            ))}
          </dl>
        </section>
      ))}
    </div>
  );
}

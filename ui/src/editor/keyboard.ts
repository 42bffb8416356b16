/** Dispatches keyboard shortcuts to commands. */

import { finishNudge } from "./actions/elements";
import { PALETTE_COMMAND } from "./command-palette";
import { ADD_COMMANDS, ARROW_COMMANDS, COMMANDS, isCommandEnabled, type Command } from "./commands";
import { dialog, menu } from "./dialogs";
import { isMac } from "./preferences";
import { handlePresentationKey } from "./presentation";
import { isDragging, presentation, view } from "./state";

/** Returns the key combination of `event` in the notation of `Command.shortcuts`. */
function getShortcut(event: KeyboardEvent): string {
  const { key, code, shiftKey } = event;
  // Digits are identified by physical key because Shift changes their character. So are non-Latin letters.
  const physicalKey =
    /^Digit(\d)$/.exec(code)?.[1] ?? (/^[^ -~]$/u.test(key) ? /^Key(\w)$/.exec(code)?.[1] : undefined);
  // Some layouts need AltGr or Option for brackets, which then is no modifier.
  if (/^[[\]]$/.test(key) && !event.metaKey && (event.altKey || event.getModifierState("AltGraph"))) return key;
  const name = physicalKey ?? (key.length === 1 ? key.toUpperCase() : key);
  const isSymbol = /^\W$/.test(name);
  const modifiers = [
    (event.ctrlKey || event.metaKey) && "Mod",
    event.altKey && "Alt",
    shiftKey && !isSymbol && "Shift",
  ];
  return [...modifiers.filter(Boolean), name].join("+");
}

/** Returns the key caps of `shortcut` on this platform. */
export function formatShortcut(shortcut: string): string[] {
  const labels: Record<string, string> = isMac ? { Mod: "⌘", Shift: "⇧", Alt: "⌥", Delete: "⌫" } : { Mod: "Ctrl" };
  return shortcut.split(/\+(?=.)/).map((key) => labels[key] ?? (key === "Escape" ? "Esc" : key));
}

/** Whether the focused `target` has its own use for `shortcut`. */
function isHandledByTarget(target: Element, shortcut: string, command: Command): boolean {
  if (command.scope === "global") return false;
  if (command.scope === "canvas") return target !== view.element || !isCommandEnabled(command);
  if (target.closest("input:not([type=checkbox], [type=color]), [contenteditable]")) return true;
  if (shortcut === "Enter") return target.closest("button, summary") !== null;
  return target.closest("aside") !== null && /^(Arrow|Delete|Backspace|F2)/.test(shortcut);
}

export function listenToKeyboard(): void {
  const commands: Command[] = [...Object.values(COMMANDS), ...ADD_COMMANDS, ...ARROW_COMMANDS, PALETTE_COMMAND];
  const byShortcut = new Map(commands.flatMap((command) => (command.shortcuts ?? []).map((key) => [key, command])));
  addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) finishNudge();
    if (event.defaultPrevented || event.isComposing || dialog.peek() || menu.peek() || isDragging.peek()) return;
    if (presentation.peek()) return handlePresentationKey(event);
    const shortcut = getShortcut(event);
    const command = byShortcut.get(shortcut);
    if (!command || isHandledByTarget(event.target as Element, shortcut, command)) return;
    event.preventDefault();
    if (isCommandEnabled(command)) command.run();
  });
  addEventListener("keyup", ({ key, target }) => {
    if (key.startsWith("Arrow")) finishNudge();
    if (key === "Tab" || key === "F6") view.element.classList.toggle("focused-by-keyboard", target === view.element);
  });
  addEventListener("blur", finishNudge);
  const handlePointerDown = () => {
    finishNudge();
    view.element.classList.remove("focused-by-keyboard");
  };
  addEventListener("pointerdown", handlePointerDown, { capture: true });
}

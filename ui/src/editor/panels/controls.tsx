/** The buttons and other small components that the panels share. */

import type { IconNode } from "lucide";
import { h, type ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t, type MessageKey } from "../../i18n/editor";
import { inflateRect, type Rect } from "../../model";
import { isCommandEnabled, type Command } from "../commands";
import { openMenu, type MenuSections } from "../dialogs";
import { formatShortcut } from "../keyboard";
import { focusStage } from "../state";
import { showError } from "../toasts";

export function Icon({ icon }: { icon: IconNode }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {icon.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

export function KeyCaps({ shortcut }: { shortcut: string }) {
  return (
    <span class="key-caps">
      {formatShortcut(shortcut).map((key) => (
        <kbd>{key}</kbd>
      ))}
    </span>
  );
}

/** Mounts the DOM node that `render` returns, and renders it again when one of `inputs` changes. */
export function DomContent({
  render,
  inputs,
  ...attributes
}: {
  render: () => Node;
  inputs: unknown[];
  class?: string;
  tabIndex?: number;
  onClick?: (event: MouseEvent) => void;
}) {
  const container = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => container.current?.replaceChildren(render()), inputs);
  return <div ref={container} {...attributes} />;
}

/** If `run` rejects, the error is shown in a toast. */
export function TextButton({ label, isPrimary, run }: { label: MessageKey; isPrimary?: boolean; run: () => unknown }) {
  return (
    <button
      type="button"
      class={isPrimary ? "button primary" : "button"}
      onClick={() => void Promise.resolve(run()).catch(showError)}
    >
      {t(label)}
    </button>
  );
}

interface IconButtonProps {
  label: MessageKey;
  icon?: IconNode;
  shortcut?: string;
  disabled?: boolean;
  isPressed?: boolean;
  hasMenu?: boolean;
  children?: ComponentChildren;
  onClick: (event: MouseEvent) => void;
  onPointerDown?: (event: PointerEvent) => void;
}

/** A button with an icon. Its label and shortcut appear in a tooltip. */
export function IconButton({ label, icon, shortcut, isPressed, hasMenu, children, ...rest }: IconButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={children ? undefined : t(label)}
      aria-pressed={isPressed}
      aria-haspopup={hasMenu ? "menu" : undefined}
      data-tooltip={[t(label), ...(shortcut ? [formatShortcut(shortcut).join(" ")] : [])].join("  ·  ")}
      {...rest}
    >
      {icon && <Icon icon={icon} />}
      {children && <span class="visually-hidden">{t(label)}</span>}
      {children}
    </button>
  );
}

export function CommandButton({ command, ...rest }: { command: Command } & Partial<IconButtonProps>) {
  const handleClick = (event: MouseEvent) => {
    // A mouse click returns focus to the canvas, so that Space and Enter act there. Keyboard focus stays on the button.
    if (event.detail > 0) focusStage();
    command.run();
  };
  const { label, icon, shortcuts } = command;
  return (
    <IconButton
      label={label}
      icon={icon}
      shortcut={shortcuts?.[0]}
      disabled={!isCommandEnabled(command)}
      onClick={handleClick}
      {...rest}
    />
  );
}

interface MenuButtonProps extends Omit<IconButtonProps, "onClick"> {
  getSections: () => MenuSections;
  getAvoidedRect?: () => Rect | undefined;
}

export function MenuButton({ getSections, getAvoidedRect, ...rest }: MenuButtonProps) {
  const handleClick = ({ currentTarget }: MouseEvent) =>
    openMenu(inflateRect((currentTarget as Element).getBoundingClientRect(), 8), getSections(), getAvoidedRect?.());
  return <IconButton {...rest} hasMenu onClick={handleClick} />;
}

/** A key handler that moves focus through the descendants matching `selector` with the arrow keys, Home and End. */
export function moveFocusByKey(event: KeyboardEvent, selector = "button"): void {
  const targets = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(selector)];
  const index = targets.indexOf(document.activeElement as HTMLElement);
  const isInField = event.target instanceof HTMLInputElement;
  const indexByKey: Record<string, number> = {
    ArrowDown: index + 1,
    ArrowUp: Math.max(index, 0) - 1,
    ...(!isInField && { Home: 0, End: -1 }),
  };
  const nextIndex = indexByKey[event.key];
  if (nextIndex === undefined || event.isComposing) return;
  event.preventDefault();
  targets.at(nextIndex % targets.length)?.focus();
}

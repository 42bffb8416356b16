import { Check } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { getBoundingRect, inflateRect, intersects, type Point } from "../../model";
import { toPixels } from "../../render";
import { menu, type MenuItem, type OpenMenu } from "../dialogs";
import { formatShortcut } from "../keyboard";
import { focusStage } from "../state";
import { Icon, moveFocusByKey } from "./controls";

const WINDOW_MARGIN = 8;

/** Returns the first position next to `anchor` at which the menu covers neither it nor `avoidedRect`. */
function findMenuPosition({ anchor, avoidedRect }: OpenMenu, width: number, height: number): Point {
  const obstacles = avoidedRect ? [anchor, avoidedRect] : [anchor];
  const bounds = getBoundingRect(obstacles)!;
  const candidates = [
    { x: anchor.x, y: anchor.y + anchor.height },
    { x: anchor.x, y: anchor.y - height },
    { x: bounds.x + bounds.width, y: anchor.y },
    { x: bounds.x - width, y: anchor.y },
  ].map(({ x, y }) => ({
    x: Math.max(Math.min(x, innerWidth - width - WINDOW_MARGIN), WINDOW_MARGIN),
    y: Math.max(Math.min(y, innerHeight - height - WINDOW_MARGIN), WINDOW_MARGIN),
  }));
  const isClear = (position: Point) =>
    !obstacles.some((rect) => intersects(rect, inflateRect({ ...position, width, height }, -1)));
  return candidates.find(isClear) ?? candidates[0]!;
}

function Menu({ state }: { state: OpenMenu }) {
  const container = useRef<HTMLDivElement>(null);
  const opener = useRef(document.activeElement as HTMLElement | null);
  useLayoutEffect(() => {
    const { style, offsetWidth, offsetHeight } = container.current!;
    const { x, y } = findMenuPosition(state, offsetWidth, offsetHeight);
    Object.assign(style, { left: toPixels(x), top: toPixels(y) });
    container.current!.focus();
  }, [state]);

  const closeMenu = () => {
    menu.value = undefined;
    focusStage();
  };
  const handleKeyDown = (event: KeyboardEvent) => {
    event.stopPropagation();
    if (event.key !== "Escape" && event.key !== "Tab") return moveFocusByKey(event);
    event.preventDefault();
    closeMenu();
    opener.current?.focus();
  };
  const renderItem = (item: MenuItem) => (
    <button
      type="button"
      role={item.isChecked === undefined ? "menuitem" : "menuitemcheckbox"}
      aria-checked={item.isChecked}
      class={item.isDangerous ? "row dangerous" : "row"}
      onClick={() => {
        closeMenu();
        item.run();
      }}
    >
      {item.icon && <Icon icon={item.icon} />}
      <span>{item.label}</span>
      {item.shortcut && <small aria-hidden="true">{formatShortcut(item.shortcut).join(" ")}</small>}
      {item.isChecked && <Icon icon={Check} />}
    </button>
  );

  return (
    <div
      class="menu-backdrop"
      onPointerDown={(event) => event.target === event.currentTarget && closeMenu()}
      onContextMenu={(event) => event.preventDefault()}
    >
      <div class="menu" role="menu" tabIndex={-1} ref={container} onKeyDown={handleKeyDown}>
        {state.sections.map((section) => (
          <div role="group">{section.map(renderItem)}</div>
        ))}
      </div>
    </div>
  );
}

export function MenuHost() {
  return menu.value ? <Menu state={menu.value} /> : null;
}

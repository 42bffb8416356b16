/** The toolbar next to the selection. */

import { computed, useSignal, useSignalEffect } from "@preact/signals";
import type { IconNode } from "lucide";
import { AlignStartVertical, Ellipsis, Palette as PaletteIcon, Shapes, Spline } from "lucide";
import { useRef } from "preact/hooks";
import { t, type MessageKey } from "../../i18n/editor";
import {
  clamp,
  createPointRect,
  getBoundingRect,
  getOccupiedRect,
  inflateRect,
  intersects,
  translateRect,
  type Rect,
} from "../../model";
import { toPixels } from "../../render";
import { setSelectionColor } from "../actions/elements";
import { COMMANDS, isCommandEnabled } from "../commands";
import { getSelectionMenu } from "../context-menu";
import type { MenuSections } from "../dialogs";
import { getAlignMenu, getLineMenu, getShapeMenu, PRESET_COLOR_LABELS } from "../menus";
import {
  baseScene,
  canEdit,
  currentCamera,
  dragPreview,
  focusStage,
  isDragging,
  selectedEdges,
  selectedNodes,
  selection,
  typingElementId,
  view,
} from "../state";
import { CommandButton, IconButton, MenuButton } from "./controls";

const TOP_BAR_HEIGHT = 64;
/** The height of a toolbar plus its distance from the selection. */
const BAR_OFFSET = 58;
const EDGE_LABEL_CLEARANCE = 20;

const selectionBounds = computed(() => {
  const midpoints = selectedEdges.value.flatMap((edge) => baseScene.value.getRoutedEdge(edge.id)?.route.midpoint ?? []);
  const labelRects = midpoints.map((point) => inflateRect(createPointRect(point), EDGE_LABEL_CLEARANCE));
  const nodeRect = getOccupiedRect(selectedNodes.value);
  return getBoundingRect([...(nodeRect ? [nodeRect] : []), ...labelRects]);
});

function getSelectionWindowRect(): Rect | undefined {
  const bounds = selectionBounds.peek();
  return (
    bounds && inflateRect(translateRect(view.camera.rectToScreen(bounds), view.element.getBoundingClientRect()), 8)
  );
}

function ColorSwatches({ onChosen }: { onChosen: () => void }) {
  const colors = new Set([...selectedNodes.value, ...selectedEdges.value].map((element) => element.color));
  const [currentColor] = colors.size === 1 ? colors : [];
  const chooseColor = (color: string) => {
    setSelectionColor(color || null);
    onChosen();
    focusStage();
  };
  const renderSwatch = (label: MessageKey, color: string) => (
    <button
      type="button"
      class="swatch"
      aria-label={t(label)}
      data-tooltip={t(label)}
      aria-pressed={currentColor === color}
      style={{ "--swatch": view.palette.getColors(color).line }}
      onClick={() => chooseColor(color)}
    />
  );
  return (
    <div class="swatches">
      {renderSwatch("No colour", "")}
      {PRESET_COLOR_LABELS.map((label, index) => renderSwatch(label, String(index + 1)))}
      <label class="swatch custom" data-tooltip={t("Another colour")}>
        <input
          type="color"
          aria-label={t("Another colour")}
          value={view.palette.getColors(currentColor ?? "").line}
          onChange={(event) => chooseColor(event.currentTarget.value)}
        />
      </label>
    </div>
  );
}

function ActionButtons() {
  const [nodes, edges] = [selectedNodes.value, selectedEdges.value];
  const renderMenuButton = (label: MessageKey, icon: IconNode, getSections: () => MenuSections) => (
    <MenuButton label={label} icon={icon} getSections={getSections} getAvoidedRect={getSelectionWindowRect} />
  );
  return (
    <>
      {isCommandEnabled(COMMANDS.edit) && <CommandButton command={COMMANDS.edit} />}
      {isCommandEnabled(COMMANDS.addChild) && <CommandButton command={COMMANDS.addChild} />}
      {nodes.length > 0 &&
        nodes.every((node) => node.type === "text") &&
        renderMenuButton("Shape", Shapes, getShapeMenu)}
      {edges.length > 0 && renderMenuButton("Line", Spline, getLineMenu)}
      {nodes.length > 1 && renderMenuButton("Align", AlignStartVertical, getAlignMenu)}
      {nodes.length > 1 && <CommandButton command={COMMANDS.group} />}
      {nodes.length > 0 && <CommandButton command={COMMANDS.duplicate} />}
      {renderMenuButton("More", Ellipsis, getSelectionMenu)}
      <hr />
      <CommandButton command={COMMANDS.delete} />
    </>
  );
}

function PositionedBar() {
  const bar = useRef<HTMLDivElement>(null);
  const showsSwatches = useSignal(false);

  // Positioned outside rendering, because the camera changes in every frame.
  useSignalEffect(() => {
    const [bounds, camera] = [selectionBounds.value, currentCamera.value];
    if (!bounds || !bar.current) return;
    const rect = camera.rectToScreen(bounds);
    const [above, below] = [rect.y - BAR_OFFSET, rect.y + rect.height + 16];
    const maxTop = camera.height - 2 * BAR_OFFSET;
    // If the selection fills the view, the bar goes into the row of the top bar, whose centre is free.
    const fallbackTop = camera.width > 900 ? 12 : TOP_BAR_HEIGHT;
    const top =
      above >= TOP_BAR_HEIGHT
        ? Math.min(above, maxTop)
        : below <= maxTop
          ? Math.max(below, TOP_BAR_HEIGHT)
          : fallbackTop;
    const centerX = top < TOP_BAR_HEIGHT ? camera.width / 2 : clamp(rect.x + rect.width / 2, 170, camera.width - 170);
    bar.current.style.translate = `calc(${toPixels(Math.round(centerX))} - 50%) ${toPixels(Math.round(top))}`;
    bar.current.style.visibility = intersects(bounds, camera.visibleRect) ? "visible" : "hidden";
  });

  return (
    <div class="panel selection-bar" role="toolbar" aria-label={t("Selection")} ref={bar}>
      <IconButton
        label="Colour"
        icon={PaletteIcon}
        isPressed={showsSwatches.value}
        onClick={() => (showsSwatches.value = !showsSwatches.value)}
      />
      {showsSwatches.value ? <ColorSwatches onChosen={() => (showsSwatches.value = false)} /> : <ActionButtons />}
    </div>
  );
}

export function SelectionBar() {
  const isVisible =
    canEdit.value &&
    !isDragging.value &&
    !dragPreview.value &&
    !typingElementId.value &&
    selectionBounds.value !== undefined;
  return isVisible ? <PositionedBar key={selection.value.values().next().value} /> : null;
}

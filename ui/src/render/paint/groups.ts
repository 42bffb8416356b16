/** Paints groups, their backgrounds and their labels. */

import { intersects, type CanvasNode } from "../../model";
import { CORNER_RADIUS, getDashPattern } from "../shapes";
import { setOrigin, setTextOrigin, type Frame } from "./frame";
import { FONTS, GROUP_LABEL, layOutGroupLabel } from "./text";

export type BackgroundLoader = (path: string) => HTMLImageElement | undefined;

export function paintGroups(frame: Frame, groups: readonly CanvasNode[], loadBackground?: BackgroundLoader): void {
  const { context, palette, scale, selection } = frame;
  for (const group of groups) {
    if (!intersects(group, frame.visibleRect)) continue;
    const colors = palette.getColors(group.color);
    const isSelected = selection.has(group.id);
    setOrigin(frame, group.x, group.y);
    context.beginPath();
    context.roundRect(0, 0, group.width, group.height, 1.5 * CORNER_RADIUS);
    context.fillStyle = colors.groupFill;
    context.fill();
    const image = group.background && loadBackground?.(group.background);
    if (image) paintBackground(context, group, image);
    if (group.border === "invisible" && !isSelected) continue;
    const width = isSelected ? Math.max(3, 2 / frame.camera.zoom) : Math.max(1.5, 0.99 / scale);
    context.strokeStyle = isSelected ? palette.theme.accent : colors.border;
    context.lineWidth = width;
    context.setLineDash(getDashPattern(group.border).map((length) => length * width));
    context.stroke();
  }
}

function paintBackground(context: CanvasRenderingContext2D, group: CanvasNode, image: HTMLImageElement): void {
  if (group.backgroundStyle === "repeat") {
    context.fillStyle = context.createPattern(image, "repeat") ?? "transparent";
    context.fill();
    return;
  }
  const selectScale = group.backgroundStyle === "ratio" ? Math.min : Math.max;
  const size = selectScale(group.width / image.width, group.height / image.height);
  const [width, height] = [image.width * size, image.height * size];
  context.save();
  context.clip();
  context.drawImage(image, (group.width - width) / 2, (group.height - height) / 2, width, height);
  context.restore();
}

export function paintGroupLabels(frame: Frame, groups: readonly CanvasNode[]): void {
  const { context, camera, palette, scale } = frame;
  context.font = FONTS.groupLabel;
  for (const group of groups) {
    if (!group.label.trim()) continue;
    const { text, size, box } = layOutGroupLabel(group, camera.zoom);
    if (box.height * scale < 5 || !intersects(box, frame.visibleRect)) continue;
    setTextOrigin(frame, box.x, box.y, size);
    context.fillStyle = palette.getColors(group.color).labelFill;
    context.beginPath();
    context.roundRect(0, 0, box.width / size, GROUP_LABEL.height, CORNER_RADIUS);
    context.fill();
    context.fillStyle = palette.theme.text;
    context.fillText(text, GROUP_LABEL.padding, GROUP_LABEL.height / 2 + 1);
  }
}

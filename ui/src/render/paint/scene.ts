/** Paints a scene on a 2D canvas, bottom to top. */

import { intersects, type Scene } from "../../model";
import { Camera } from "../camera";
import type { Palette } from "../theme";
import { paintCards } from "./cards";
import { paintEdges } from "./edges";
import type { Frame } from "./frame";
import { paintGroupLabels, paintGroups, type BackgroundLoader } from "./groups";

export const GRID_SIZE = 20;

/** Sizes `canvas` for the camera and clears it. */
export function beginFrame(
  canvas: HTMLCanvasElement,
  camera: Camera,
  pixelRatio: number,
  palette: Palette,
  selection: ReadonlySet<string> = new Set(),
): Frame {
  const [width, height] = [Math.round(camera.width * pixelRatio), Math.round(camera.height * pixelRatio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { alpha: false })!;
  context.resetTransform();
  context.fillStyle = palette.theme.background;
  context.fillRect(0, 0, width, height);
  context.textBaseline = "middle";
  context.textRendering = "geometricPrecision";
  context.lineJoin = "round";
  return { context, camera, visibleRect: camera.visibleRect, scale: camera.zoom * pixelRatio, palette, selection };
}

/** Paints the grid dots, doubling their spacing each time the zoom halves. */
export function paintGrid({ context, camera, scale, palette }: Frame): void {
  const step = GRID_SIZE * 2 ** Math.max(0, Math.ceil(Math.log2(0.95 / camera.zoom)));
  const size = Math.round((1.4 * scale) / camera.zoom);
  const getFirstOffset = (start: number) => (Math.ceil(start / step) * step - start) * scale - size / 2;
  const { width, height } = context.canvas;
  context.fillStyle = palette.gridColor;
  context.beginPath();
  for (let y = getFirstOffset(camera.y); y < height; y += step * scale) {
    for (let x = getFirstOffset(camera.x); x < width; x += step * scale)
      context.fillRect(Math.round(x), Math.round(y), size, size);
  }
}

/** Skips the cards for which `isMounted` is true. */
export function paintScene(
  frame: Frame,
  scene: Scene,
  isMounted?: (id: string) => boolean,
  loadBackground?: BackgroundLoader,
) {
  paintGroups(frame, scene.groups, loadBackground);
  paintEdges(frame, scene.routedEdges);
  paintGroupLabels(frame, scene.groups);
  paintCards(
    frame,
    scene.cards.filter((node) => intersects(node, frame.visibleRect) && !isMounted?.(node.id)),
  );
}

/** Fits and paints `scene` in `width` by `height` CSS pixels, and returns the camera that it used. */
export function paintThumbnail(
  canvas: HTMLCanvasElement,
  scene: Scene,
  palette: Palette,
  width: number,
  height: number,
  pixelRatio: number,
): Camera {
  const bounds = scene.getBounds() ?? { x: 0, y: 0, width, height };
  const camera = new Camera(0, 0, 1, width, height).fitRect(bounds, Math.min(width, height) * 0.08);
  paintScene(beginFrame(canvas, camera, pixelRatio, palette), scene);
  return camera;
}

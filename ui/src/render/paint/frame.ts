/** The state that all paint functions share during one frame. */

import type { Rect } from "../../model";
import type { Camera } from "../camera";
import type { Palette } from "../theme";

export interface Frame {
  readonly context: CanvasRenderingContext2D;
  readonly camera: Camera;
  readonly visibleRect: Rect;
  /** Device pixels per canvas unit. */
  readonly scale: number;
  readonly palette: Palette;
  readonly selection: ReadonlySet<string>;
}

/** Sets the transform to canvas coordinates with the origin at (`x`, `y`). */
export function setOrigin({ context, camera, scale }: Frame, x = 0, y = 0): void {
  context.setTransform(scale, 0, 0, scale, (x - camera.x) * scale, (y - camera.y) * scale);
}

/** Like `setOrigin`, but quantises the scale, because the browser rasterises glyphs again for each scale. */
export function setTextOrigin({ context, camera, scale }: Frame, x: number, y: number, size = 1): void {
  const quantizedScale = 2 ** (Math.round(Math.log2(scale * size) * 24) / 24);
  context.setTransform(quantizedScale, 0, 0, quantizedScale, (x - camera.x) * scale, (y - camera.y) * scale);
}

/** Returns the factor that keeps lines and arrowheads visible at a low `zoom`. */
export const getStrokeScale = (zoom: number) => Math.min(Math.max(1 / Math.sqrt(zoom), 1), 3);

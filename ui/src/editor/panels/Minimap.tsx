import { useSignal, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { t } from "../../i18n/editor";
import { clamp } from "../../model";
import { paintThumbnail, toPixels, type Camera } from "../../render";
import { colorScheme } from "../preferences";
import { baseScene, currentCamera, view } from "../state";

const [WIDTH, HEIGHT] = [184, 120];
/** The corner of the canvas area that the minimap occupies, with its margins. */
export const MINIMAP_AREA = { width: WIDTH + 16, height: HEIGHT + 16 };
/** Repainting is deferred so that it does not delay the frame that shows a change. */
const REPAINT_DELAY_MS = 150;
const MIN_INDICATOR_SIZE = 6;

export function Minimap() {
  const canvas = useRef<HTMLCanvasElement>(null);
  const viewportIndicator = useRef<HTMLDivElement>(null);
  const repaintTimer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  const minimapCamera = useSignal<Camera | undefined>(undefined);

  useSignalEffect(() => {
    void [baseScene.value, colorScheme.value];
    repaintTimer.current ??= setTimeout(() => {
      repaintTimer.current = undefined;
      if (!canvas.current) return;
      minimapCamera.value = paintThumbnail(
        canvas.current,
        baseScene.peek(),
        view.palette,
        WIDTH,
        HEIGHT,
        devicePixelRatio,
      );
    }, REPAINT_DELAY_MS);
  });

  useSignalEffect(() => {
    if (!minimapCamera.value || !viewportIndicator.current) return;
    const { x, y, width, height } = minimapCamera.value.rectToScreen(currentCamera.value.visibleRect);
    const [left, top] = [clamp(x, 0, WIDTH - MIN_INDICATOR_SIZE), clamp(y, 0, HEIGHT - MIN_INDICATOR_SIZE)];
    const right = clamp(x + width, left + MIN_INDICATOR_SIZE, WIDTH);
    const bottom = clamp(y + height, top + MIN_INDICATOR_SIZE, HEIGHT);
    Object.assign(viewportIndicator.current.style, {
      left: toPixels(left),
      top: toPixels(top),
      width: toPixels(right - left),
      height: toPixels(bottom - top),
    });
    viewportIndicator.current.hidden = right - left === WIDTH && bottom - top === HEIGHT;
  });

  const centerOnPointer = (event: PointerEvent) => {
    if (!minimapCamera.value || event.buttons !== 1) return;
    canvas.current?.setPointerCapture(event.pointerId);
    view.camera = view.camera.centerOn(minimapCamera.value.toCanvas({ x: event.offsetX, y: event.offsetY }));
  };
  const handlePointerMove = (event: PointerEvent) =>
    canvas.current?.hasPointerCapture(event.pointerId) && centerOnPointer(event);

  return (
    <div class="panel minimap" style={{ width: toPixels(WIDTH), height: toPixels(HEIGHT) }}>
      <canvas
        ref={canvas}
        role="img"
        aria-label={t("Minimap")}
        onPointerDown={centerOnPointer}
        onPointerMove={handlePointerMove}
      />
      <div ref={viewportIndicator} hidden />
    </div>
  );
}

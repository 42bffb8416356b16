/** Snapping to the visible nodes, or otherwise to the grid. */

import { AXES, DIMENSIONS, intersects, type Axis, type Rect } from "../../model";
import type { PointerSample } from "../../render";
import { isSnappingEnabled, snapToGrid } from "../preferences";
import { baseScene, snapGuides, view, type Guide } from "../state";

/** In screen pixels. */
const SNAP_TOLERANCE = 6;
/** With more visible nodes than this, some node is always aligned by chance, so only the grid is used. */
const MAX_SNAP_TARGETS = 300;
const CENTER_INDEX = 1;

/** Returns the coordinates of the start, centre and end of `rect` along `axis`. */
export function getSnapLines(rect: Rect, axis: Axis): number[] {
  return [0, 0.5, 1].map((fraction) => rect[axis] + rect[DIMENSIONS[axis]] * fraction);
}

/** A centre snaps only to a centre, and a border only to a border. */
const areCompatible = (indexA: number, indexB: number) => (indexA === CENTER_INDEX) === (indexB === CENTER_INDEX);

/** The snapping for one pointer position. Ctrl or Command disables it. */
export class Snapper {
  readonly #isEnabled: boolean;
  readonly #targets: Rect[];

  constructor(movingIds: ReadonlySet<string>, { event }: PointerSample) {
    this.#isEnabled = isSnappingEnabled.peek() && !event.ctrlKey && !event.metaKey;
    const { visibleRect } = view.camera;
    const targets: Rect[] = [];
    for (const node of this.#isEnabled ? baseScene.peek().nodes.values() : []) {
      if (intersects(node, visibleRect) && !movingIds.has(node.id) && targets.push(node) > MAX_SNAP_TARGETS) break;
    }
    this.#targets = targets.length > MAX_SNAP_TARGETS ? [] : targets;
  }

  /** Returns the offset that aligns one of `lines` with a node, or otherwise the first of them with the grid. */
  getCorrection(axis: Axis, lines: number[]): number {
    if (!this.#isEnabled) return 0;
    let best: number | undefined;
    for (const target of this.#targets) {
      getSnapLines(target, axis).forEach((targetLine, targetIndex) => {
        lines.forEach((line, index) => {
          const isNearer = Math.abs(targetLine - line) < Math.abs(best ?? SNAP_TOLERANCE / view.camera.zoom);
          if (isNearer && areCompatible(index, targetIndex)) best = targetLine - line;
        });
      });
    }
    return best ?? snapToGrid(lines[0]!) - lines[0]!;
  }

  /** Shows a guide along each snap line of `rect` that another node shares. */
  showGuides(rect: Rect): void {
    snapGuides.value = AXES.flatMap((axis) =>
      getSnapLines(rect, axis).flatMap((line, index): Guide[] => {
        const isShared = (targetLine: number, targetIndex: number) =>
          areCompatible(index, targetIndex) && Math.abs(targetLine - line) < 0.75;
        const alignedTargets = this.#targets.filter((target) => getSnapLines(target, axis).some(isShared));
        if (!alignedTargets.length) return [];
        const extents = [rect, ...alignedTargets].flatMap((box) => getSnapLines(box, axis === "x" ? "y" : "x"));
        const createEnd = (extent: number) => (axis === "x" ? { x: line, y: extent } : { x: extent, y: line });
        return [[createEnd(Math.min(...extents)), createEnd(Math.max(...extents))]];
      }),
    );
  }
}

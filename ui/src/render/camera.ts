/** The mapping between canvas and screen coordinates. The screen origin is the view's top left corner. */

import { clamp, getCenter, type Point, type Rect } from "../model";

export const MIN_ZOOM = 0.002;
export const MAX_ZOOM = 4;

export class Camera {
  /** `x` and `y` are the canvas point at the top left; `width` and `height` are the view's, in CSS pixels. */
  constructor(
    readonly x: number,
    readonly y: number,
    readonly zoom: number,
    readonly width: number,
    readonly height: number,
  ) {}

  get visibleRect(): Rect {
    return { x: this.x, y: this.y, width: this.width / this.zoom, height: this.height / this.zoom };
  }

  toCanvas({ x, y }: Point): Point {
    return { x: this.x + x / this.zoom, y: this.y + y / this.zoom };
  }

  toScreen({ x, y }: Point): Point {
    return { x: (x - this.x) * this.zoom, y: (y - this.y) * this.zoom };
  }

  rectToScreen(rect: Rect): Rect {
    return { ...this.toScreen(rect), width: rect.width * this.zoom, height: rect.height * this.zoom };
  }

  /** Moves the content by `dx` and `dy` screen pixels. */
  panBy(dx: number, dy: number): Camera {
    return new Camera(this.x - dx / this.zoom, this.y - dy / this.zoom, this.zoom, this.width, this.height);
  }

  /** Multiplies the zoom by `factor`, keeping the screen point `anchor` fixed. */
  zoomBy(factor: number, anchor: Point = { x: this.width / 2, y: this.height / 2 }): Camera {
    const zoom = clamp(this.zoom * factor, MIN_ZOOM, MAX_ZOOM);
    const fixed = this.toCanvas(anchor);
    return new Camera(fixed.x - anchor.x / zoom, fixed.y - anchor.y / zoom, zoom, this.width, this.height);
  }

  centerOn({ x, y }: Point, zoom = this.zoom): Camera {
    return new Camera(x - this.width / zoom / 2, y - this.height / zoom / 2, zoom, this.width, this.height);
  }

  /** Fits `rect` in the view with up to `margin` screen pixels around it, at a zoom of at most 1. */
  fitRect(rect: Rect, margin: number): Camera {
    const getAvailableLength = (length: number) => Math.max(length - 2 * margin, length * 0.75);
    const zoom = Math.min(getAvailableLength(this.width) / rect.width, getAvailableLength(this.height) / rect.height);
    return this.centerOn(getCenter(rect), clamp(zoom || 1, MIN_ZOOM, 1));
  }

  /** Interpolates towards `target`. The visible width changes linearly, so every point moves in a straight line. */
  interpolate(target: Camera, fraction: number): Camera {
    const lerp = (from: number, to: number) => from + (to - from) * fraction;
    const zoom = 1 / lerp(1 / this.zoom, 1 / target.zoom);
    return new Camera(lerp(this.x, target.x), lerp(this.y, target.y), zoom, this.width, this.height);
  }
}

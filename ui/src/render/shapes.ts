/** The card shapes of the Advanced Canvas plugin. They match `style.rs` and `render/shapes.rs` in the daemon. */

import { getSkewOffset, type CanvasNode, type Rect } from "../model";

export const CORNER_RADIUS = 8;

interface Shape {
  /** Returns SVG path data for a card of this size at the origin. */
  getPath(width: number, height: number): string;
  /** The text box as fractions of the card's width and height, and the fraction of the remaining height above it. */
  textBox: [widthRatio: number, heightRatio: number, topRatio: number];
}

const joinPath = (...parts: (string | number)[]) => parts.join(" ");

/** The vertical radius of a database's cap, and the amplitude of a document's wave. */
const getCurveHeight = (height: number) => Math.min(height * 0.14, 20);

const SHAPES = new Map<string, Shape>(
  Object.entries({
    pill: {
      getPath(w, h) {
        const r = Math.min(w, h) / 2;
        const arc = (x: number, y: number) => joinPath("A", r, r, 0, 0, 1, x, y);
        return joinPath(
          "M",
          r,
          0,
          "H",
          w - r,
          arc(w, r),
          "V",
          h - r,
          arc(w - r, h),
          "H",
          r,
          arc(0, h - r),
          "V",
          r,
          arc(r, 0),
        );
      },
      textBox: [0.9, 1, 0.5],
    },
    diamond: {
      getPath: (w, h) => joinPath("M", w / 2, 0, "L", w, h / 2, w / 2, h, 0, h / 2, "Z"),
      textBox: [0.66, 0.56, 0.5],
    },
    parallelogram: {
      getPath(w, h) {
        const skew = getSkewOffset(w, h);
        return joinPath("M", skew, 0, "H", w, "L", w - skew, h, "H 0 Z");
      },
      textBox: [0.82, 1, 0.5],
    },
    circle: {
      getPath: (w, h) =>
        joinPath("M 0", h / 2, "A", w / 2, h / 2, "0 0 1", w, h / 2, "A", w / 2, h / 2, "0 0 1 0", h / 2),
      textBox: [0.8, 0.76, 0.5],
    },
    "predefined-process": {
      getPath(w, h) {
        const inset = Math.min(w * 0.1, 12);
        return joinPath("M 0 0 H", w, "V", h, "H 0 Z M", inset, "0 V", h, "M", w - inset, "0 V", h);
      },
      textBox: [0.9, 1, 0.5],
    },
    document: {
      getPath(w, h) {
        const wave = getCurveHeight(h);
        return joinPath(
          "M 0 0 H",
          w,
          "V",
          h - wave,
          "C",
          (2 * w) / 3,
          h - 3 * wave,
          w / 3,
          h + 2 * wave,
          0,
          h - wave,
          "Z",
        );
      },
      textBox: [1, 0.8, 0.2],
    },
    database: {
      getPath(w, h) {
        const r = getCurveHeight(h);
        const arc = (x: number, y: number) => joinPath("A", w / 2, r, "0 0 1", x, y);
        return joinPath("M 0", r, arc(w, r), "V", h - r, arc(0, h - r), "Z M", w, r, arc(0, r));
      },
      textBox: [1, 0.64, 0.8],
    },
  } satisfies Record<string, Shape>),
);

/** Returns SVG path data relative to the card's top left corner, or undefined for a rectangle. */
export function getOutlinePath(node: CanvasNode): string | undefined {
  return SHAPES.get(node.shape)?.getPath(node.width, node.height);
}

/** Returns the text box relative to the card's top left corner. */
export function getTextBox(node: CanvasNode): Rect {
  const [widthRatio, heightRatio, topRatio] = SHAPES.get(node.shape)?.textBox ?? [1, 1, 0];
  const [width, height] = [node.width * widthRatio, node.height * heightRatio];
  return { x: (node.width - width) / 2, y: (node.height - height) * topRatio, width, height };
}

/** Whether `node` is a blank card too narrow for text, such as an activation bar in a sequence diagram. */
export const isMarker = (node: CanvasNode) => node.width < 20 && node.type === "text" && !node.text.trim();

/** Whether a card's text is centred vertically. In taller cards it starts at the top, as in Obsidian. */
export function isVerticallyCentered(node: CanvasNode): boolean {
  return node.type === "text" && (SHAPES.has(node.shape) || node.height <= (node.textAlign === "center" ? 240 : 120));
}

/** Returns the dash pattern of a border or edge style, in multiples of the line width. */
export function getDashPattern(style: string): number[] {
  if (style === "dotted") return [1, 2];
  if (style === "dashed" || style === "short-dashed") return [4, 3];
  return style === "long-dashed" ? [9, 4] : [];
}

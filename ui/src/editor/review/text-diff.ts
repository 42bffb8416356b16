/** Renders a word-by-word difference of two texts. */

import { diffArrays } from "diff";
import { getNodeText, type CanvasEdge, type CanvasNode, type ElementDiff } from "../../model";
import { createElement } from "../../render";

/** Bounds the running time. Texts that differ by more words are shown as replaced whole. */
const MAX_EDIT_LENGTH = 1000;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const splitWords = (text: string) =>
  Array.from(segmenter.segment(text.replace(/\r\n?/g, "\n")), ({ segment }) => segment);

/** Unchanged text further than `contextLength` characters from a change is elided. */
export function renderTextDiff(before: string, after: string, contextLength: number): HTMLElement {
  const parts = diffArrays(splitWords(before), splitWords(after), { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { value: [before], added: false, removed: true },
    { value: [after], added: true, removed: false },
  ];
  const children = parts.map(({ value, added, removed }, index) => {
    const text = value.join("");
    if (added || removed) return createElement(added ? "ins" : "del", "", text);
    if (text.length <= 2 * contextLength) return text;
    const [head, tail] = [
      index > 0 ? text.slice(0, contextLength) : "",
      index < parts.length - 1 ? text.slice(-contextLength) : "",
    ];
    return `${head}…${tail}`.toWellFormed();
  });
  return createElement("div", "text-diff", ...children);
}

const getElementText = (element: CanvasNode | CanvasEdge) => ("type" in element ? getNodeText(element) : element.label);

/** Returns the text before and after `diff`, if it changed the text of an element. */
export function getTextChange({ before, after }: ElementDiff): [before: string, after: string] | undefined {
  if (!before || !after || getElementText(before) === getElementText(after)) return undefined;
  return [getElementText(before), getElementText(after)];
}

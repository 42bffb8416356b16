/** Converts pasted rich text to Markdown. */

import { tables, strikethrough, taskListItems } from "@joplin/turndown-plugin-gfm";
import DOMPurify from "dompurify";
import TurndownService from "turndown";

const FORMATTING_SELECTOR =
  "a[href], b, strong, i, em, s, del, mark, h1, h2, h3, h4, h5, h6, li, table, blockquote, code";

const converter = new TurndownService({
  headingStyle: "atx",
  bulletListMarker: "-",
  codeBlockStyle: "fenced",
  emDelimiter: "*",
  br: "",
});
converter.use([tables, strikethrough, taskListItems]);
converter.addRule("highlight", { filter: "mark", replacement: (content) => `==${content}==` });
// Google Docs wraps a copy in a `<b>` of normal weight, and marks its bold and italic text with styled spans.
converter.addRule("normalWeightBold", {
  filter: (node) => node.nodeName === "B" && node.style.fontWeight === "normal",
  replacement: (content) => content,
});
converter.addRule("styledSpan", {
  filter: (node) =>
    node.nodeName === "SPAN" && node.closest("h1, h2, h3, h4, h5, h6, b:not([style]), strong, th") === null,
  replacement(content, { style }) {
    const marker = "*".repeat(
      2 * Number(/^(bold|[6-9]00)$/.test(style.fontWeight)) + Number(style.fontStyle === "italic"),
    );
    return content.trim() ? marker + content + marker : content;
  },
});
// Text that looks like a tag must stay text.
const escapeMarkdown = converter.escape.bind(converter);
converter.escape = (text) => escapeMarkdown(text).replace(/<(?=[a-z/!])/gi, "\\<");

/** Returns undefined if `html` has no formatting, as in a copy from a code editor, where the plain text is more exact. */
export function convertHtmlToMarkdown(html: string): string | undefined {
  // The sanitised nodes belong to an inert document, so images are not requested.
  const body = DOMPurify.sanitize(html, {
    RETURN_DOM: true,
    USE_PROFILES: { html: true },
    FORBID_TAGS: ["style"],
  }) as HTMLElement;
  if (!body.querySelector(FORMATTING_SELECTOR)) return undefined;
  // Without a header row, a table would be kept as HTML.
  for (const cell of body.querySelectorAll("table:not(:has(th)) > tbody:first-of-type > tr:first-child > td")) {
    const header = body.ownerDocument.createElement("th");
    header.append(...cell.childNodes);
    cell.replaceWith(header);
  }
  return converter.turndown(body).replace(/^(\s*(?:-|\d+\.)) +/gm, "$1 ");
}

/**
 * Converts the common part of Obsidian's Markdown to HTML, so that a card appears without a round trip and while the
 * daemon is stopped. `tests/fixtures/markdown.json` checks that it matches the daemon's parser.
 *
 * The HTML loads no resources and has no inline styles: images and colours are `data-` attributes for `card-text.ts`.
 */

import markdownIt, { type StateCore, type StateInline, type Token } from "markdown-it";
import { isImagePath } from "../model";

/** Longer sources are truncated. */
const MAX_SOURCE_LENGTH = 200_000;

const FORMATTING_TAGS = new Set(
  "a b br code del em font i ins kbd mark s small span strong sub sup u center details div p summary".split(" "),
);

const markdown = markdownIt({ html: true, breaks: true, linkify: true, maxNesting: 48 });
const { escapeHtml, unescapeAll } = markdown.utils;
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

export function markdownToHtml(source: string): string {
  const { visibleText, sourceLine } = stripHiddenText(source.slice(0, MAX_SOURCE_LENGTH));
  return markdown.render(visibleText, { sourceLine }) + (source.length > MAX_SOURCE_LENGTH ? "<p>…</p>" : "");
}

/** Matches formulas, code blocks, embeds, HTML, footnotes, block ids, comments, folding and custom task states. */
const DAEMON_SYNTAX = /\$|```|~~~|!\[|<[a-z!]|\^|%%|\[![^\]\n]*\][+-]|[-*+.)] \[[^ xX\]]\]/iu;

/** Returns whether `source` may use syntax that only the daemon renders. */
export const needsDaemon = (source: string) => DAEMON_SYNTAX.test(source);

/** Parses `href`, and returns undefined unless its scheme is safe to open. */
export function parseSafeUrl(href: string): URL | undefined {
  const url = URL.canParse(href) ? new URL(href) : undefined;
  return url && ["http:", "https:", "mailto:"].includes(url.protocol) ? url : undefined;
}

/** Returns `source` with the task checkbox on the zero-based `line` toggled. */
export function toggleTask(source: string, line: number): string {
  const lines = source.split("\n");
  lines[line] = lines[line]?.replace(/\[(.)\]/u, (_, mark) => (mark === " " ? "[x]" : "[ ]")) ?? "";
  return lines.join("\n");
}

/** Returns the line of `source` that has the task on `line` of `visibleText`, which is `source` without hidden text. */
export function findSourceTaskLine(source: string, visibleText: string, line: number): number | undefined {
  const listTaskLines = (text: string) =>
    text.split("\n").flatMap((content, index) => (/[-*+.)]\s+\[.\]/u.test(content) ? [index] : []));
  const stripped = stripHiddenText(source);
  const [visibleLines, strippedLines] = [listTaskLines(visibleText), listTaskLines(stripped.visibleText)];
  const strippedLine = strippedLines[visibleLines.indexOf(line)];
  const isConsistent = strippedLine !== undefined && strippedLines.length === visibleLines.length;
  return isConsistent ? stripped.sourceLine(strippedLine) : undefined;
}

const FRONT_MATTER = /^\uFEFF?(?:---[ \t\r]*\n(?:[^]*?\n)??---[ \t\r]*(?:\n|$))?/;
const CODE_OR_COMMENT = /^ {0,3}(`{3}|~{3})[^]*?(?:^ {0,3}\1|(?![^]))|`[^`\n]+`|(%%[^]*?%%|<!--[^]*?-->)/gm;
const countLineBreaks = (text: string) => text.split("\n").length - 1;

/** Removes front matter and comments. `sourceLine` maps a visible line index to its index in `source`. */
export function stripHiddenText(source: string): { visibleText: string; sourceLine: (line: number) => number } {
  const frontMatter = FRONT_MATTER.exec(source)![0];
  const body = source.slice(frontMatter.length);
  const comments: { offset: number; text: string }[] = [];
  const visibleText = body.replace(CODE_OR_COMMENT, (text, _fence, comment: string | undefined, offset: number) => {
    if (comment?.includes("\n")) comments.push({ offset, text });
    return comment ? "" : text;
  });
  let spans: [start: number, length: number][] | undefined;
  const sourceLine = (line: number) => {
    spans ??= comments.map(({ offset, text }) => [countLineBreaks(body.slice(0, offset)), countLineBreaks(text)]);
    return (
      spans.reduce((line, [start, length]) => (start < line ? line + length : line), line) +
      countLineBreaks(frontMatter)
    );
  };
  return { visibleText, sourceLine };
}

function decodeUrl(href: string): string {
  return markdown.utils.lib.mdurl.decode(href, "");
}

function renderLinkOpenTag(href: string): string {
  const url = parseSafeUrl(href);
  if (url) return `<a href="${escapeHtml(url.href)}" title="${escapeHtml(url.href)}">`;
  return href && !URL.canParse(href) ? renderFileLinkOpenTag(href, decodeUrl) : "<a>";
}

function renderFileLinkOpenTag(target: string, decode: (part: string) => string): string {
  const [path, subpath] = /^([^#]*)([^]*)$/.exec(target)!.slice(1).map(decode).map(escapeHtml);
  return `<a data-note="${path!}" data-subpath="${subpath!}">`;
}

/** `label` may end with a size, as in `Logo|120` or `120x80`. */
function renderEmbed(target: string, label: string): string {
  const [, name = label, width = ""] = /^(?:([^]*)\|)?(\d{1,4})(?:x\d+)?$/.exec(label) ?? [];
  const visibleText = (width && name === label ? "" : name) || (target.startsWith("data:") ? "image" : target);
  return `<span class="embed" data-image="${escapeHtml(target)}" data-width="${width}">${escapeHtml(visibleText)}</span>`;
}

/** Keeps formatting tags, with no attribute except a colour or `href`, and escapes all other tags. */
function filterFormattingTags(html: string): string {
  return html.replace(/<!--[^]*?(?:-->|$)|<(\/?)([a-z]+)((?:[\s/][^<>]*)?)>|[^<]+|</gi, (part, ...groups: string[]) => {
    const [closes, name = "", attributes = ""] = groups;
    if (part.startsWith("<!--")) return "";
    if (!FORMATTING_TAGS.has(name.toLowerCase())) return escapeHtml(unescapeAll(part));
    if (closes) return `</${name}>`;
    if (name.toLowerCase() === "a")
      return renderLinkOpenTag(unescapeAll(/\shref=["']?([^"'\s]*)/i.exec(attributes)?.[1] ?? ""));
    const color = /[\s;"']color[\s:="']+([^;"']+)/i.exec(attributes)?.[1];
    return color ? `<${name} data-color="${escapeHtml(color.trim())}">` : `<${name}>`;
  });
}

/** Adds an inline rule that replaces matches of `pattern` with the result of `toHtml`, unless that is undefined. */
function addInlineRule(name: string, pattern: RegExp, toHtml: (match: RegExpExecArray) => string | undefined): void {
  markdown.inline.ruler.before("link", name, (state, silent) => {
    pattern.lastIndex = state.pos;
    const match = pattern.exec(state.src);
    const html = match && pattern.lastIndex <= state.posMax ? toHtml(match) : undefined;
    if (html === undefined) return false;
    if (!silent) state.push("own_html", "", 0).content = html;
    state.pos = pattern.lastIndex;
    return true;
  });
}

addInlineRule("wikilink", /(!?)\[\[([^[\]\n|]+)(?:\|([^[\]\n]*))?\]\]/y, ([, isEmbed, target = "", label = ""]) => {
  if (isEmbed && isImagePath(target)) return renderEmbed(target, label);
  const title = label || target.replace(/^#+/, "").replaceAll("#", " > ");
  return `${renderFileLinkOpenTag(target, (part) => part.trim())}${escapeHtml(title)}</a>`;
});

addInlineRule("tag", /(?<!\S)#[\p{L}\p{N}_/-]+/uy, ([tag]) =>
  /^#\d+$/.test(tag) ? undefined : `<span class="tag">${escapeHtml(tag)}</span>`,
);

markdown.inline.ruler.before("emphasis", "highlight", (state: StateInline, silent) => {
  const { src, pos, posMax } = state;
  if (silent || !src.startsWith("==", pos) || /[\s=]/.test(src[pos + 2] ?? " ")) return false;
  const end = src.indexOf("==", pos + 2);
  if (end < 0 || end + 2 > posMax) return false;
  state.push("mark_open", "mark", 1);
  Object.assign(state, { pos: pos + 2, posMax: end });
  markdown.inline.tokenize(state);
  state.push("mark_close", "mark", -1);
  Object.assign(state, { pos: end + 2, posMax });
  return true;
});

function createToken(state: StateCore, type: string, content: string): Token {
  return Object.assign(new state.Token(type, "", 0), { content, children: [] });
}

/** Tasks and callouts are both recognised by a prefix of the first paragraph in a block. */
markdown.core.ruler.after("block", "tasks_and_callouts", (state) => {
  const sourceLine = state.env.sourceLine as (line: number) => number;
  state.tokens = state.tokens.flatMap((token, index, tokens) => {
    const [block, inline] = [tokens[index - 1], tokens[index + 1]];
    if (token.type === "list_item_open" || token.type === "blockquote_open") token.attrSet("dir", "auto");
    // A paragraph element in every list item lets one set of style rules serve this HTML and the daemon's.
    if (token.type.startsWith("paragraph_") && token.level > 0 && !token.meta) token.hidden = false;
    if (token.type !== "paragraph_open" || !block || !inline) return token;
    const task = block.type === "list_item_open" && /^\[([ xX])\](?:\s+|$)/.exec(inline.content);
    if (task) {
      block.attrSet("class", "task");
      block.attrSet("data-task", task[1]!);
      inline.content = inline.content.slice(task[0].length);
      const line = String(sourceLine(token.map?.[0] ?? 0));
      const box = `<input type="checkbox" tabindex="-1" data-line="${line}"${task[1] === " " ? "" : " checked"}>`;
      return [token, createToken(state, "own_html", box)];
    }
    const callout = block.type === "blockquote_open" && /^\[!([^\]|\n]+)[^\]\n]*\][+-]? *(.*)\n?/.exec(inline.content);
    if (!callout) return token;
    const [line, kind = "", title] = callout;
    block.attrSet("class", "callout");
    block.attrSet("data-callout", kind.toLowerCase());
    inline.content = inline.content.slice(line.length);
    for (const tag of [token, tokens[index + 2]!]) Object.assign(tag, { hidden: !inline.content, meta: "callout" });
    return [
      createToken(state, "own_html", '<div class="callout-title">'),
      createToken(state, "inline", title || kind[0]!.toUpperCase() + kind.slice(1).toLowerCase()),
      createToken(state, "own_html", "</div>"),
      token,
    ];
  });
});

function setRenderRule(type: string, toHtml: (token: Token) => string): void {
  markdown.renderer.rules[type] = (tokens, index) => toHtml(tokens[index]!);
}

const getAttribute = (token: Token, name: string) => String(token.attrGet(name) ?? "");

setRenderRule("own_html", (token) => token.content);
setRenderRule("html_inline", (token) => filterFormattingTags(token.content));
setRenderRule("html_block", (token) => {
  const html = filterFormattingTags(token.content).trim();
  return html && `<div>${html}</div>`;
});
setRenderRule("link_open", (token) => renderLinkOpenTag(getAttribute(token, "href")));
setRenderRule("image", (token) => {
  const source = getAttribute(token, "src");
  return renderEmbed(URL.canParse(source) ? source : decodeUrl(source), token.content);
});
for (const cell of ["th", "td"]) {
  setRenderRule(
    `${cell}_open`,
    (token) => `<${cell} data-align="${getAttribute(token, "style").replace("text-align:", "")}">`,
  );
}

// @vitest-environment happy-dom

import { expect, test } from "vitest";
import cases from "../../tests/fixtures/markdown.json";
import { findSourceTaskLine, markdownToHtml, toggleTask } from "../src/render/markdown";

function render(source) {
  const root = document.createElement("div");
  root.innerHTML = markdownToHtml(source);
  return root;
}

function getBlockKind(block) {
  if (block.matches("li"))
    return block.matches(".task") ? (block.querySelector("input").checked ? "done" : "task") : "item";
  if (block.matches("blockquote")) return block.matches(".callout") ? "callout" : "quote";
  return { PRE: "code", HR: "rule", TABLE: "table", SPAN: "image" }[block.tagName] ?? "heading";
}

test.each(cases.filter((fixture) => !fixture.needs_daemon))("as in the daemon: $name", (expected) => {
  const root = render(expected.markdown);
  const all = (selector) => [...root.querySelectorAll(selector)];
  expect(all("h1, h2, h3, h4, h5, h6, pre, hr, table, blockquote, li, .embed").map(getBlockKind)).toEqual(
    expected.blocks ?? [],
  );
  for (const [key, selector] of Object.entries({ bold: "strong, b", links: "a", tags: ".tag", highlights: "mark" })) {
    if (expected[key]) expect(all(selector).map((part) => part.textContent)).toEqual(expected[key]);
  }
  for (const block of all("br, td, th, div, .embed")) block.after("\n");
  const lines = root.textContent.split("\n").map((line) => line.trim());
  expect(lines.filter(Boolean)).toEqual(expected.lines);
});

test.each([
  "[a](javascript:alert(1))",
  "[a](JaVa\tScript:alert(1))",
  "[a](data:text/html,x) [b](file:///etc/passwd) [c](obsidian://new?name=x)",
  '<a href="javascript:alert(1)" onclick="alert(1)">a</a>',
  '<a href="&#106;avascript:alert(1)">a</a>',
  '<span style="background:url(https://example.com/a)" onmouseover=alert(1)>a</span>',
  "<iframe src=https://example.com></iframe><svg onload=alert(1)><style>*{}</style>",
  '![a" onerror="alert(1)](https://example.com/a.png) ![[a" onerror="b.png]] [[a" onclick="b]]',
  '> [!x" onclick="alert(1)] title',
])("%s neither runs nor loads anything", (source) => {
  for (const part of render(source).querySelectorAll("*")) {
    expect(["P", "A", "SPAN", "DIV", "BLOCKQUOTE"]).toContain(part.tagName);
    expect(part.getAttributeNames().filter((name) => !/^(class$|dir$|data-)/.test(name))).toEqual([]);
  }
});

test("a checkbox flips its own line, whatever is hidden above it", () => {
  const source = "---\na: 1\n---\n%%\n- [ ] hidden\n%%\n- [ ] one\n- [x] two";
  const lines = [...render(source).querySelectorAll("input")].map((box) => Number(box.dataset.line));
  expect(lines.reduce(toggleTask, source)).toBe("---\na: 1\n---\n%%\n- [ ] hidden\n%%\n- [x] one\n- [ ] two");
});

test("a task in the visible text maps to its line in the source", () => {
  const source = "---\na: 1\n---\n<!--\n- [ ] hidden\n-->\n- [ ] one\n- [/] two";
  expect(findSourceTaskLine(source, "- [ ] one\n- [/] two", 1)).toBe(7);
});

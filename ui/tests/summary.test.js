import { expect, test } from "vitest";
import { translateSummaryToChinese } from "../src/i18n/summary";

test.each([
  ['Added node "Plan, "B"", moved 2 nodes, removed 1 edge', '添加了节点“Plan, "B"”，移动了 2 个节点，删除了 1 条连线'],
  ['Undid revision 4: Edited edge "Deleted $1"', "撤销了版本 4：编辑了连线“Deleted $1”"],
  ["Dropped the changes of revisions 2 to 3. Removed 2 nodes", "覆盖了版本 2 至 3 的更改。删除了 2 个节点"],
  ["Found with 1 node and 0 edges", "初始状态（1 个节点，0 条连线）"],
  ["Moved from Saved, 2.canvas", "从 Saved, 2.canvas 移来"],
  ["Replaced: An unknown phrase", "整体替换：An unknown phrase"],
])("translates %s", (summary, expected) => {
  expect(translateSummaryToChinese(summary)).toBe(expected);
});

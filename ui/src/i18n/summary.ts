/** Translates revision summaries. History stores them as English text, so they are translated phrase by phrase. */

const VERBS: Record<string, string> = {
  added: "添加了",
  removed: "删除了",
  moved: "移动了",
  resized: "缩放了",
  recoloured: "改色了",
  edited: "编辑了",
  rerouted: "调整了",
  reconnected: "重连了",
  changed: "修改了",
};
const VERB = Object.keys(VERBS).join("|");
const NOUNS: Record<string, [measureWord: string, noun: string]> = { node: ["个", "节点"], edge: ["条", "连线"] };

const translateVerb = (verb: string) => VERBS[verb.toLowerCase()]!;

/** Each pattern matches at the start of the remaining text. A string replacement uses `$1` for a captured group. */
const PHRASES: [pattern: string, replacement: string | ((...groups: string[]) => string)][] = [
  [
    `(${VERB}) (node|edge) "(.*?)"(?=, (?:${VERB}) |$)`,
    (verb, kind, title) => `${translateVerb(verb)}${NOUNS[kind]![1]}“${title}”`,
  ],
  [`(${VERB}) (\\d+) (node|edge)s?`, (verb, count, kind) => `${translateVerb(verb)} ${count} ${NOUNS[kind]!.join("")}`],
  ["changed the canvas's metadata", "修改了白板的元数据"],
  ["reordered only; the content is the same", "仅调整了层叠顺序"],
  ["reformatted only; the content is the same", "仅调整了文件格式"],
  ["with (\\d+) nodes? and (\\d+) edges?", "（$1 个节点，$2 条连线）"],
  ["unreadable \\(.*\\)$", "（无法读取）"],
  ["missing$", "（文件不存在）"],
  ["Undid revision (\\d+)", "撤销了版本 $1"],
  ["Redid revision (\\d+)", "重做了版本 $1"],
  ["Restored revision (\\d+)", "恢复到版本 $1"],
  ["Put back what revision (\\d+) dropped", "找回了版本 $1 覆盖的更改"],
  ["Dropped the changes of revisions (\\d+) to (\\d+)\\. ", "覆盖了版本 $1 至 $2 的更改。"],
  ["Dropped the changes of revision (\\d+)\\. ", "覆盖了版本 $1 的更改。"],
  ["Moved from outside this directory$", "从此文件夹之外移入"],
  ["Moved out of this directory$", "移出了此文件夹"],
  ["Moved from (.*)$", "从 $1 移来"],
  ["Moved to (.*)$", "移到了 $1"],
  ["Saved at the same moment", "同时保存"],
  ["Saved to a replaced file, ", "写入了已被替换的文件"],
  ["Oldest revision kept", "保留的最早版本"],
  ["Found ", "初始状态"],
  ["Created ", "创建"],
  ["Saved ", "保存"],
  ["Replaced", "整体替换"],
  ["Deleted", "删除了白板"],
  ["No change", "没有更改"],
  [", ", "，"],
  [": ", "："],
];

/** Text from the first unknown phrase onwards stays in English. */
export function translateSummaryToChinese(summary: string): string {
  for (const [pattern, replacement] of PHRASES) {
    const expression = new RegExp(`^${pattern}`, "i");
    const match = expression.exec(summary);
    if (!match) continue;
    const phrase =
      typeof replacement === "string"
        ? replacement.replace(/\$(\d)/g, (_, index: string) => match[Number(index)]!)
        : replacement(...match.slice(1));
    return phrase + translateSummaryToChinese(summary.slice(match[0].length));
  }
  return summary;
}

/** Line-based three-way text merge that keeps both sides of a conflict. */

import { diff3Merge } from "node-diff3";

const splitLines = (text: string) => (text ? text.split(/\r\n?|\n/) : []);

/**
 * Merges the local text `ours` with the stored text `theirs`. In a conflict both versions are kept, `ours` first.
 *
 * `ancestors` are the text at the start of the local edit, followed by each intermediate version that was saved. The
 * other writer may have read any of them. The merge base is the latest one whose typed lines `theirs` still contains,
 * so a writer that read an older version cannot remove lines that it never saw.
 */
export function mergeText(ancestors: readonly string[], ours: string, theirs: string): string {
  const versions = ancestors.map(splitLines);
  const [ourLines, theirLines] = [splitLines(ours), splitLines(theirs)];
  const isTheirs = (lines: string[]) => lines.join("\n") === theirLines.join("\n");
  if (isTheirs(ourLines)) return theirs;
  if (versions.some(isTheirs)) return joinLines(ourLines, theirs);

  const [originalLines, storedLines] = [new Set(versions[0]), new Set(theirLines)];
  const getTypedLines = (lines: string[]) => lines.filter((line) => !originalLines.has(line));
  const base = versions.findLast((lines) => getTypedLines(lines).every((line) => storedLines.has(line))) ?? [];
  const typedLines = versions.flatMap(getTypedLines);
  const merged = diff3Merge(ourLines, base, theirLines).flatMap(({ ok, conflict }) => {
    if (ok) return ok;
    // A line that the other writer merely kept is either in `ours` or has been replaced there.
    const knownLines = new Set([...conflict.o, ...conflict.a, ...typedLines]);
    return [...conflict.a, ...conflict.b.filter((line) => !knownLines.has(line) || !line.trim())];
  });
  return joinLines(merged, theirs);
}

/** Joins `lines` with the line ending that each has in `reference`. A new line gets the first ending of `reference`. */
function joinLines(lines: readonly string[], reference: string): string {
  if (!reference.includes("\r")) return lines.join("\n");
  const terminated = [...reference.matchAll(/([^\r\n]*)(\r\n?|\n)/g)];
  const endings = new Map(terminated.map(([, line, ending]) => [line, ending]));
  const getEnding = (line: string) => endings.get(line) ?? terminated[0]![2]!;
  return lines.map((line, index) => (index < lines.length - 1 ? line + getEnding(line) : line)).join("");
}

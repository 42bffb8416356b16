// Markdown tables. A boolean cell says whether a target was met, and an array cell is joined with slashes.

function formatCell(cell) {
  if (Array.isArray(cell)) return cell.map(formatCell).join(" / ");
  if (typeof cell === "boolean") return cell ? "met" : "missed";
  if (typeof cell !== "number") return cell ?? "";
  return Number.isNaN(cell) ? "" : cell.toFixed(cell < 10 ? 2 : cell < 100 ? 1 : 0);
}

export const formatCount = (count) => count.toLocaleString("en");

export function printHeader(...titles) {
  console.log(`\n| ${titles.join(" | ")} |\n|${"---|".repeat(titles.length)}`);
}

export function printRow(...cells) {
  console.log(`| ${cells.map(formatCell).join(" | ")} |`);
}

/** Finds a search query in the rendered text of a card, highlights it and scrolls to it. */

const HIGHLIGHT_NAME = "search-match";
const BLOCK_SELECTOR = "p, li, td, th, h1, h2, h3, h4, h5, h6, pre, summary, div, header";

const foldText = (text: string) => text.normalize("NFD").toLowerCase();

/** Returns the ranges of `query` in `root`, ignoring case, inline markup, and differences in whitespace. */
export function findTextRanges(root: Element, query: string): Range[] {
  let text = "";
  /** The text node and the offsets of the character that each code unit of `text` comes from. */
  const origins: [node: Node, start: number, end: number][] = [];
  const append = (folded: string, origin: (typeof origins)[number]) => {
    if (folded === " " && text.endsWith(" ")) return;
    text += folded;
    while (origins.length < text.length) origins.push(origin);
  };
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node instanceof Element && node.matches(`br, ${BLOCK_SELECTOR}`)) append(" ", [node, 0, 0]);
    if (!(node instanceof Text)) continue;
    let offset = 0;
    for (const character of node.data) {
      append(/\s/.test(character) ? " " : foldText(character), [node, offset, (offset += character.length)]);
    }
  }
  const needle = foldText(query.trim().replace(/\s+/g, " "));
  const ranges: Range[] = [];
  for (let index = text.indexOf(needle); needle && index >= 0; index = text.indexOf(needle, index + needle.length)) {
    const [first, last] = [origins[index]!, origins[index + needle.length - 1]!];
    const range = new Range();
    range.setStart(first[0], first[1]);
    range.setEnd(last[0], last[2]);
    ranges.push(range);
  }
  return ranges;
}

/** Highlights `query` in `card` and scrolls the card to its first occurrence, whose range is returned. */
export function highlightMatches(card: HTMLElement, query: string): Range | undefined {
  const ranges = findTextRanges(card, query);
  const first = ranges[0];
  if (!first) return undefined;
  CSS.highlights.set(HIGHLIGHT_NAME, new Highlight(...ranges));
  for (let parent = first.startContainer.parentElement; parent && parent !== card; parent = parent.parentElement) {
    if (parent instanceof HTMLDetailsElement) parent.open = true;
    if (!parent.matches(".card-scroll")) continue;
    const [match, viewport] = [first.getBoundingClientRect(), parent.getBoundingClientRect()];
    if (match.top >= viewport.top && match.bottom <= viewport.bottom) continue;
    const zoom = viewport.height / parent.offsetHeight;
    parent.scrollTop += (match.top - viewport.top - viewport.height / 2 + match.height / 2) / zoom;
  }
  return first;
}

export function clearMatchHighlight(): void {
  CSS.highlights.delete(HIGHLIGHT_NAME);
}

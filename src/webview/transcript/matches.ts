import { finder } from "../../bridge/transcript";
import { scrollTo } from "./scroll";

/** Marks a query's matches in a row and brings the `nth` into view, without touching its elements. */
export function showMatch(row: HTMLElement, { query, nth }: { query: string; nth: number }): () => void {
  const ranges = matchesIn(row, query);
  const current = ranges[nth] ?? ranges.at(-1);
  CSS.highlights.set("match", new Highlight(...ranges));
  CSS.highlights.set("current-match", new Highlight(...(current ? [current] : [])));
  const box = () => (current ?? row).getBoundingClientRect();
  const inner = current?.startContainer.parentElement?.closest(".scrollable");
  if (inner) {
    const frame = inner.getBoundingClientRect();
    inner.scrollBy(box().left - frame.left - frame.width / 2, box().top - frame.top - frame.height / 2);
  }
  scrollTo(row, box(), window.innerHeight / 4);
  const own = CSS.highlights.get("match");
  return () => {
    if (CSS.highlights.get("match") === own) CSS.highlights.clear();
  };
}

/** A match may span elements, as it does in coloured code. */
function matchesIn(row: HTMLElement, query: string): Range[] {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  const nodes: { node: Node; start: number }[] = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    nodes.push({ node, start: text.length });
    text += node.nodeValue;
  }
  let cursor = 0;
  const pointAt = (offset: number): [Node, number] => {
    while ((nodes[cursor + 1]?.start ?? Number.POSITIVE_INFINITY) <= offset) cursor++;
    const { node = row, start = 0 } = nodes[cursor] ?? {};
    return [node, offset - start];
  };
  return [...text.matchAll(finder(query))].map((match) => {
    const range = new Range();
    range.setStart(...pointAt(match.index));
    range.setEnd(...pointAt(match.index + match[0].length));
    return range;
  });
}

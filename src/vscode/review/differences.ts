import { diffLines } from "diff";

/** A run of whole lines that differs between two texts. */
export interface Difference {
  before: string;
  after: string;
  oldOffset: number;
  newOffset: number;
  /** From 0, in the new text. */
  line: number;
  removed: number;
  added: number;
}

export function differences(left: string, right: string): Difference[] {
  const found: Difference[] = [];
  let [oldOffset, newOffset, line] = [0, 0, 0];
  let open: Difference | undefined;
  for (const { value, count, added, removed } of diffLines(left, right)) {
    if (!added && !removed) open = undefined;
    else if (!open) found.push((open = { before: "", after: "", oldOffset, newOffset, line, removed: 0, added: 0 }));
    if (open) Object.assign(open, added ? { after: value, added: count } : { before: value, removed: count });
    if (!added) oldOffset += value.length;
    if (!removed) [newOffset, line] = [newOffset + value.length, line + count];
  }
  return found;
}

/** An editor gives all lines one line end. This gives back its own to each line of `original` that is still there. */
export function withLineEndsOf(original: string, edited: string): string {
  const usual = original.match(/\r?\n/)?.[0] ?? "\n";
  const [flatOriginal, flatEdited] = [endLines(original, "\n"), endLines(edited, "\n")];
  if (flatOriginal === flatEdited) return original;
  if (endLines(original, usual) === original) return endLines(edited, usual);
  const lines = original.split(/(?<=\n|\r(?!\n))/);
  let [text, copied, growth] = ["", 0, 0];
  for (const { line, added, removed, after } of differences(flatOriginal, flatEdited)) {
    const start = line - growth;
    text += lines.slice(copied, start).join("") + endLines(after, lines[start]?.match(/\r?\n$/)?.[0] ?? usual);
    copied = start + removed;
    growth += added - removed;
  }
  return text + lines.slice(copied).join("");
}

export function endLines(text: string, lineEnd: string): string {
  return text.replace(/\r\n?|\n/g, lineEnd);
}

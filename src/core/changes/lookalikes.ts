import { sharedEnds } from "./hunks";
import { indentOf } from "./indentation";

/** Characters that a model cannot tell apart, or swaps without noticing. */
const LOOKALIKES = ["'‘’", '"“”', "-‐‑–—−"];
export const BLANK = "[ \\t\\u00a0\\u2000-\\u200a\\u202f\\u3000]";
export const INVISIBLE = "[\\u00ad\\u200b\\u200e\\u200f\\u2060\\ufeff]";

/** The parts of a changed line that the model only quoted keep the file's own characters. */
export function keepLookalikes(found: string, old: string, added: string): string {
  const [inFile, from, to] = [found.trim(), old.trim(), added.trimStart()];
  if (inFile === from) return added;
  const { head, tail } = sharedEnds(from, to);
  const [start, end] = [
    new RegExp(`^${patternOf(from.slice(0, head))}`),
    new RegExp(`${patternOf(from.slice(from.length - tail))}$`),
  ];
  const kept = [start.exec(inFile)?.[0] ?? to.slice(0, head), end.exec(inFile)?.[0] ?? to.slice(to.length - tail)];
  return indentOf(added) + kept.join(to.slice(head, to.length - tail));
}

const FOLDED = new RegExp(`[${LOOKALIKES.map((group) => group.slice(1)).join("")}]|${INVISIBLE}`, "g");
const BLANKS = new RegExp(`${BLANK}{2,}|(?! )${BLANK}`, "g");

/** Lines that may be the same have the same key. */
export function keyOf(line: string): string {
  const fold = (character: string) => LOOKALIKES.find((group) => group.includes(character))?.[0] ?? "";
  return line.normalize().replace(FOLDED, fold).replace(BLANKS, " ").trim();
}

/** A pattern for a piece of a line and its lookalikes. A run of spaces may stand for tabs, but not for fewer spaces. */
export function patternOf(piece: string): string {
  const parts = piece.match(new RegExp(`${BLANK}+|.`, "gsu")) ?? [];
  const patterns = parts.map((part) => {
    const group = LOOKALIKES.find((characters) => characters.includes(part));
    if (group) return `[${group}]`;
    if (keyOf(part) !== "") return anyForm(part);
    if (new RegExp(INVISIBLE).test(part)) return "";
    return part.includes("\t") ? `${BLANK}+` : `(?: *\\t[ \\t]*|${BLANK}{${part.length}})`;
  });
  return patterns.filter(Boolean).join(`${INVISIBLE}*`);
}

/** An accented letter may be one character or two. */
function anyForm(character: string): string {
  const decomposed = character.normalize("NFD");
  return decomposed === character ? character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&") : `(?:${character}|${decomposed})`;
}

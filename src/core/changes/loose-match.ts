import { sharedEnds, splitHunks } from "./hunks";
import { indentOf, reindenter } from "./indentation";

export interface Place {
  start: number;
  end: number;
}

/** Characters that a model cannot tell apart, or swaps without noticing. */
const LOOKALIKES = ["'‘’", '"“”', "-‐‑–—−"];
const BLANK = "[ \\t\\u00a0\\u2000-\\u200a\\u202f\\u3000]";
const INVISIBLE = "[\\u00ad\\u200b\\u200e\\u200f\\u2060\\ufeff]";
const EDGE = `(?:${BLANK}|${INVISIBLE}|\\r)`;
const STICKY_EDGE = new RegExp(`${EDGE}*`, "y");
const ONLY_EDGE = new RegExp(`^${EDGE}*$`);

/**
 * The places that differ from `old` only in indentation, trailing spaces, tabs and lookalike characters.
 * Places made of whole lines win over places that start or end within a line.
 */
export function findLoosely(text: string, old: string): Place[] {
  const wanted = old.split("\n");
  const keys = wanted.map(keyOf);
  if (keys.every((key) => key === "")) return [];
  const lines = text.split("\n");
  const last = keys.length - 1;
  const cache = new Array<string | undefined>(lines.length);
  const keyAt = (index: number) => {
    cache[index] ??= keyOf(lines[index] ?? "");
    return cache[index];
  };
  // Most lines are ruled out by one plain word, which is much quicker than making their keys.
  const [anchor, word] = new RegExp(INVISIBLE).test(text) ? [0, ""] : longestWord(keys);
  const [whole, partial]: [Place[], Place[]] = [[], []];
  for (let first = 0, offset = 0; first + last < lines.length; offset += (lines[first++] ?? "").length + 1) {
    if (!lines[first + anchor]?.includes(word)) continue;
    const fits = (key: string, i: number) =>
      i === 0 || i === last
        ? keyAt(first + i).includes(key)
        : sameLine(wanted[i] ?? "", lines[first + i] ?? "", key, keyAt(first + i));
    if (!keys.every(fits)) continue;
    const lastOffset = lines.slice(first, first + last).reduce((sum, line) => sum + line.length + 1, offset);
    const heads = spansIn(lines[first] ?? "", wanted[0] ?? "", false, last > 0);
    for (const head of heads) {
      const tail = last === 0 ? head : spansIn(lines[first + last] ?? "", wanted[last] ?? "", true, false)[0];
      if (!tail) continue;
      (head.whole && tail.whole ? whole : partial).push({ start: offset + head.start, end: lastOffset + tail.end });
    }
  }
  return whole.length > 0 ? whole : partial;
}

/** The new text for a loosely matched place. Undefined when its indentation would be a guess. */
export function rewrite(text: string, place: Place, old: string, added: string): string | undefined {
  const found = text.slice(place.start, place.end).split("\n");
  const [olds, news] = [old.split("\n"), added.split("\n")];
  const startsLine = place.start === 0 || text[place.start - 1] === "\n";
  const indent = reindenter(text, { found, olds, news, startsLine });
  if (!indent) return undefined;

  const result: (string | undefined)[] = [];
  let at = 0;
  const keepUpTo = (end: number) => {
    for (; at < end; at++) result.push(found[at]);
  };
  for (const hunk of splitHunks(`${old}\n`, `${added}\n`)) {
    keepUpTo(hunk.beforeStart);
    for (let i = 0; i < hunk.added.length; i++) {
      const line = indent(hunk.afterStart + i);
      const paired = hunk.added.length === hunk.removed.length;
      result.push(line && paired ? keepLookalikes(found[at + i] ?? "", olds[at + i] ?? "", line) : line);
    }
    at += hunk.removed.length;
  }
  keepUpTo(found.length);
  return result.includes(undefined) ? undefined : result.join("\n");
}

/** The parts of a changed line that the model only quoted keep the file's own characters. */
function keepLookalikes(found: string, old: string, added: string): string {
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

const FOLDED = new RegExp(`[${LOOKALIKES.map((group) => group.slice(1)).join("")}]|${INVISIBLE}|${BLANK}+`, "g");

export function keyOf(line: string): string {
  const fold = (part: string) =>
    LOOKALIKES.find((group) => group.includes(part))?.[0] ?? (/^[^\S\ufeff]/.test(part) ? " " : "");
  return line.normalize().replace(FOLDED, fold).trim();
}

function sameLine(wanted: string, line: string, wantedKey: string, lineKey: string): boolean {
  return wantedKey === lineKey && (wanted.trim() === line.trim() || spansIn(line, wanted, true, true).length > 0);
}

function longestWord(keys: string[]): [line: number, word: string] {
  let best: [number, string] = [0, ""];
  for (const [index, key] of keys.entries()) {
    for (const word of key.match(/\w+|[\u4e00-\u9fff]+/g) ?? []) if (word.length > best[1].length) best = [index, word];
  }
  return best;
}

/** A pattern for a piece of a line and its lookalikes. A run of spaces may stand for tabs, but not for fewer spaces. */
function patternOf(piece: string): string {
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

/** Longer lines would make a pattern that the engine refuses. */
const MAX_PATTERN_LINE = 2000;

/** Where one line of the old text lies in a line of the file. Whitespace at either end of it means a line's end. */
function spansIn(line: string, wanted: string, fromStart: boolean, toEnd: boolean): (Place & { whole: boolean })[] {
  const core = wanted.trim();
  if (keyOf(core) === "") {
    if (toEnd && wanted === "" && !fromStart) return [{ start: line.length, end: line.length, whole: true }];
    if (toEnd) return ONLY_EDGE.test(line) ? [{ start: 0, end: line.length, whole: true }] : [];
    return [{ start: 0, end: wanted === "" ? 0 : indentOf(line).length, whole: true }];
  }
  if (core.length > MAX_PATTERN_LINE) {
    const end = toEnd ? line.length : line.trimEnd().length;
    return line.trim() === core ? [{ start: 0, end, whole: true }] : [];
  }
  const edgeEnd = (from: number) => {
    STICKY_EDGE.lastIndex = from;
    return from + (STICKY_EDGE.exec(line)?.[0].length ?? 0);
  };
  const [indented, padded] = [wanted !== wanted.trimStart(), wanted !== wanted.trimEnd()];
  return [...line.matchAll(new RegExp(patternOf(core), "g"))].flatMap(({ index, 0: found }) => {
    const end = index + found.length;
    const [opens, closes] = [edgeEnd(0) >= index, edgeEnd(end) === line.length];
    const cutsWord = (at: number) => at > 0 && /^\w(\w|\.\w)/.test(line.slice(at - 1, at + 2));
    if ((!opens && (fromStart || indented || cutsWord(index))) || (!closes && (toEnd || padded || cutsWord(end))))
      return [];
    return [{ start: opens ? 0 : index, end: toEnd || padded ? line.length : end, whole: opens && closes }];
  });
}

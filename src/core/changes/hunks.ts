import { diffArrays } from "diff";
import { inSlices, Pacer } from "../pacer";

/** One run of changed lines. Lines keep their line ends, and line numbers start at 0. */
export interface Hunk {
  beforeStart: number;
  afterStart: number;
  /** Where `removed` starts in the old text, in characters. */
  offset: number;
  removed: string[];
  added: string[];
}

/** Replaces the characters from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** The changes between two texts, in order, with at least one shared line between any two. */
export function splitHunks(before: string, after: string): Hunk[] {
  const work = comparing(before, after);
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** `splitHunks` for texts of any length, without blocking. */
export async function splitHunksPaced(before: string, after: string, pacer = new Pacer()): Promise<Hunk[]> {
  const work = comparing(before, after);
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    if (pacer.isDue) await pacer.rest();
  }
}

/** Work that yields wherever it may be paused. */
type Steps<Result> = Generator<void, Result, void>;

const LINES_A_STEP = 2048;

function* eachInSteps<T>(items: readonly T[], visit: (item: T, index: number) => void): Steps<void> {
  for (let index = 0; index < items.length; index++) {
    visit(items[index] as T, index);
    if (index % LINES_A_STEP === LINES_A_STEP - 1) yield;
  }
}

function* linesInSteps(text: string): Steps<string[]> {
  const lines: string[] = [];
  for (let at = 0; at < text.length; ) {
    const end = lineEnd(text, at);
    if (lines.push(text.slice(at, end)) % LINES_A_STEP === 0) yield;
    at = end;
  }
  return lines;
}

function* comparing(before: string, after: string): Steps<Hunk[]> {
  const hunks: Hunk[] = [];
  let [line, counted, growth] = [0, 0, 0];
  for (const { offset, from, to } of differingStretches(before, after, 0)) {
    line += countBreaks(before, counted, offset);
    counted = offset;
    const [a, b] = [yield* linesInSteps(from), yield* linesInSteps(to)];
    let [i, j, at] = [0, 0, offset];
    const pairs = yield* sharedLines(a, b);
    pairs.push([a.length, b.length]);
    yield* eachInSteps(pairs, ([nextI, nextJ]) => {
      if (nextI > i || nextJ > j) {
        const [removed, added] = [a.slice(i, nextI), b.slice(j, nextJ)];
        hunks.push({ beforeStart: line + i, afterStart: line + growth + j, offset: at, removed, added });
      }
      for (; i <= nextI; i++) at += a[i]?.length ?? 0;
      j = nextJ + 1;
    });
    growth += b.length - a.length;
    yield;
  }
  return hunks;
}

/** Up to this length, comparing line by line is quick. */
const LONG_STRETCH = 20_000;
const LANDMARK_LENGTH = 500;

/** Whole lines, outside which two texts are the same. `offset` is where `before` starts in its file. */
function differingStretches(
  before: string,
  after: string,
  offset: number,
): { offset: number; from: string; to: string }[] {
  if (before === after) return [];
  const shared = sharedEnds(before, after);
  const head = lineStart(before, shared.head);
  const tailBreak = before.indexOf("\n", before.length - shared.tail);
  const tail = tailBreak < 0 ? 0 : before.length - tailBreak - 1;
  const [from, to] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const whole = [{ offset: offset + head, from, to }];
  if (from.length < LONG_STRETCH) return whole;

  // A few lines from the middle, found just once near the same place on the other side, cut the work in two.
  const start = lineEnd(from, from.length >> 1);
  const end = lineEnd(from, start + LANDMARK_LENGTH);
  const landmark = from.slice(start - 1, end);
  const reach = Math.abs(to.length - from.length) + LONG_STRETCH / 2;
  const nearStart = Math.max(0, start - reach);
  const near = to.slice(nearStart, end + reach);
  const found = near.indexOf(landmark);
  if (end === from.length || found < 0 || near.includes(landmark, found + 1)) return whole;
  const twin = nearStart + found + 1;
  return [
    ...differingStretches(from.slice(0, start), to.slice(0, twin), offset + head),
    ...differingStretches(from.slice(end), to.slice(twin + end - start), offset + head + end),
  ];
}

/** The hunks that splices make, found by comparing only the lines that they touch. */
export function* hunksOfSplices(before: string, splices: readonly Splice[]): Generator<Hunk> {
  let [line, counted, growth] = [0, 0, 0];
  for (let next = 0; next < splices.length; ) {
    const first = splices[next]?.start ?? 0;
    const start = lineStart(before, first);
    let [after, at, end] = ["", start, first + 1];
    for (let splice = splices[next]; splice && splice.start < end; splice = splices[++next]) {
      after += before.slice(at, splice.start) + splice.text;
      at = splice.end;
      if (at >= end - 1) end = lineEnd(before, at);
    }
    line += countBreaks(before, counted, start);
    counted = start;
    const shift = growth;
    for (const hunk of splitHunks(before.slice(start, end), after + before.slice(at, end))) {
      hunk.beforeStart += line;
      hunk.afterStart += line + shift;
      hunk.offset += start;
      growth += hunk.added.length - hunk.removed.length;
      yield hunk;
    }
  }
}

/** The text that results from taking only these of its hunks, in order. Their `added` may be reworded. */
export function applyHunks(before: string, hunks: readonly Hunk[]): string {
  return applySplices(before, hunks.map(spliceOf));
}

export function spliceOf({ offset, removed, added }: Hunk): Splice {
  return { start: offset, end: offset + removed.join("").length, text: added.join("") };
}

export function applySplices(text: string, splices: readonly Splice[]): string {
  let [result, at] = ["", 0];
  for (const splice of splices) {
    result += text.slice(at, splice.start) + splice.text;
    at = splice.end;
  }
  return result + text.slice(at);
}

/** `applySplices` for any number of splices, without blocking. */
export async function applySplicesPaced(text: string, splices: readonly Splice[]): Promise<string> {
  const parts: string[] = [];
  let [result, at] = ["", 0];
  await inSlices(splices, (splice) => {
    parts.push(text.slice(at, splice.start), splice.text);
    at = splice.end;
    // Left to the end, joining them all would take one long step.
    if (parts.length >= 10_000) result += parts.splice(0).join("");
  });
  return parts.reduce((sum, part) => sum + part, result) + text.slice(at);
}

export function countChanges(hunks: readonly Hunk[]): { added: number; removed: number } {
  const count = (side: "added" | "removed") => hunks.reduce((sum, hunk) => sum + hunk[side].length, 0);
  return { added: count("added"), removed: count("removed") };
}

/** Lines with their line ends. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let at = 0; at < text.length; ) {
    const end = lineEnd(text, at);
    lines.push(text.slice(at, end));
    at = end;
  }
  return lines;
}

/** Where the line that holds `offset` starts. */
export function lineStart(text: string, offset: number): number {
  return offset <= 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** Where the line that holds `offset` ends, after its line break. */
export function lineEnd(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1 || text.length;
}

export function countBreaks(text: string, start = 0, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n", start); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Whether `offset` lies between the two halves of one character. */
export function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}

/** How much two texts share at their start and, of the rest, at their end. Neither cut splits a character. */
export function sharedEnds(a: string, b: string): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  const fromEnd = (text: string, from: number, to: number) => text.slice(text.length - to, text.length - from);
  let head = longestRun(most, (from, to) => a.slice(from, to) === b.slice(from, to));
  if (splitsPair(a, head)) head--;
  let tail = longestRun(most - head, (from, to) => fromEnd(a, from, to) === fromEnd(b, from, to));
  if (splitsPair(a, a.length - tail)) tail--;
  return { head, tail };
}

/** Comparing blocks is many times quicker than comparing characters. */
function longestRun(most: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let step = 16_384; step >= 1; step >>= 2) {
    while (length + step <= most && same(length, length + step)) length += step;
  }
  return length;
}

type Pair = [before: number, after: number];

/** The exact algorithm takes time in the square of this. */
const MAX_EDITS = 300;

/** Lines that occur once on each side cut the problem into pieces small enough for the exact algorithm. */
function* sharedLines(a: string[], b: string[]): Steps<Pair[]> {
  if (a.length === 1 && b.length === 1 && a[0] !== b[0]) return [];
  const pairs: Pair[] = [];
  let [i, j] = [0, 0];
  const cuts = a.length + b.length > MAX_EDITS ? yield* anchors(a, b) : [];
  cuts.push([a.length, b.length]);
  for (const cut of cuts) {
    const [endI, endJ] = cut;
    if (endI > i && endJ > j) {
      for (const [x, y] of yield* sharedInPiece(a.slice(i, endI), b.slice(j, endJ))) pairs.push([i + x, j + y]);
      yield;
    }
    if (endI < a.length) pairs.push(cut);
    [i, j] = [endI + 1, endJ + 1];
  }
  return pairs;
}

function* sharedInPiece(a: string[], b: string[]): Steps<Pair[]> {
  const inB = new Set<string>();
  let sharesAny = false;
  yield* eachInSteps(b, (line) => inB.add(line));
  yield* eachInSteps(a, (line) => {
    sharesAny ||= inB.has(line);
  });
  if (!sharesAny) return [];
  const pairs: Pair[] = [];
  let [i, j] = [0, 0];
  // Repetitive text with many changes is compared a window at a time.
  while (i < a.length && j < b.length) {
    const isLast = a.length - i + (b.length - j) <= MAX_EDITS;
    const size = isLast ? MAX_EDITS : MAX_EDITS / 2;
    const [stopI, stopJ] = isLast ? [a.length, b.length] : [i + size / 2, j + size / 2];
    const parts = diffArrays(a.slice(i, i + size), b.slice(j, j + size));
    const found = pairs.length;
    for (const part of parts) {
      if (pairs.length > found && (i >= stopI || j >= stopJ)) break;
      if (part.added) j += part.count;
      else if (part.removed) i += part.count;
      else for (let n = 0; n < part.count; n++) pairs.push([i++, j++]);
    }
    yield;
  }
  return pairs;
}

/** The longest run, in order on both sides, of lines that occur once on each. */
function* anchors(a: string[], b: string[]): Steps<Pair[]> {
  type Link = { pair: Pair; previous: Link | undefined };
  const [inA, inB] = [yield* placesIn(a), yield* placesIn(b)];
  const runEnds: Link[] = [];
  yield* eachInSteps(a, (line, i) => {
    const j = inB.get(line) ?? -1;
    if (j < 0 || inA.get(line) !== i) return;
    let [low, high] = [0, runEnds.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((runEnds[middle] as Link).pair[1] < j) low = middle + 1;
      else high = middle;
    }
    runEnds[low] = { pair: [i, j], previous: runEnds[low - 1] };
  });
  const run: Pair[] = [];
  for (let link = runEnds.at(-1); link; link = link.previous) run.push(link.pair);
  return run.reverse();
}

/** Where each line is, or -1 for one that occurs more than once. */
function* placesIn(lines: string[]): Steps<Map<string, number>> {
  const places = new Map<string, number>();
  yield* eachInSteps(lines, (line, index) => places.set(line, places.has(line) ? -1 : index));
  return places;
}

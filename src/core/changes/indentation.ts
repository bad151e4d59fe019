/** An edit's lines, and the lines of the file that its old text was matched with, one for one. */
interface Lines {
  found: string[];
  olds: string[];
  news: string[];
  /** False when the match starts within a line. */
  startsLine: boolean;
}

type Level = [sent: string, inFile: string];

/**
 * Learns how the model's indentation relates to the file's, and gives a function that returns a line of the new text
 * as the file would indent it. Either is undefined when no one rule explains the difference.
 */
export function reindenter(text: string, lines: Lines): ((index: number) => string | undefined) | undefined {
  const { found, olds, news, startsLine } = lines;
  const levelsFrom = (first: number) =>
    olds.flatMap((old, i): Level[] => (i >= first && old.trim() ? [[indentOf(old), indentOf(found[i] ?? "")]] : []));
  // A quotation that starts at the first word says nothing of that line's indentation.
  const firstIsBare = indentOf(olds[0] ?? "") === "";
  const columns = (indent: string) => indent.replaceAll("\t", "    ");
  const rest = levelsFrom(1);
  const onlyFirstSlipped =
    firstIsBare &&
    rest.length > 0 &&
    indentOf(found[0] ?? "") !== "" &&
    rest.every(([a, b]) => columns(a) === columns(b));
  const whole = startsLine && !onlyFirstSlipped ? converter(text, levelsFrom(0), news) : undefined;
  const convert = whole ?? (firstIsBare ? converter(text, rest, news.slice(1)) : undefined);
  if (!convert) return undefined;
  return (index) => {
    const line = news[index] ?? "";
    if (index === 0 && !whole) return indentOf(line) ? line : indentOf(found[0] ?? "") + line;
    const continuesLine = index === news.length - 1 && line !== "";
    if (!line.trim() && !continuesLine) return line && (convert(line) ?? "");
    const indent = convert(indentOf(line));
    return indent === undefined ? undefined : indent + line.slice(indentOf(line).length);
  };
}

export function indentOf(line: string): string {
  return /^[ \t\u00a0\u3000]*/.exec(line)?.[0] ?? "";
}

/** One rule: the file's column is `scale` times the model's plus `shift`, where a tab is `tab` columns. */
function converter(
  text: string,
  levels: Level[],
  news: string[],
): ((indent: string) => string | undefined) | undefined {
  const known = new Map(levels);
  const [sent, inFile] = levels[0] ?? ["", ""];
  const sample = text.slice(0, 100_000).split("\n");
  const indents = [...known.values()].filter(Boolean);
  const fileTabs = usesTabs(indents.length > 0 ? indents : sample);
  const sentTabs = usesTabs([...known.keys(), ...news]);
  // With no slip in sight, new lines are converted only when their style is foreign to the file.
  const uses = (tabs: boolean) => sample.some((line) => line.startsWith(tabs ? "\t" : "  "));
  if (levels.every(([a, b]) => a === b) && (indents.length > 0 || uses(sentTabs) || !uses(!sentTabs))) {
    return (indent) => indent;
  }

  const [fileStep, sentStep] = [commonStep(sample), commonStep(news)];
  const rule = (tab: number, scale = 1) => {
    const width = (indent: string) => indent.length + (indent.split("\t").length - 1) * (tab - 1);
    const shift = width(inFile) - scale * width(sent);
    return { tab, shift, column: (indent: string) => scale * width(indent) + shift, width };
  };
  const fitting = (rules: ReturnType<typeof rule>[]) =>
    rules.filter(({ column, width }) => levels.every(([a, b]) => column(a) === width(b)));
  const unshifted = (rules: ReturnType<typeof rule>[]) => rules.filter(({ shift }) => shift === 0 && sent !== "");

  const step = fileTabs ? sentStep : fileStep;
  const byTab = [4, 2, 8, 3].map((tab) => rule(tab));
  const rescaled = fileStep && sentStep && [0.5, 2].includes(fileStep / sentStep) ? [rule(4, fileStep / sentStep)] : [];
  const [chosen] = fitting(
    fileTabs || sentTabs
      ? [...(step && step <= 4 ? [rule(step)] : []), ...unshifted(byTab), ...byTab]
      : [...(isNested(news) ? rescaled : unshifted(rescaled)), rule(4), rule(4, 2), rule(4, 0.5)],
  );
  if (!chosen) return undefined;
  // With no block opened, a step to the left may be one wide level or two narrow ones.
  const onGrid = news.every((line) => indentOf(line).length % (sentStep ?? 1) === 0);
  const others = fileTabs || sentTabs ? (chosen.shift ? unshifted(byTab) : []) : onGrid ? [rule(4), ...rescaled] : [];
  const rivals = isNested(news) || sentTabs ? [] : fitting(others);
  const levelOf = ({ column, tab }: typeof chosen, indent: string) => column(indent) / (fileTabs ? tab : 1);
  const isInDoubt = (indent: string) =>
    indent.length < sent.length &&
    rivals.some((rival) => levelOf(rival, indent) >= 0 && levelOf(rival, indent) !== levelOf(chosen, indent));
  return (indent) => {
    const column = chosen.column(indent);
    if (column < 0 || isInDoubt(indent)) return undefined;
    const tabs = fileTabs ? Math.floor(column / chosen.tab) : 0;
    return known.get(indent) ?? "\t".repeat(tabs) + " ".repeat(Math.ceil(column - tabs * chosen.tab));
  };
}

const OPENER = /^ *(?:[^\s-].*(?:[:{[(>]|\b(?:then|do))|(?:if|else|for|while|def|class|function|begin)\b.*[^,&|])$/;

/** Whether some line opens a block, so that the step after it is one level and not an alignment. */
function isNested(lines: string[]): boolean {
  const step = commonStep(lines);
  const opens = (line: string, i: number) => indentOf(lines[i + 1] ?? "").length - indentOf(line).length === step;
  return lines.some((line, i) => OPENER.test(line) && opens(line, i));
}

function usesTabs(lines: string[]): boolean {
  const starting = (prefix: string) => lines.filter((line) => line.startsWith(prefix)).length;
  return starting("\t") > starting("  ");
}

/** The commonest change of depth between lines indented with spaces. */
function commonStep(lines: string[]): number | undefined {
  const counts = new Map<number, number>();
  const depths = lines.filter((line) => /^ *[^\s*]/.test(line)).map((line) => indentOf(line).length);
  for (const [i, depth] of depths.entries()) {
    const step = Math.abs(depth - (depths[i - 1] ?? depth));
    if (step > 1) counts.set(step, (counts.get(step) ?? 0) + 1);
  }
  return [...counts].sort(([a, timesA], [b, timesB]) => timesB - timesA || a - b)[0]?.[0];
}

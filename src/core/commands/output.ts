import { relative, sep } from "node:path";
import type { Host } from "../host";
import { isInside } from "../workspace";
import type { Purpose } from "./content";
import { Excerpt } from "./excerpt";
import { fold } from "./fold";
import { MAX_JSON_CHARS, reduceJson } from "./json";
import type { OutputFile } from "./shell";
import { applyRedraws, clip, countLines } from "./text";

/** Up to this many characters, a log is shown as it is. */
const SHORT_LOG = 4000;
const PAGE = 48_000;
/** A longer line is broken, so that output without line ends cannot fill the memory. */
const MAX_LINE = MAX_JSON_CHARS;

/** Collects a command's output in bounded memory, and words it for the model. */
export class Output {
  private unfinishedLine = "";
  private size = 0;
  /** The first lines: all of a short output, a page, or enough for a JSON document. */
  private start = "";
  /** Both begin only once the output is too long to show. */
  private long: { excerpt: Excerpt; file: OutputFile } | undefined;

  constructor(
    private readonly host: Host,
    private readonly purpose: Purpose,
  ) {}

  add(text: string): void {
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) {
      this.addLines(this.unfinishedLine + text.slice(0, end));
      this.unfinishedLine = "";
    }
    this.unfinishedLine += text.slice(end);
    if (this.unfinishedLine.length > MAX_LINE) this.endLine();
  }

  /** Call once, when all has been added. */
  async describe(): Promise<string> {
    this.endLine();
    if (!this.long) return this.start.trimEnd();
    const { excerpt, file } = this.long;
    const whole = await whereIsTheWhole(this.host, file);
    if (this.purpose === "log") {
      const json = this.start.length === this.size ? reduceJson(this.start) : undefined;
      return json ? `${json}\n[${whole}]` : folded(excerpt, whole);
    }
    const pageEnd = this.start.lastIndexOf("\n", PAGE) + 1;
    const shown = countLines(this.start.slice(0, pageEnd));
    const page =
      shown === 0
        ? `${clip(this.start, PAGE)}\n[Part of line 1 of ${excerpt.lineCount}. ${whole}]`
        : `${this.start.slice(0, pageEnd)}[Lines 1-${shown} of ${excerpt.lineCount}; read on at offset ${shown + 1}. ${whole}]`;
    return this.purpose === "mixed" ? `${page}\n${fold(excerpt, shown).text}` : page;
  }

  private endLine(): void {
    if (this.unfinishedLine) this.addLines(`${this.unfinishedLine}\n`);
    this.unfinishedLine = "";
  }

  private addLines(drawn: string): void {
    const lines = applyRedraws(drawn);
    this.size += lines.length;
    if (this.start.length < MAX_JSON_CHARS) this.start += lines;
    if (this.size <= (this.purpose === "log" ? SHORT_LOG : PAGE)) return;
    const news = this.long ? lines : this.start;
    this.long ??= { excerpt: new Excerpt(), file: this.host.shell.createOutputFile() };
    this.long.excerpt.add(news);
    this.long.file.append(news);
  }
}

function folded(excerpt: Excerpt, whole: string): string {
  const { text, failuresLeftOut } = fold(excerpt);
  const warning = failuresLeftOut > 0 ? ` ${failuresLeftOut} more lines look like failures.` : "";
  return `${text}\n[${excerpt.lineCount} lines, folded.${warning} ${whole}]`;
}

async function whereIsTheWhole({ workspace }: Host, file: OutputFile): Promise<string> {
  const saved = await file.flush();
  if (saved === "none") return "The full output could not be saved; rerun with a filter.";
  const { userHome } = workspace;
  const path = isInside(userHome, file.path) ? `~/${relative(userHome, file.path).replaceAll(sep, "/")}` : file.path;
  return saved === "all" ? `Full output: ${path}` : `Too large to save whole; its start: ${path}`;
}

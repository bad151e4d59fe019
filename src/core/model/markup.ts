import type { ToolCall } from "./model";

const BAR = "[｜|‖]{1,2}";
const MARK = `${BAR} ?DSML ?${BAR} ?`;
const DSML = new RegExp(`</?${MARK}`);
const THINK = /<\/?think>/;
/** The end of a piece that the next piece could turn into a tag. */
const UNFINISHED = /<\/?(?:[｜|‖]{1,2} ?(?:D|DS|DSM|DSML ?)?|t|th|thi|thin|think)?$/;
const ANY_TAG = new RegExp(`${DSML.source}|${THINK.source}`);

/**
 * Passes streamed text on, without the markup that a server's parser should have taken out. From the first
 * DSML tag on, everything is set aside as `leak`. Tags quoted as Markdown code are ordinary text.
 */
export class MarkupFilter {
  leak = "";
  #pending = "";
  #fenced = false;
  #inCode = false;
  #ticks = 0;

  constructor(
    private readonly onText: (text: string) => void,
    /** Says whether it took the tag as a boundary of reasoning. */
    private readonly onThinkTag: (tag: string, quoted: boolean) => boolean = () => false,
  ) {}

  push(piece: string): void {
    if (this.leak) {
      this.leak += piece;
      return;
    }
    let rest = this.#pending + piece;
    this.#pending = "";
    for (let tag = ANY_TAG.exec(rest); tag; tag = ANY_TAG.exec(rest)) {
      this.#pass(rest.slice(0, tag.index));
      this.#endTicks();
      const quoted = this.#fenced || this.#inCode;
      if (!quoted && DSML.test(tag[0])) {
        this.leak = rest.slice(tag.index);
        return;
      }
      if (THINK.test(tag[0]) && this.onThinkTag(tag[0], quoted)) this.#fenced = this.#inCode = false;
      else this.#pass(tag[0]);
      rest = rest.slice(tag.index + tag[0].length);
    }
    this.#pending = UNFINISHED.exec(rest)?.[0] ?? "";
    this.#pass(rest.slice(0, rest.length - this.#pending.length));
  }

  /** Passes on what was held back in vain, and any prose after the leaked block. */
  end(): void {
    const afterLeak = this.leak.split(new RegExp(`${DSML.source}[^>]*>?`)).at(-1) ?? "";
    const closed = new RegExp(`</${MARK}(\\w*calls|invoke)>$`).test(
      this.leak.slice(0, this.leak.length - afterLeak.length),
    );
    this.#pass(this.#pending + (closed && afterLeak.trim() ? afterLeak : ""));
  }

  #pass(text: string): void {
    if (!text) return;
    for (const [run] of text.matchAll(/`+|\n|[^`\n]+/g)) {
      if (run.startsWith("`")) this.#ticks += run.length;
      else this.#endTicks();
      if (run === "\n") this.#inCode = false;
    }
    this.onText(text);
  }

  #endTicks(): void {
    if (this.#ticks >= 3) this.#fenced = !this.#fenced;
    else if (this.#ticks > 0) this.#inCode = !this.#inCode;
    this.#ticks = 0;
  }
}

/** The calls that leaked markup spells out, or undefined unless every one of them is whole and certain. */
export function leakedCalls(leak: string): Omit<ToolCall, "id">[] | undefined {
  const invoke = new RegExp(`<${MARK}invoke name="([^"]+)">(.*?)</${MARK}invoke>`, "gs");
  const parameter = new RegExp(`<${MARK}parameter name="([^"]+)" string="(true|false)">(.*?)</${MARK}parameter>`, "gs");
  if (new RegExp(`<${MARK}invoke`).test(leak.replace(invoke, ""))) return undefined;
  try {
    return [...leak.matchAll(invoke)].map(([, name = "", body = ""]) => {
      if (body.replace(parameter, "").trim()) throw new SyntaxError("Text outside any parameter");
      const entries = [...body.matchAll(parameter)].map(([, key, isString, value = ""]) => {
        if (DSML.test(value)) throw new SyntaxError("A parameter was left open");
        return [key, isString === "true" ? value : JSON.parse(value)];
      });
      return { name, arguments: JSON.stringify(Object.fromEntries(entries)) };
    });
  } catch {
    return undefined;
  }
}

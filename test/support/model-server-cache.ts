import { hash } from "node:crypto";
import { isJson, type Prompt, type Turn } from "./model-server-rules";
import type { TokenCounts } from "./model-server-streams";

interface Prefix {
  tokens: number;
  /** Only a prefix stored as a whole unit can be hit. */
  stored: boolean;
  next: Map<string, Prefix>;
}

const BLOCK = 128;
const IMAGE_TOKENS = 1024;

/** DeepSeek's context cache: units end at each input, at each output, and where two requests part. */
export class PrefixCache {
  readonly #root: Prefix = { tokens: 0, stored: false, next: new Map() };

  constructor(private readonly count = roughCount) {}

  read(prompt: Prompt) {
    const withReasoning = prompt.thinking && prompt.tools.length > 0 && prompt.body.tool_choice !== "none";
    const pieces = [
      `${prompt.model} ${prompt.thinking && prompt.effort}`,
      prompt.system,
      prompt.tools.map((tool) => JSON.stringify(tool)).join("\n"),
      prompt.json ? "json_object" : "",
    ].map((text): Turn => ({ role: "system", text }));

    let hit = 0;
    let shared = this.#root;
    let end = this.#root;
    for (const turn of [...pieces, ...prompt.turns]) {
      const [next, known] = this.#extend(end, turn, withReasoning);
      end = next;
      if (known) shared = end;
      if (end.stored) hit = end.tokens;
    }
    const bill = (reply: Turn): TokenCounts => {
      const calls = reply.calls?.map((call) => ({ ...call, arguments: replayed(call.arguments, prompt) }));
      const [output] = this.#extend(end, { ...reply, calls }, withReasoning);
      for (const unit of [shared, end, output]) unit.stored = true;
      const cached = hit - (hit % BLOCK);
      const reasoning = this.count(reply.reasoning ?? "");
      return {
        prompt: end.tokens,
        cached,
        uncached: end.tokens - cached,
        output: reasoning + this.count(render(reply)),
        reasoning,
      };
    };
    return { tokens: end.tokens, bill };
  }

  #extend(prefix: Prefix, turn: Turn, withReasoning: boolean): [Prefix, known: boolean] {
    const text = (withReasoning ? (turn.reasoning ?? "") : "") + render(turn);
    const key = hash("md5", `${turn.role}\0${text}\0${turn.images ?? ""}`);
    const known = prefix.next.get(key);
    if (known) return [known, true];
    const tokens = prefix.tokens + 2 + this.count(text) + IMAGE_TOKENS * (turn.images?.length ?? 0);
    const added = { tokens, stored: false, next: new Map() };
    prefix.next.set(key, added);
    return [added, false];
  }
}

const render = (turn: Turn) =>
  turn.text + (turn.calls?.map((call) => `<${call.name}>${call.arguments}`).join("") ?? "");

/** Messages carries arguments as a value, so their spacing cannot matter there. */
const replayed = (text: string, { protocol }: Prompt) =>
  protocol === "anthropic" && isJson(text) ? JSON.stringify(JSON.parse(text)) : text;

function roughCount(text: string) {
  const ascii = text.replace(/[^\0-\x7f]+/g, "").length;
  return Math.ceil(ascii / 3.6 + (text.length - ascii) * 0.6);
}

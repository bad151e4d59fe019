import type { Agent } from "../agent/agent";
import { estimateTokens } from "../context/tokens";
import type { Message } from "../model/model";
import { History } from "../session/history";
import type { PlannedCall } from "./budget";
import { CacheWatch } from "./cache-watch";

/** No token is shorter than a byte, and the estimate counts at least 0.2 for each. */
const WORST_RATIO = 5;
const USUAL_RATIO = 1.15;
const FRAMING_TOKENS = 64;

/** Runs that are no language, such as hashes and garbled text, and then the pieces that a tokenizer cuts the rest into. */
const PIECE =
  /([a-z]{14,}|[!-/:-@[-`{-~]{9,}|[\u3400-\uabff]{30,})|[A-Z]?[a-z]{1,6}|\d{1,2}|\s{2,8}|\n| (?=\d)|[!-/:-@[-`{-~]{1,2}|\S/g;
const TOKENS_PER_RANDOM_BYTE = 0.65;

/** The most that a call's input can come to. It reads no text, so it is quick, and far too high. */
export function worstInput(agent: Agent, call: PlannedCall): number {
  if (call.standalone) return call.inputTokens;
  return call.inputTokens + FRAMING_TOKENS + (WORST_RATIO - 1) * unmeasured(agent, call);
}

/** A closer bound, for when a cap is near. It reads the text that the server has not counted yet. */
export function cautiousInput(agent: Agent, call: PlannedCall): number {
  if (call.standalone) return call.inputTokens;
  const history = agent.session.fold(History);
  const { entries, prefix } = history;
  let left = unmeasured(agent, call);
  let margin = FRAMING_TOKENS;
  for (let index = entries.length - 1; index >= 0 && left > 0; index--) {
    const { message, tokens } = entries[index] as (typeof entries)[number];
    margin += marginFor(textOf(message));
    left -= history.scaled(tokens);
  }
  if (left > 0) margin += marginFor(prefix.system + JSON.stringify(prefix.tools));
  return call.inputTokens + Math.ceil(margin);
}

function unmeasured(agent: Agent, { model, inputTokens }: PlannedCall): number {
  const { previous } = agent.session.fold(CacheWatch);
  // Another model counts differently, and another effort may bring earlier reasoning back into the prompt.
  const comparable = previous?.model === model.id && previous.effort === agent.choices.effort;
  return comparable ? agent.session.fold(History).unmeasuredTokens : inputTokens;
}

/** How far the estimate of a text may fall short. Digits, hashes and base64 are much denser than code. */
function marginFor(text: string): number {
  let pieces = 0;
  for (const [, run] of text.matchAll(PIECE)) pieces += run ? Buffer.byteLength(run) * TOKENS_PER_RANDOM_BYTE : 1;
  const estimate = estimateTokens(text);
  return Math.max(pieces, estimate) * USUAL_RATIO - estimate;
}

function textOf(message: Message): string {
  if (message.role !== "assistant") return message.text;
  return message.reasoning + message.text + message.calls.map((call) => call.arguments).join("");
}

import type { Model, Usage } from "../model/model";
import type { Cost, Unit } from "../model/money";
import type { Currency, Price } from "../model/prices";
import type { CallRecord } from "../session/calls";
import type { Agent } from "./agent";

export interface Spending {
  /** What the provider has said of the account. It counts while `reins.currency` is `auto`. */
  accountCurrency: Currency;
  readonly currency: Currency;
  /** Undefined when the price is unknown. */
  price(model: Model, time?: number): Price | undefined;
  /**
   * Asked before each attempt. It may wait for the off-peak price, and throws `LimitReached` when a cap
   * leaves too little.
   */
  admit(agent: Agent, call: PlannedCall, signal: AbortSignal): Promise<Admission>;
  /** The caps that apply to a task of this agent, the tightest first. */
  caps(agent: Agent, unit: Unit): Cap[];
  raise(agent: Agent, limit: BudgetLimit): void;
}

export interface PlannedCall {
  model: Model;
  inputTokens: number;
  maxTokens: number;
  /** The input is not the conversation, and `inputTokens` is the most that it can be. */
  standalone?: true;
}

export interface Admission {
  maxTokens: number;
  /** Called once after the attempt, however it ended: prices it and appends its `call` event. */
  settle(record: CallRecord): void;
}

export interface Cap {
  scope: "task" | "day";
  unit: Unit;
  /** As set, before any raise. */
  base: number;
  size: number;
  spent: number;
  /** Set aside for calls under way. */
  reserved: number;
}

export interface BudgetLimit {
  kind: "budget";
  scope: Cap["scope"];
  /** What Raise and Continue adds. */
  raiseBy: Cost;
}

/** Today's spending, shared by every window and process. */
export interface DayBook {
  /** Catches up with the others. A call whose process has gone counts as spent, since it may have been. */
  read(): { spent: Cost; reserved: Cost; raised: Cost };
  /** Returns the function that settles the reservation, or undefined if another got in since the last `read`. */
  reserve(cost: Cost): ((spent: Cost) => void) | undefined;
  raise(by: Cost): void;
}

/** Runs a tool's own request to a model, such as a web search, within the caps, and enters it in the ledger. */
export async function billWebCall<T extends { usage: Usage | undefined }>(
  agent: Agent,
  call: Omit<PlannedCall, "standalone">,
  signal: AbortSignal,
  request: (maxTokens: number) => Promise<T>,
): Promise<T> {
  const { host } = agent;
  const { maxTokens, settle } = await host.spending.admit(agent, { ...call, standalone: true }, signal);
  const startedAt = host.now();
  let result: T | undefined;
  try {
    result = await request(maxTokens);
    return result;
  } finally {
    const guess = { cached: 0, uncached: result ? call.inputTokens : 0, output: 0, reasoning: 0 };
    settle({
      ...{ purpose: "web", model: call.model.id, effort: "off", temperature: 0, maxTokens, startedAt },
      ...(result && !result.usage && { estimated: true }),
      usage: result?.usage ?? guess,
      durationMs: host.now() - startedAt,
      outcome: result ? "ok" : signal.aborted ? "stopped" : "failed",
    });
  }
}

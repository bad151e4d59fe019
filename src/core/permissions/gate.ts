import type { Agent } from "../agent/agent";
import type { Effect } from "./effects";

export interface Gate {
  judge(agent: Agent, call: { name: string; effects: readonly Effect[] }): Promise<Verdict>;
  /** Stores the rules that a verdict offered. */
  remember(agent: Agent, rules: readonly string[], scope: RuleScope): Promise<void>;
}

export type RuleScope = "conversation" | "workspace";

/** `readOnly` calls run in parallel, need no checkpoint and are allowed in plan mode. */
export type Verdict = { readOnly: boolean; reason: string } & (
  | { decision: "run"; by: "free" | "mode" | "rule" | "sandbox" }
  /** `rules` are the narrowest that would let the call run, or none where no rule can. */
  | { decision: "ask"; risk: "normal" | "high"; rules: string[] }
  | { decision: "deny" }
);

export type RuleEvent = { type: "rule"; rule: string; removed?: true };

import type { Model } from "../model/model";
import type { CallRecord } from "../session/calls";
import type { Agent } from "./agent";

export interface Spending {
  /**
   * Asked before each attempt. It may wait for the off-peak price, and throws `LimitReached` when a cap
   * leaves too little.
   */
  admit(agent: Agent, call: PlannedCall, signal: AbortSignal): Promise<Admission>;
}

export interface PlannedCall {
  model: Model;
  inputTokens: number;
  maxTokens: number;
}

export interface Admission {
  maxTokens: number;
  /** Called once after the attempt, however it ended: prices it and appends its `call` event. */
  settle(record: CallRecord): void;
}

export interface BudgetLimit {
  kind: "budget";
  scope: "task" | "day";
}

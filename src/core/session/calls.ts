import type { Effort, Usage } from "../model/model";

/** One attempt to call a model, whatever came of it. */
export interface CallRecord {
  purpose: "step" | "summary" | "one-shot";
  model: string;
  answeredBy?: string;
  effort: Effort;
  temperature: number;
  maxTokens: number;
  /** User text sent after the history and not part of it, as in a summary request. */
  suffix?: string;
  usage: Usage;
  /** The server reported no usage, so `usage` is our estimate. */
  estimated?: true;
  startedAt: number;
  firstTokenMs?: number;
  durationMs: number;
  outcome: "ok" | "failed" | "stopped";
  error?: string;
}

/** Events about money. A step's `call` comes right before its `reply`. */
export type LedgerEvent = { type: "call" } & CallRecord;

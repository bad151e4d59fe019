import type { BudgetLimit } from "../cost/budget";

export type Limit = { kind: "steps" | "loop" | "length" } | BudgetLimit;

/** Pauses a turn. The message is for the user. */
export class LimitReached extends Error {
  constructor(
    readonly limit: Limit,
    message: string,
  ) {
    super(message);
  }
}

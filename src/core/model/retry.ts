import type { ModelError } from "./model";

export const MAX_ATTEMPTS = 6;

/** How long to wait after the `attempt`th failure (from 1), or undefined to give up. */
export function retryDelay(error: ModelError, attempt: number): number | undefined {
  if (error.kind !== "transient" || attempt >= MAX_ATTEMPTS) return undefined;
  return error.details.retryAfterMs ?? 500 * 2 ** (attempt - 1);
}

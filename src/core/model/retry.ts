import type { ModelError } from "./model";

export const MAX_ATTEMPTS = 6;

/** A server that asks for a longer pause is better reported than waited for. */
export const MAX_WAIT_MS = 10 * 60_000;

/** How long to wait after the `attempt`th failure (from 1), or undefined to give up. */
export function retryDelay(error: ModelError, attempt: number): number | undefined {
  const { retryAfterMs } = error.details;
  if (error.kind !== "transient" || attempt >= MAX_ATTEMPTS || (retryAfterMs ?? 0) > MAX_WAIT_MS) return undefined;
  // Jitter keeps sub-agents that failed together from coming back together.
  const jitter = Math.random() / 2;
  return Math.round(retryAfterMs === undefined ? 400 * 2 ** (attempt - 1) * (1 + jitter) : retryAfterMs + 400 * jitter);
}

import type { Agent } from "../../src/core/agent/agent";
import { Ledger } from "../../src/core/cost/ledger";
import type { ModelServer, SeenRequest } from "../support/model-server";

/** A Monday, 10:00 and 20:00 in Beijing. */
export const PEAK = Date.parse("2027-01-11T02:00:00Z");
export const OFF_PEAK = Date.parse("2027-01-11T12:00:00Z");

export function clockAt(time: number) {
  const clock = { time, now: () => clock.time };
  return clock;
}

export const totalOf = (agent: Agent) => agent.session.fold(Ledger).total;

/** Flash's peak price in dollars, worked out from the server's own count. */
export function dollarsFor({ usage }: SeenRequest): number {
  return usage ? (usage.cached * 0.006 + usage.uncached * 0.3 + usage.output * 1.2) / 1e6 : 0;
}

export const billOf = (server: ModelServer) => server.requests.reduce((sum, request) => sum + dollarsFor(request), 0);

export const prose = (words: number) => "alpha beta gamma delta\n".repeat(words / 4);

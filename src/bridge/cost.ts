import type { Price } from "../core/model/prices";

export { costOf, formatCost } from "../core/model/money";

/** What the panel shows about money, already in words where it can be. */
export interface CostState {
  line: string;
  tooltip: string;
  shortfall?: string;
  /** The next request without the message being written: its price, and how much of it should be cached. */
  next?: { price: Price; cached: number; uncached: number };
  offPeakOffer?: string;
  held: { seq: number; text: string; note: string }[];
}

export type CostToPanel = { type: "cost/state"; state: CostState };

export type CostToHost = { type: "cost/showUsage" } | { type: "cost/release"; seq: number; send: boolean };

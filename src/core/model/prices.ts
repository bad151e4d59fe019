export type Currency = "USD" | "CNY";
export type PriceOverrides = Record<string, unknown>;

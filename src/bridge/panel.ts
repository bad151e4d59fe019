/** What the host writes into the page, for the panel to have before its first paint. */
export interface Boot {
  /** Translations, unless the display language is English. */
  bundle?: Record<string, string>;
  /** What the panel remembered where it was shown last. */
  memory?: Memory;
}

export interface Memory {
  savedAt: number;
  values: Record<string, unknown>;
}

export type PanelToHost = { type: "ready" } | { type: "panel/memory"; memory: Memory };

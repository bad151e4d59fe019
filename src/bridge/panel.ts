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

/** Asks the page to take the keyboard. Some browsers do not let it, which it reports. */
export type FocusRequest = { type: "panel/focus" };

export type PanelToHost = { type: "ready" | "panel/focusRefused" } | { type: "panel/memory"; memory: Memory };

import { signal } from "@preact/signals";
import { t } from "@vscode/l10n";
import type { HistoryEntry } from "../../bridge/history";
import { on } from "../host";
import { Entries } from "./Entries";

const recent = signal<HistoryEntry[]>([]);

on("history/recent", ({ entries }) => {
  recent.value = entries;
});

/** The way back from an empty chat to the latest conversations, some of which may still be running. */
export function Recent() {
  if (recent.value.length === 0) return null;
  return (
    <nav class="history-list recent" aria-label={t("Recent")}>
      <Entries entries={recent.value} />
    </nav>
  );
}

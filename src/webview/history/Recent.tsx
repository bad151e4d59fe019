import { signal } from "@preact/signals";
import { t } from "@vscode/l10n";
import type { HistoryEntry } from "../../bridge/history";
import { on } from "../host";
import { Entry } from "./Entry";

const recent = signal<HistoryEntry[]>([]);

on("history/recent", ({ entries }) => {
  recent.value = entries;
});

/** The way back from an empty chat to the latest conversations, some of which may still be running. */
export function Recent() {
  if (recent.value.length === 0) return null;
  return (
    <nav class="history-list recent" aria-label={t("Recent")}>
      <h2 class="muted small">{t("Recent")}</h2>
      <ul class="plain-list">
        {recent.value.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ul>
    </nav>
  );
}

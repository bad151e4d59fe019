import { basename, relative } from "node:path";
import { t } from "@vscode/l10n";
import type { HistoryEntry, HistoryQuery } from "../../bridge/history";
import type { Agent } from "../../core/agent/agent";
import { type ConversationSummary, searchConversations } from "../../core/session/catalog";
import { type App, command } from "../app";
import { showError } from "../messages";
import { exportConversation, historyActions } from "./actions";

export function registerHistory(app: App): void {
  const { panel, conversations, host } = app;
  /** Undefined while the view is closed. */
  let query: HistoryQuery | undefined;
  let searching = false;
  let stale = false;

  /** One search at a time: keys typed meanwhile lead to one more, for the latest text. */
  async function refresh(): Promise<void> {
    stale = true;
    if (searching) return;
    searching = true;
    try {
      while (stale && query) {
        stale = false;
        const { text, everywhere, limit } = query;
        const found = await searchConversations(host, text);
        const shown = everywhere ? found : found.filter((each) => each.problem || isHere(app, each));
        const entries = shown.slice(0, limit).map((summary) => entryOf(app, summary));
        panel.post({ type: "history/entries", entries, total: shown.length });
      }
    } finally {
      searching = false;
    }
  }

  function markWhenRunning(agent: Agent) {
    let { running } = agent;
    agent.onActivity(() => {
      if (running === agent.running) return;
      running = agent.running;
      refresh().catch(showError);
    });
  }
  conversations.all.forEach(markWhenRunning);
  conversations.onDidAdd(markWhenRunning);

  command(app, "showHistory", async () => {
    await panel.reveal();
    panel.post({ type: "history/show" });
  });
  command(app, "exportConversation", () => exportConversation(app, conversations.active.session));

  panel.on("history/list", (message) => {
    query = message.query;
    return refresh();
  });
  for (const type of ["history/closed", "ready"] as const) {
    panel.on(type, () => {
      query = undefined;
    });
  }
  panel.on("history/act", async ({ action, id }) => {
    await historyActions[action](app, id);
    await refresh();
  });
}

function isHere({ host }: App, { cwd }: ConversationSummary): boolean {
  const { roots } = host.workspace;
  return roots.length === 0 || roots.some((root) => relative(root, cwd) === "");
}

function entryOf(app: App, summary: ConversationSummary): HistoryEntry {
  const { id, title, updatedAt, problem, cwd } = summary;
  const { all, active } = app.conversations;
  return {
    id,
    title: title || t("Untitled"),
    updatedAt,
    problem,
    folder: app.host.workspace.roots[0] === cwd ? undefined : basename(cwd),
    active: active.session.id === id,
    running: all.some((agent) => agent.session.id === id && agent.running),
  };
}

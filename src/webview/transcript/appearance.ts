import { t } from "@vscode/l10n";
import type { CallRow } from "../../bridge/transcript";

export function appearance(name: string): { verb: string; icon: string; isCommand?: boolean; isEdit?: boolean } {
  switch (name) {
    case "read":
      return { verb: t("Read"), icon: "file" };
    case "grep":
      return { verb: t("Search"), icon: "search" };
    case "glob":
      return { verb: t("List"), icon: "files" };
    case "edit":
      return { verb: t("Edit"), icon: "edit", isEdit: true };
    case "write":
      return { verb: t("Write"), icon: "new-file", isEdit: true };
    case "bash":
    case "pwsh":
      return { verb: "", icon: "terminal", isCommand: true };
    case "task":
      return { verb: t("Task"), icon: "play", isCommand: true };
    case "job":
      return { verb: t("Job"), icon: "server-process" };
    case "todo_write":
      return { verb: t("To-dos"), icon: "checklist" };
    case "ask_user_question":
      return { verb: t("Question"), icon: "question" };
    case "agent":
      return { verb: t("Sub-agent"), icon: "hubot" };
    case "skill":
      return { verb: t("Skill"), icon: "book" };
    case "web_search":
      return { verb: t("Web search"), icon: "globe" };
    case "web_fetch":
      return { verb: t("Fetch"), icon: "globe" };
    case "mcp":
      return { verb: "MCP", icon: "plug" };
    case "lsp":
      return { verb: t("Symbol"), icon: "symbol-method" };
    default:
      return { verb: name, icon: "tools" };
  }
}

/** Changes and what commands print are what people watch for. The rest is open only while it moves. */
export function opensByItself({ name, state, text, diffs, child }: CallRow): boolean {
  const { isEdit = false, isCommand = false } = appearance(name);
  if (state === "ok") return isCommand ? text !== "" : Boolean(diffs?.length);
  if (state === "error") return isCommand;
  if (state === "running") return isEdit || text !== "" || child !== undefined;
  return isEdit && (state === "writing" || state === "waiting" || state === "asking");
}

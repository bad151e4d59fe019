import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Source } from "../../bridge/composer";

const MOST_LINES = 200;

/** The active terminal's last lines. */
export async function terminalOutput(): Promise<Source> {
  const lines = (await copiedBy("selectAll", "copySelection", "clearSelection")).trim().split(/\r?\n/);
  const cut = lines.length > MOST_LINES ? [`[${lines.length - MOST_LINES} earlier lines left out.]`] : [];
  const text = [...cut, ...lines.slice(-MOST_LINES)].join("\n");
  return { kind: "text", icon: "terminal", label: t("Terminal output"), text };
}

export async function terminalSelection(): Promise<Source> {
  return { kind: "text", icon: "terminal", label: t("Terminal selection"), text: await copiedBy("copySelection") };
}

/** The stable API cannot read a terminal, so its text passes through the clipboard. */
async function copiedBy(...commands: string[]): Promise<string> {
  if (!vscode.window.activeTerminal) throw new Error(t("No terminal is open."));
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  try {
    // Or a copy that fails would attach whatever the user copied last.
    await clipboard.writeText("");
    for (const name of commands) await vscode.commands.executeCommand(`workbench.action.terminal.${name}`);
    const text = await clipboard.readText();
    if (!text) throw new Error(t("The terminal gave no text."));
    return text;
  } finally {
    await clipboard.writeText(before);
  }
}

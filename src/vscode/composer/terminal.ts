import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Source } from "../../bridge/composer";

const MOST_LINES = 200;

/** The active terminal's selection, or else its last lines. */
export async function terminalText(): Promise<Source> {
  if (!vscode.window.activeTerminal) throw new Error(t("No terminal is open."));
  // The stable API cannot read a terminal, so its text passes through the clipboard.
  const { clipboard } = vscode.env;
  const run = (name: string) => vscode.commands.executeCommand(`workbench.action.terminal.${name}`);
  const before = await clipboard.readText();
  try {
    await clipboard.writeText("");
    await run("copySelection");
    const selected = await clipboard.readText();
    if (selected) return { kind: "text", icon: "terminal", label: t("Terminal selection"), text: selected };
    for (const name of ["selectAll", "copySelection", "clearSelection"]) await run(name);
    const lines = (await clipboard.readText()).trim().split(/\r?\n/);
    const cut = lines.length > MOST_LINES ? [`[${lines.length - MOST_LINES} earlier lines left out.]`] : [];
    const text = [...cut, ...lines.slice(-MOST_LINES)].join("\n");
    return { kind: "text", icon: "terminal", label: t("Terminal output"), text };
  } finally {
    await clipboard.writeText(before);
  }
}

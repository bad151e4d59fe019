import * as vscode from "vscode";
import type { Shell } from "../../core/commands/shell";
import { applyRedraws, lastLines, stripControls } from "../../core/commands/text";

const MAX_COMMANDS = 3;
const MAX_CHARS = 8000;

interface Entry {
  line: string;
  output: string;
  cut: boolean;
  /** When it last printed, so that a server started long ago counts as recent once it logs an error. */
  at: number;
}

const entries = new Set<Entry>();

/** The latest commands and the ends of their output. The user's own need VS Code's shell integration. */
export function recentTerminalOutput(): string {
  const describe = ({ line, output, cut }: Entry) =>
    `$ ${line}\n${cut ? "[earlier output left out]\n" : ""}${applyRedraws(stripControls(output))}`.trimEnd();
  return byTime().slice(-MAX_COMMANDS).map(describe).join("\n\n");
}

export function recordTerminals(shell: Shell): vscode.Disposable {
  const ours = shell.onDidStart((command) => command.onOutput(record(command.request.title)));
  const theirs = vscode.window.onDidStartTerminalShellExecution(async ({ execution }) => {
    const add = record(execution.commandLine.value);
    for await (const text of execution.read()) add(text);
  });
  return vscode.Disposable.from({ dispose: ours }, theirs);
}

const byTime = () => [...entries].sort((a, b) => a.at - b.at);

function record(line: string): (text: string) => void {
  const entry = { line, output: "", cut: false, at: 0 };
  const add = (text: string) => {
    entry.cut ||= entry.output.length + text.length > MAX_CHARS;
    entry.output = lastLines(entry.output + text, MAX_CHARS);
    entry.at = performance.now();
    if (entries.add(entry).size > MAX_COMMANDS) entries.delete(byTime()[0] as Entry);
  };
  add("");
  return add;
}

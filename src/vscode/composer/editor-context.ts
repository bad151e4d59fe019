import * as vscode from "vscode";

/** The files that have a tab, as absolute paths. */
export function openFiles(): string[] {
  const inputs = vscode.window.tabGroups.all.flatMap((group) => group.tabs.map((tab) => tab.input));
  const uris = inputs.flatMap((input) => (input instanceof vscode.TabInputText ? [input.uri] : []));
  return [...new Set(uris.filter((uri) => uri.scheme === "file").map((uri) => uri.fsPath))];
}

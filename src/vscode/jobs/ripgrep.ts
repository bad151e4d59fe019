import { join } from "node:path";
import * as vscode from "vscode";

export async function editorRipgrep(): Promise<string> {
  return join(vscode.env.appRoot, "node_modules/@vscode/ripgrep/bin/rg");
}

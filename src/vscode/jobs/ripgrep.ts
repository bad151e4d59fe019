import { existsSync } from "node:fs";
import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { editorRipgrepPaths } from "../../node/ripgrep";
import { findProgram } from "../../node/shell";

let found: string | undefined;

/** VS Code's own copy, which saves shipping one for each platform. */
export async function editorRipgrep(): Promise<string> {
  found ??=
    editorRipgrepPaths(vscode.env.appRoot, process.platform, process.arch).find(existsSync) ?? findProgram("rg");
  if (!found) throw new Error(t("This editor has no ripgrep. Install it and put rg on PATH."));
  return found;
}

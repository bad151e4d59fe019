import * as vscode from "vscode";
import type { ReviewedFiles } from "./reviewed";

export const ORIGINAL = "reins-original";

export function originalUri({ path, id }: { path: string; id: number }): vscode.Uri {
  return vscode.Uri.file(path).with({ scheme: ORIGINAL, query: String(id) });
}

/** The left side of every diff: the old text with the accepted hunks. */
export function registerOriginals(context: vscode.ExtensionContext, files: ReviewedFiles): void {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const served = new Map<string, string>();
  const textAt = (uri: vscode.Uri) => files.byId(Number(uri.query))?.comparison.left;

  files.onDidChange(() => {
    for (const { uri } of vscode.workspace.textDocuments) {
      const text = uri.scheme === ORIGINAL ? textAt(uri) : undefined;
      if (text !== undefined && text !== served.get(uri.query)) changed.fire(uri);
    }
  });
  context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(ORIGINAL, {
      onDidChange: changed.event,
      provideTextDocumentContent(uri) {
        served.set(uri.query, textAt(uri) ?? "");
        return served.get(uri.query);
      },
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === ORIGINAL && served.delete(uri.query)),
  );
}

import type * as vscode from "vscode";

export async function storedKey(secrets: vscode.SecretStorage, origin: string): Promise<string | undefined> {
  return secrets.get(`key:${origin}`);
}

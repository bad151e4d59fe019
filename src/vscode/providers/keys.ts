import type * as vscode from "vscode";

/** In a remote window each read is a round trip to the client, which would slow every step. */
const known = new Map<string, string | undefined>();

/** A key is filed under its origin, so that pointing a provider elsewhere never sends the key along. */
export async function storedKey(secrets: vscode.SecretStorage, origin: string): Promise<string | undefined> {
  const name = nameOf(origin);
  if (!known.has(name)) known.set(name, await secrets.get(name));
  return known.get(name);
}

/** An empty key removes the stored one. */
export async function storeKey(secrets: vscode.SecretStorage, origin: string, key: string): Promise<void> {
  const name = nameOf(origin);
  await (key ? secrets.store(name, key) : secrets.delete(name));
  known.delete(name);
}

/** Another window can change a key too. */
export function followKeyChanges(secrets: vscode.SecretStorage): vscode.Disposable {
  return secrets.onDidChange(({ key }) => known.delete(key));
}

const nameOf = (origin: string) => `key:${origin}`;

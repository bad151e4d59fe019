import type * as vscode from "vscode";
import type { Buffers } from "../core/changes/files";

export function createBuffers(_context: vscode.ExtensionContext): Buffers {
  return {
    unsavedPaths: () => [],
    unsavedText: () => undefined,
    replace: async () => false,
    save: async () => {},
    lastSaved: () => undefined,
  };
}

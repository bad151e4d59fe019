import * as vscode from "vscode";
import type { Host } from "../../core/host";
import type { App } from "../app";
import { uriOf } from "./documents";
import { MAX_IMPORTERS } from "./script-check";
import { listenToServers } from "./server-check";
import { importersOf, isScript, scriptErrors } from "./typescript";

const MAX_BYTES = 1024 * 1024;
const WARM_MS = 30_000;

/** A file that the agent has read is one that it may edit, and a language server takes seconds to start. */
export function registerLanguage({ context, host, conversations }: App): void {
  const waiting = new Set<string>();
  let warming = false;
  const warmAll = async () => {
    warming = true;
    // One at a time, so that the check of an edit never queues behind many.
    for (const path of waiting) {
      await warm(host, path).catch(() => {});
      waiting.delete(path);
    }
    warming = false;
  };
  const dispose = conversations.follow({
    event(event) {
      if (event.type !== "result" || event.name !== "read" || !host.workspace.trusted) return;
      for (const { path } of event.seen ?? []) waiting.add(path);
      if (!warming) void warmAll();
    },
  });
  context.subscriptions.push(listenToServers(), { dispose });
}

async function warm(host: Host, path: string): Promise<void> {
  if (((await host.files.stat(path))?.size ?? 0) > MAX_BYTES) return;
  if (!isScript(path)) return void (await vscode.workspace.openTextDocument(uriOf(path)));
  await scriptErrors(host, path);
  const importers = await importersOf(host, [path], AbortSignal.timeout(WARM_MS));
  for (const importer of importers.slice(0, MAX_IMPORTERS)) await scriptErrors(host, importer);
}

import * as vscode from "vscode";
import type { Host } from "../../core/host";
import { parseArguments } from "../../core/model/arguments";
import type { ToolCall } from "../../core/model/model";
import { resolvePath } from "../../core/workspace";
import type { App } from "../app";
import { mayShow, uriOf } from "./documents";
import { MAX_IMPORTERS } from "./script-check";
import { listenToServers } from "./server-check";
import { importersOf, isScript, scriptErrors } from "./typescript";

const MAX_BYTES = 1024 * 1024;
const SEARCH_MS = 30_000;

/** A language server takes seconds to start, so it gets to see a file as soon as the agent shows an interest. */
export function registerLanguage({ context, host, conversations }: App): void {
  // One file at a time, so that neither an edit's check nor the user's typing queues behind many.
  let warming = Promise.resolve();
  const dispose = conversations.follow({
    event(event) {
      if (event.type !== "reply" || !host.workspace.trusted) return;
      for (const call of event.calls) warming = warming.then(() => warm(host, call)).catch(() => {});
    },
  });
  context.subscriptions.push(listenToServers(), { dispose });
}

async function warm(host: Host, call: ToolCall): Promise<void> {
  const awaitsReview = (call.name === "edit" || call.name === "write") && host.settings().approve === "none";
  if (call.name !== "read" && !awaitsReview) return;
  const { file_path } = Object(await parseArguments(call));
  const named = resolvePath(host.workspace, String(file_path));
  if (!(await mayShow(host, named))) return;
  const path = await host.files.realPath(named);
  const stat = await host.files.stat(path);
  if (stat?.kind !== "file" || stat.size > MAX_BYTES) return;
  if (!isScript(path)) return void (await vscode.workspace.openTextDocument(uriOf(path)));
  await scriptErrors(host, path);
  // The server keeps its answers, so the time that the user takes to review is not paid again after Accept.
  const importers = awaitsReview ? await importersOf(host, [path], AbortSignal.timeout(SEARCH_MS)) : [];
  for (const importer of importers.slice(0, MAX_IMPORTERS)) await scriptErrors(host, importer);
}

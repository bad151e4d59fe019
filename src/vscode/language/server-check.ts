import { extname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { Host } from "../../core/host";
import { realPathOf } from "../buffers";
import { currentDocument, until, uriOf } from "./documents";
import { type Finding, introduced, reported, withSource } from "./findings";
import type { Outcome } from "./problems";

const REPORT_MS = 5000;
/** A server reports file by file. */
const SETTLE_MS = 50;

/** The files that some server has reported on, if only to say that they are clean. */
const heard = new Set<string>();

export function listenToServers(): vscode.Disposable {
  const hear = (uris: readonly vscode.Uri[]) => {
    for (const uri of uris) if (uri.scheme === "file") heard.add(uri.fsPath);
  };
  hear(vscode.languages.getDiagnostics().map(([uri]) => uri));
  return vscode.languages.onDidChangeDiagnostics(({ uris }) => hear(uris));
}

/** For languages other than TypeScript: what their servers report to the editor after a write, and did not before. */
export function watchServers(host: Host, paths: readonly string[]) {
  const kinds = new Set([...heard].map((path) => extname(path)));
  // Nothing waits for a language that has no server.
  const served = paths.filter((path) => kinds.has(extname(path)));
  const known = new Set(heard);
  const snapshot = new Map(
    served.length > 0 ? vscode.languages.getDiagnostics().map(([uri, list]) => [uri.fsPath, list]) : [],
  );
  const before = new Map<string, Finding[]>();
  const ready = Promise.all(
    served.map(async (path) => {
      const { fsPath } = uriOf(path);
      if (!(await host.files.stat(path))) before.set(fsPath, []);
      else if (known.has(fsPath))
        before.set(fsPath, await withSource(host, reported(path, snapshot.get(fsPath) ?? [])));
    }),
  );

  async function finish(): Promise<Outcome> {
    if (served.length === 0) return { fresh: [] };
    const edited = served.map((path) => uriOf(path).fsPath);
    const changed = new Map<string, vscode.Uri>();
    const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      for (const uri of uris) changed.set(uri.fsPath, uri);
    });
    try {
      await Promise.all(served.map((path) => currentDocument(host, path)));
      const isAnswered = () => edited.every((path) => changed.has(path));
      if (!isAnswered()) await until(vscode.languages.onDidChangeDiagnostics, isAnswered, REPORT_MS);
      await delay(SETTLE_MS);
    } finally {
      listener.dispose();
    }
    const outcome = { fresh: [] as Finding[], undated: [] as Finding[] };
    const typedIn = host.editor?.buffers.unsavedPaths() ?? [];
    for (const [name, uri] of changed) {
      const path = realPathOf(uri);
      const isOurs = edited.includes(name);
      const isBystander =
        known.has(name) && !typedIn.includes(path) && served.some((each) => extname(each) === extname(path));
      if (!isOurs && !isBystander) continue;
      const is = await withSource(host, reported(path, vscode.languages.getDiagnostics(uri)));
      const was = isOurs ? before.get(name) : reported(path, snapshot.get(name) ?? []);
      if (was) outcome.fresh = outcome.fresh.concat(introduced(was, is));
      else outcome.undated = outcome.undated.concat(is);
    }
    return outcome;
  }

  return { ready, finish };
}

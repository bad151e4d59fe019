import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { t } from "@vscode/l10n";
import { archivePath } from "../core/context/carry-over";
import { codeOf } from "../core/errors";
import { type Digest, type Digested, type Store, UnreadableLog } from "../core/session/store";
import type { Workspace } from "../core/workspace";
import { LogFile } from "./log-file";

const EXTENSION = ".jsonl";
const ID = /^[^\\/:]+$/;

/** A digest, with the size and time of the log that it was made from. */
type Cached = Digested<unknown> & { size: number };

/** Conversations as files under REINS_HOME. The index beside them is only a cache. */
export function createStore(workspace: Workspace): Store {
  const { dataHome } = workspace;
  const folder = join(dataHome, "conversations");
  const indexFolder = join(dataHome, "index");
  const indexes = new Map<string, Map<string, Cached>>();

  function log(id: string): LogFile {
    if (!ID.test(id)) throw new UnreadableLog(t("There is no conversation {0}.", id));
    return new LogFile(id, join(folder, id + EXTENSION), join(dataHome, "locks"));
  }

  async function remove(id: string): Promise<void> {
    await log(id).remove();
    // These hold text of the conversation too.
    await rm(archivePath(workspace, id), { force: true });
    await rm(indexFolder, { recursive: true, force: true });
  }

  async function digests<T>(digest: Digest<T>): Promise<Digested<T>[]> {
    const indexPath = join(indexFolder, `${digest.name}.json`);
    const known = indexes.get(digest.name) ?? (await readIndex(indexPath));
    const fresh = new Map<string, Cached>();
    let changed = false;
    for (const file of await listLogs(folder)) {
      let entry = known.get(file.id);
      if (entry?.size !== file.size || entry.updatedAt !== file.updatedAt) {
        entry = { ...file, ...(await compute(digest, file.id)) };
        changed = true;
      }
      fresh.set(file.id, entry);
    }
    indexes.set(digest.name, fresh);
    if (changed || fresh.size !== known.size) await writeIndex(indexPath, [...fresh.values()]);
    return [...fresh.values()] as Digested<T>[];
  }

  async function compute<T>(digest: Digest<T>, id: string): Promise<{ value: T } | { problem: string }> {
    try {
      return { value: digest.compute(await log(id).read()) };
    } catch (error) {
      return { problem: error instanceof UnreadableLog ? error.message : t("{0} is damaged.", id + EXTENSION) };
    }
  }

  async function ids(): Promise<string[]> {
    return (await listLogs(folder)).sort((a, b) => b.updatedAt - a.updatedAt).map(({ id }) => id);
  }

  return { log, ids, remove, digests };
}

async function listLogs(folder: string): Promise<{ id: string; size: number; updatedAt: number }[]> {
  const names = ((await readdir(folder).catch(unlessMissing)) ?? []).filter((name) => name.endsWith(EXTENSION));
  const files = [];
  // In batches, so that thousands of answers do not arrive in one turn of the event loop.
  for (let start = 0; start < names.length; start += 200) {
    const batch = names.slice(start, start + 200).map(async (name) => {
      const info = await stat(join(folder, name)).catch(unlessMissing);
      return info?.size ? [{ id: name.slice(0, -EXTENSION.length), size: info.size, updatedAt: info.mtimeMs }] : [];
    });
    files.push(...(await Promise.all(batch)).flat());
  }
  return files;
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
  return undefined;
}

async function readIndex(path: string): Promise<Map<string, Cached>> {
  try {
    const entries: Cached[] = JSON.parse(await readFile(path, "utf8"));
    return new Map(entries.map((entry) => [entry.id, entry]));
  } catch {
    return new Map();
  }
}

async function writeIndex(path: string, entries: Cached[]): Promise<void> {
  // A later release may be able to open what this one cannot, so problems are not remembered.
  const text = JSON.stringify(entries.filter((entry) => "value" in entry));
  // An index that is torn or cannot be saved is rebuilt next time.
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
    .then(() => writeFile(path, text, { mode: 0o600 }))
    .catch(() => {});
}

import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { AnswerCache } from "../core/agent/one-shot";
import { replaceFile } from "./files";

/** A request names its date, so an older answer can never match again. */
const KEEP_MS = 2 * 24 * 60 * 60 * 1000;

export function createAnswerCache(dataHome: string): AnswerCache {
  const folder = join(dataHome, "answers");
  const save = async (key: string, json: string) => {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await replaceFile(join(folder, key), Buffer.from(json), { mode: 0o600 });
    for (const name of await readdir(folder)) {
      const path = join(folder, name);
      if ((await stat(path)).mtimeMs < Date.now() - KEEP_MS) await rm(path);
    }
  };
  return {
    get: (key) => readFile(join(folder, key), "utf8").catch(() => undefined),
    // The answer has been paid for, so a full disk must not lose it.
    set: (key, json) => save(key, json).catch(() => {}),
  };
}

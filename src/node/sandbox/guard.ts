import { existsSync, lstatSync, mkdirSync, readlinkSync, renameSync, rmdirSync } from "node:fs";
import { join } from "node:path";

/*
 * A sandbox can protect only a path that exists. Two things make up for that: empty folders that hold the most
 * dangerous names while a command runs, and a check afterwards for any other protected path that is new.
 */

/** The editor acts on what appears in these without being asked. */
const RESERVED = [".git", ".vscode"];

/** The stand-in folders, with the number of commands that rely on each. */
const holders = new Map<string, number>();

/** Returns the function that gives the names up again. */
export function reserveNames(roots: readonly string[]): () => void {
  const held = roots
    .flatMap((root) => RESERVED.map((name) => join(root, name)))
    .filter((path) => holders.has(path) || succeeds(() => mkdirSync(path)));
  for (const path of held) holders.set(path, (holders.get(path) ?? 0) + 1);
  return () => {
    for (const path of held.splice(0)) {
      const others = (holders.get(path) ?? 1) - 1;
      if (others > 0) holders.set(path, others);
      // This fails, as it should, if the user has put something there meanwhile.
      else if (holders.delete(path)) succeeds(() => rmdirSync(path));
    }
  };
}

/** Returns a test for paths that are not among these: neither by name, nor as the same file in a moved folder. */
export function newcomerTest(paths: readonly string[]): (path: string) => boolean {
  const known = new Set(paths.flatMap(identities));
  return (path) => !identities(path).some((identity) => known.has(identity));
}

function identities(path: string): string[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  // A link can be replaced, so it is the same only while it leads to the same place.
  if (stats.isSymbolicLink()) return [`${path}\0${readlinkSync(path)}`];
  return [path, `${stats.dev}:${stats.ino}`];
}

/** Renames a path so that nothing acts on it. Nothing is deleted, in case it was the user's own work. */
export function disarm(path: string): boolean {
  let target = `${path}.blocked`;
  for (let count = 2; existsSync(target); count++) target = `${path}.${count}.blocked`;
  return succeeds(() => renameSync(path, target));
}

function succeeds(attempt: () => void): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

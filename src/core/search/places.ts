import type { Host } from "../host";
import { displayPath, resolvePath } from "../workspace";

/** Where a search looks: at the path that the model gave, or else in every open folder. */
export function searchPlaces({ workspace }: Host, path: string | undefined): readonly string[] {
  return path || workspace.roots.length === 0 ? [resolvePath(workspace, path || ".")] : workspace.roots;
}

export async function requirePlace(host: Host, path: string): Promise<"file" | "folder"> {
  const kind = (await host.files.stat(path))?.kind;
  if (kind === "file" || kind === "folder") return kind;
  throw new Error(`No such file or folder: ${displayPath(host.workspace, path)}`);
}

/** The first `count` items in order, without sorting them all: a hundred thousand would hold up the editor. */
export function least<T>(items: Iterable<T>, count: number, compare: (a: T, b: T) => number): T[] {
  let best: T[] = [];
  let worst: T | undefined;
  for (const item of items) {
    if (worst !== undefined && compare(item, worst) >= 0) continue;
    if (best.push(item) < count * 2) continue;
    best = best.sort(compare).slice(0, count);
    worst = best.at(-1);
  }
  return best.sort(compare).slice(0, count);
}

export const byName = (a: string, b: string) => (a < b ? -1 : Number(a > b));

/** For example `src/ 120, test/ 80`: the largest groups among the folders where these paths first part ways. */
export function totalsByFolder(paths: string[], countOf: (path: string) => number): string {
  let shared: string | undefined;
  for (const path of paths) {
    shared ??= path;
    while (!path.startsWith(shared)) shared = shared.slice(0, -1);
  }
  const depth = (shared ?? "").lastIndexOf("/") + 1;
  const totals = new Map<string, number>();
  for (const path of paths) {
    const group = path.slice(0, path.indexOf("/", depth) + 1 || undefined);
    totals.set(group, (totals.get(group) ?? 0) + countOf(path));
  }
  const largest = least(totals, 15, (a, b) => b[1] - a[1] || byName(a[0], b[0]));
  return largest.map(([group, total]) => `${group} ${total}`).join(", ") + (totals.size > largest.length ? ", …" : "");
}

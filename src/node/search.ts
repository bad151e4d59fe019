import { basename, dirname, join, sep } from "node:path";
import type { Host } from "../core/host";
import { globFilter } from "../core/search/globs";
import type { Hit, Query, Search } from "../core/tools/search";
import { displayPath } from "../core/workspace";
import type { NodeOptions } from "./host";
import { encodingFlags, type RipgrepRun, ripgrep } from "./ripgrep";

const WALK = ["--hidden", "--no-require-git", "--glob=!.git", "--path-separator=/"];
/** PCRE2 takes over for what the default engine lacks, such as look-behind. */
const MATCH = ["--engine=auto", "--crlf", "--with-filename"];
const COUNT = [...MATCH, "--count", "--include-zero"];
const LINES = [...MATCH, "--no-heading", "--line-number", "--column", "--max-columns=4000", "--max-columns-preview"];

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: ripgrep ends each path with NUL
const PATH_RECORD = /(?:\.\/)?([^\0]*)\0/y;
const COUNT_RECORD = /(?:\.\/)?([^\0]*)\0(\d+)\r?\n/y;
const LINE_RECORD = /([^\0]*)\0(\d+):(\d+):([^\n]*?)\r?\n/y;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: as above

/** Windows allows a command line 32,767 characters. */
const PATHS_A_RUN = 80;

export function createSearch(host: Host, options: NodeOptions): Search {
  const run = async (what: RipgrepRun, take: (fields: string[]) => void) =>
    ripgrep(await options.ripgrepPath(), what, take);
  const unsaved = (path: string) => host.editor?.buffers.unsavedText(path);
  const encodingOf = (path: string) => encodingFlags(options.encodingOf(path));

  async function files(folder: string, glob: string | undefined, signal: AbortSignal): Promise<string[]> {
    const filter = globFilter(glob);
    const found: string[] = [];
    const args = [...WALK, ...typeFlags(filter.names), "--files", "."];
    await run({ args, cwd: folder, record: PATH_RECORD, signal }, ([path = ""]) => {
      if (filter.matches(path)) found.push(path);
    });
    return found;
  }

  async function count(query: Query, report: (path: string, count: number) => void, signal: AbortSignal) {
    const isFile = (await host.files.stat(query.path))?.kind === "file";
    const [cwd, target] = isFile ? [dirname(query.path), `./${basename(query.path)}`] : [query.path, "."];
    const filter = globFilter(isFile ? undefined : query.include);
    // Models write `include` from the workspace's root as often as from `path`.
    const fromRoot = `${displayPath(host.workspace, cwd)}/`;
    const base = join(cwd, sep);
    const edited = new Set(host.editor?.buffers.unsavedPaths());
    const inBuffers: string[] = [];
    const counting = [...COUNT, `--regexp=${query.pattern}`];
    const args = [...counting, ...WALK, ...typeFlags(filter.names), ...encodingOf(cwd), target];
    await run({ args, cwd, record: COUNT_RECORD, signal }, ([name = "", matches]) => {
      if (!filter.matches(name, fromRoot + name)) return;
      const path = base + name.replaceAll("/", sep);
      if (edited.has(path)) inBuffers.push(path);
      else report(path, Number(matches));
    });
    for (const path of inBuffers) {
      const buffer = { args: [...counting, "-"], cwd, stdin: unsaved(path), record: COUNT_RECORD, signal };
      await run(buffer, ([, matches]) => report(path, Number(matches)));
    }
  }

  async function hits(pattern: string, paths: string[], limit: number, signal: AbortSignal) {
    const found = new Map<string, Hit[]>(paths.map((path) => [path, []]));
    const search = (args: string[], buffer?: string) => {
      const all = [...LINES, "--text", `--max-count=${limit}`, `--regexp=${pattern}`, ...args];
      const what = {
        args: all,
        cwd: dirname(paths[0] ?? ""),
        stdin: buffer && unsaved(buffer),
        record: LINE_RECORD,
        signal,
      };
      return run(what, ([path = "", line, column, text = ""]) => {
        const whole = text.replace(/ \[\.\.\. \d+ more match(?:es)?\]$/, "");
        found.get(buffer ?? path)?.push({ line: Number(line), column: Number(column), text: whole });
      });
    };
    const onDisk = paths.filter((path) => unsaved(path) === undefined);
    const runs = paths.filter((path) => !onDisk.includes(path)).map((path) => search(["-"], path));
    // Each open folder may have its own encoding.
    for (const flag of new Set(onDisk.map((path) => encodingOf(dirname(path))[0]))) {
      const alike = onDisk.filter((path) => encodingOf(dirname(path))[0] === flag);
      while (alike.length > 0) runs.push(search([...(flag ? [flag] : []), ...alike.splice(0, PATHS_A_RUN)]));
    }
    await Promise.all(runs);
    return found;
  }

  return { files, count, hits };
}

/** A file type narrows the walk as `--glob` would, but does not bring ignored files back. */
function typeFlags(names: string[]): string[] {
  return names.length === 0 ? [] : [...names.map((name) => `--type-add=wanted:${name}`), "--type=wanted"];
}

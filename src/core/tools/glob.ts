import { isAbsolute, join, resolve, sep } from "node:path";
import { t } from "@vscode/l10n";
import * as z from "zod";
import type { Host } from "../host";
import { splitGlob } from "../search/globs";
import { byName, least, requirePlace, searchPlaces, totalsByFolder } from "../search/places";
import { displayPath, resolvePath } from "../workspace";
import { defineTool } from "./tool";

const MAX_WHOLE = 200;
const SHOWN_OF_MORE = 100;

export const globTool = defineTool({
  name: "glob",
  description: "Find files by glob.",
  input: z.object({ pattern: z.string().min(1), path: z.string().optional() }),
  async prepare({ pattern, path }, { host, outputLimit }) {
    const { folder, rest } = splitGlob(pattern.replaceAll(sep, "/"));
    const places = searchPlaces(host, path);
    const folders =
      isAbsolute(folder) || folder.startsWith("~/")
        ? [resolvePath(host.workspace, folder)]
        : places.map((place) => resolve(place, folder));
    return {
      title: path ? `${pattern} (${path})` : pattern,
      effects: folders.map((each) => ({ kind: "read", path: each })),
      async run({ signal }) {
        await Promise.all(places.map((place) => requirePlace(host, place)));
        const files = (await Promise.all(folders.map((each) => list(host, each, rest, signal)))).flat();
        return {
          text: describe(files, outputLimit),
          summary: files.length === 1 ? t("1 file") : t("{0} files", files.length),
        };
      },
    };
  },
});

async function list(host: Host, folder: string, glob: string, signal: AbortSignal): Promise<string[]> {
  if ((await host.files.stat(folder))?.kind !== "folder") return [];
  const shown = displayPath(host.workspace, folder);
  const prefix = shown === "." ? "" : `${shown.replace(/[\\/]$/, "")}/`;
  const [real, isHidden] = [await host.files.realPath(folder), host.gate.hiddenFiles()];
  const files = await host.search.files(folder, glob, signal);
  const base = join(real, sep);
  return files
    .filter((file) => !isHidden(base + (sep === "/" ? file : file.replaceAll("/", sep))))
    .map((file) => prefix + file);
}

function describe(files: string[], maxChars: number): string {
  const whole = files.length <= MAX_WHOLE ? files.sort().join("\n") : undefined;
  if (whole !== undefined && whole.length <= maxChars) return whole || "No files match.";
  // The shallowest say the most about a project.
  const shown = least(
    files,
    Math.min(SHOWN_OF_MORE, Math.ceil(maxChars / 100)),
    (a, b) => depthOf(a) - depthOf(b) || byName(a, b),
  ).sort();
  const totals = totalsByFolder(files, () => 1);
  return `${shown.join("\n")}\n[${shown.length} of ${files.length} files. In all: ${totals}. Narrow pattern or path for the rest.]`;
}

function depthOf(path: string): number {
  let depth = 0;
  for (let at = path.indexOf("/"); at >= 0; at = path.indexOf("/", at + 1)) depth++;
  return depth;
}

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of every package that has bytes in a bundle, read from esbuild's metafiles. */
export function thirdPartyNotices(metafiles) {
  const folders = metafiles
    .flatMap((metafile) => Object.values(metafile.outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, input]) => input.bytesInOutput > 0)
    .flatMap(([path]) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const notices = [...new Set([...new Set(folders)].map(notice))].sort();
  return ["Reins includes the following software.", ...notices].join(`\n\n${"-".repeat(79)}\n\n`).concat("\n");
}

function notice(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  if (!license && texts.length === 0) throw new Error(`${name} is bundled but states no licence.`);
  const credit = author ? `, by ${author.name ?? author}` : "";
  return [`${name} ${version} (${license ?? "see below"})${credit}`, ...texts].join("\n\n");
}

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const source = join(__dirname, "..", "..", "src");
const CALL = /(?<![\w.])t\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')?/g;

/** The first argument of every `t` call in the source. Undefined where it is not a plain literal. */
export function translatableStrings(): { file: string; text: string | undefined }[] {
  const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((name) => /\.tsx?$/.test(name));
  return files.sort().flatMap((file) =>
    [...readFileSync(join(source, file), "utf8").matchAll(CALL)].map(([, literal]) => ({
      file,
      text: literal && new Function(`return ${literal}`)(),
    })),
  );
}

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { homes } from "./homes";

/** A hash of the programs, from the build. V8 itself checks only the length of a source. */
declare const BUILD_HASH: string;

const CHECKSUM_BYTES = 4;

/**
 * Runs dist/NAME-program.js from the code that V8 compiled last time, since compiling is much of a start.
 * Call `keep` once the program has done what it usually does: what has been compiled by then is stored.
 */
export function runProgram<Exports>(name: "cli" | "extension"): { exports: Exports; keep(): void } {
  const folder = join(homes().dataHome, "compiled");
  const filename = join(__dirname, `${name}-program.js`);
  const cachedData = readCode(join(folder, name));
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  const program = { exports: {} as Exports };
  // The build leaves the program in ASCII, wrapped in a function that takes these.
  script.runInThisContext()(require, program, __dirname);

  function keep(): void {
    if (cachedData && !script.cachedDataRejected) return;
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const code = script.createCachedData();
      writeFileSync(join(folder, name), Buffer.concat([code, checksumOf(code)]), { mode: 0o600 });
    } catch {
      // The next start compiles again.
    }
  }
  return { exports: program.exports, keep };
}

/** V8 notices code from another version of itself, but would run damaged code, or that of another build. */
function readCode(path: string): Buffer | undefined {
  try {
    const stored = readFileSync(path);
    const code = stored.subarray(0, -CHECKSUM_BYTES);
    return stored.subarray(code.length).equals(checksumOf(code)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function checksumOf(code: Buffer): Buffer {
  return Buffer.from(Uint32Array.of(crc32(code, crc32(BUILD_HASH))).buffer);
}

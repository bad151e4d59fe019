#!/usr/bin/env node
// dist/cli.js. Compiling is a third of the start-up, so the program runs from the code that V8 made last time.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { homes } from "../node/homes";

/** A hash of the program, from the build. V8 itself checks only the source's length. */
declare const PROGRAM_HASH: string;

const CHECKSUM_BYTES = 4;

const folder = join(homes().dataHome, "compiled");
const path = join(folder, `${PROGRAM_HASH}-${process.version}-${process.arch}`);
const filename = join(__dirname, "program.js");
const cachedData = readCache();
// The build wraps the program in a function.
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });

if (process.argv[2] === "run" && (!cachedData || script.cachedDataRejected)) {
  // After a whole run, the functions that a run needs have all been compiled.
  process.once("exit", (code) => code === 0 && writeCache());
}
script.runInThisContext()(require, __dirname);

function readCache(): Buffer | undefined {
  try {
    // V8 notices another version or a cut file, but would run damaged bytes.
    const stored = readFileSync(path);
    const code = stored.subarray(0, -CHECKSUM_BYTES);
    return stored.subarray(code.length).equals(checksumOf(code)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder)) rmSync(join(folder, name));
    const code = script.createCachedData();
    writeFileSync(path, Buffer.concat([code, checksumOf(code)]), { mode: 0o600 });
  } catch {
    // The next start compiles again.
  }
}

function checksumOf(code: Buffer): Buffer {
  return Buffer.from(Uint32Array.of(crc32(code)).buffer);
}

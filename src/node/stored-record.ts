import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { t } from "@vscode/l10n";
import { writeFileSync } from "atomically";
import { readSettingsFile, type SettingsFile } from "./settings-file";

const VERSION = 1;

/** A small, versioned JSON file under REINS_HOME, found by a key. */
export class StoredRecord {
  readonly path: string;

  constructor(
    folder: string,
    private readonly key: string,
  ) {
    this.path = join(folder, `${digest(key).slice(0, 24)}.json`);
  }

  read(): SettingsFile {
    const file = readSettingsFile(this.path);
    if (Number(file.value.version ?? VERSION) <= VERSION) return file;
    return { value: {}, problem: t("{0} was written by a newer version of Reins.", this.path) };
  }

  /** Refuses to replace a file that it cannot read whole. */
  update(fields: Record<string, unknown>): void {
    const { value, problem } = this.read();
    if (problem) throw new Error(problem);
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    const record = { version: VERSION, key: this.key, ...value, ...fields };
    writeFileSync(this.path, `${JSON.stringify(record, null, 2)}\n`, { mode: 0o600 });
  }
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

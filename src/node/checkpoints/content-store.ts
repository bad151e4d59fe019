import * as fs from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../core/changes/text-file";
import { readBytes, replaceFile, unlessMissing } from "../files";

/** Contents by hash, each stored once. */
export class ContentStore {
  constructor(private readonly folder: string) {}

  async store(hash: string, bytes: Uint8Array): Promise<void> {
    if (fs.existsSync(join(this.folder, hash))) return;
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    await replaceFile(join(this.folder, hash), bytes, { mode: 0o600 });
  }

  async load(hash: string): Promise<Uint8Array | undefined> {
    const stats = unlessMissing(() => fs.statSync(join(this.folder, hash)));
    const bytes = stats && (await readBytes(join(this.folder, hash), stats.size));
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }
}

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";

export interface Spooled {
  offset: number;
  length: number;
}

/** Holds a snapshot's contents outside memory, in a file with no name that goes when the process does. */
export class Spool {
  size = 0;
  private file: number | undefined;

  constructor(private readonly folder: string) {}

  add(bytes: Uint8Array): Spooled {
    this.file ??= this.open();
    const offset = this.size;
    for (let at = 0; at < bytes.length; ) at += fs.writeSync(this.file, bytes, at, bytes.length - at, offset + at);
    this.size += bytes.length;
    return { offset, length: bytes.length };
  }

  read({ offset, length }: Spooled): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    fs.readSync(this.file as number, bytes, 0, length, offset);
    return bytes;
  }

  clear(): void {
    if (this.file !== undefined) fs.closeSync(this.file);
    [this.file, this.size] = [undefined, 0];
  }

  private open(): number {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const path = join(this.folder, `spool-${randomUUID()}`);
    const file = fs.openSync(path, "wx+", 0o600);
    fs.unlinkSync(path);
    return file;
  }
}

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { asBuffer, type Codec, codecFor, roundTrips, spliceBytes, UNREADABLE, unencodable } from "./encoding";
import { applySplices, type Splice } from "./hunks";
import { fileToLf, narrowToLines, toLf, withLineEnds } from "./line-ends";

/** A file's bytes seen as text. Changing the text leaves every other byte as it was. */
export class TextFile {
  private digest: string | undefined;

  private constructor(
    readonly bytes: Buffer,
    /** With the file's own line ends. */
    readonly raw: string,
    readonly codec: Codec,
    /** Without a BOM and with LF line ends: what the model and the review see. */
    readonly text = fileToLf(raw),
  ) {}

  static async decode(content: Uint8Array, encoding: string): Promise<TextFile> {
    const bytes = asBuffer(content);
    const codec = await codecFor(encoding, bytes);
    return new TextFile(bytes, codec.decode(bytes.subarray(codec.bom.length)), codec);
  }

  /** A file that holds exactly `raw`. */
  static encode(raw: string, codec: Codec): TextFile {
    checkEncodable(codec, raw);
    return new TextFile(withBom(codec, codec.encode(raw)), raw, codec);
  }

  get hash(): string {
    this.digest ??= hashOf(this.bytes);
    return this.digest;
  }

  get isBinary(): boolean {
    const sample = this.raw.slice(0, 8192);
    // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is being counted
    const controls = sample.match(/[\x01-\x07\x0e-\x19]/g)?.length ?? 0;
    return sample.includes("\0") || (controls > 4 && controls * 5 > sample.length);
  }

  /** `splices` are in order and refer to `text`. Throws rather than lose a character. */
  change(splices: readonly Splice[]): TextFile {
    const { codec } = this;
    const body = this.bytes.subarray(codec.bom.length);
    const isClean = roundTrips(codec, body, this.raw);
    const isPlain = isClean && !this.raw.includes("\r");
    const rawSplices = withLineEnds(this.raw, isPlain ? splices : narrowToLines(this.text, splices));
    const raw = applySplices(this.raw, rawSplices);
    const added = rawSplices.map(({ text }) => (isClean ? text : text.replaceAll(UNREADABLE, "")));
    checkEncodable(codec, raw.isWellFormed() ? added.join("") : raw);
    const changed = isClean ? codec.encode(raw) : spliceBytes(codec, body, this.raw, rawSplices);
    if (changed && (isClean || codec.decode(changed) === raw)) {
      const text = isPlain ? raw : applySplices(this.text, splices);
      return new TextFile(withBom(codec, changed), raw, codec, toLf(text));
    }
    throw new Error(
      `The file is not valid ${codec.name}, and this change would damage it. Ask the user to set its encoding (files.encoding, or --encoding).`,
    );
  }

  /** Replaces the whole text, keeping the encoding, the BOM and the line ends. */
  withText(text: string): TextFile {
    const bare = this.raw.startsWith("\ufeff") ? text : text.replace(/^\ufeff/, "");
    if (!this.text.includes("\n") && !this.raw.includes(UNREADABLE)) return TextFile.encode(bare, this.codec);
    return this.change([{ start: 0, end: this.text.length, text: toLf(bare) }]);
  }
}

export function hashOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex").slice(0, 32);
}

function withBom(codec: Codec, body: Buffer): Buffer {
  return codec.bom.length > 0 ? Buffer.concat([codec.bom, body]) : body;
}

function checkEncodable(codec: Codec, text: string): void {
  const lost = unencodable(codec, text);
  if (lost === undefined) return;
  const code = lost.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  throw new Error(
    `${lost.toWellFormed()} (U+${code}) cannot be encoded in ${codec.name}. Use an escape or another character.`,
  );
}

import { Buffer, isUtf8 } from "node:buffer";
import { type Splice, sharedEnds } from "./hunks";

export interface Codec {
  name: string;
  /** The byte order mark that opens the file, or no bytes. */
  bom: Buffer;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

/** What a decoder puts for bytes that are not valid in its encoding. */
export const UNREADABLE = "\ufffd";

const BOMS: Record<string, Buffer> = {
  utf8: Buffer.from([0xef, 0xbb, 0xbf]),
  utf32le: Buffer.from([0xff, 0xfe, 0, 0]),
  utf16le: Buffer.from([0xff, 0xfe]),
  utf16be: Buffer.from([0xfe, 0xff]),
  utf32be: Buffer.from([0, 0, 0xfe, 0xff]),
};

/** A BOM decides, and otherwise the user's `files.encoding`. Without `bytes` the codec is for a new file. */
export async function codecFor(setting: string, bytes?: Buffer): Promise<Codec> {
  const wanted = setting.toLowerCase().replaceAll(/[-_]/g, "");
  const marked = bytes && Object.entries(BOMS).find(([, bom]) => bom.equals(bytes.subarray(0, bom.length)));
  const name = marked?.[0] ?? (wanted === "utf8bom" ? "utf8" : wanted);
  const bom = (bytes ? marked?.[1] : wanted !== "utf8" && BOMS[name]) || Buffer.alloc(0);
  if (name === "utf8") return { name, bom, decode: (data) => data.toString(), encode: (text) => Buffer.from(text) };
  const { decode, encode, encodingExists } = await import("iconv-lite");
  if (!encodingExists(name as string)) throw new Error(`The encoding "${setting}" is not known.`);
  return {
    name,
    bom,
    decode: (data) => decode(data, name, { stripBOM: false }),
    encode: (text) => asBuffer(encode(text, name, { addBOM: false })),
  };
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Whether encoding `text` gives back the very bytes that it was decoded from. */
export function roundTrips(codec: Codec, body: Buffer, text: string): boolean {
  return codec.name === "utf8" ? isUtf8(body) : codec.encode(text).equals(body);
}

/** The first character that the encoding would lose. */
export function unencodable(codec: Codec, text: string): string | undefined {
  const survives = (part: string) => codec.decode(codec.encode(part)) === part;
  if (codec.name === "utf8" ? text.isWellFormed() : survives(text)) return undefined;
  return [...new Set(text)].find((character) => !survives(character));
}

/**
 * Applies splices of `text` to the bytes that it was decoded from, for files that do not round-trip.
 * Undefined when that cannot be done without damage.
 */
export function spliceBytes(codec: Codec, body: Buffer, text: string, splices: readonly Splice[]): Buffer | undefined {
  const narrow = splices.flatMap((splice) => aroundUnreadable(text, splice));
  const count = (pattern: RegExp) => text.length - text.replace(pattern, "").length;
  const [unreadable, nonAscii] = [count(/\ufffd+/g), count(/[\u0080-\uffff]+/g)];
  const misread = unreadable === 1 ? nonAscii === 1 : unreadable * 10 > nonAscii;
  const damages = ({ start, text: added }: Splice) =>
    added.includes(UNREADABLE) ||
    // The file is in some other encoding, which these bytes would not be.
    (misread && /[\u0080-\uffff]/.test(added)) ||
    // What looks like ASCII here may be the second half of a character.
    /^\ufffd[@-~]/.test(text.slice(start - 1, start + 1));
  if (narrow.some(damages)) return undefined;

  const parts: Buffer[] = [];
  let [at, byte] = [0, 0];
  for (const splice of narrow) {
    const start = skip(codec, body, byte, text.slice(at, splice.start));
    parts.push(body.subarray(byte, start), codec.encode(splice.text));
    byte = skip(codec, body, start, text.slice(splice.start, splice.end));
    at = splice.end;
  }
  parts.push(body.subarray(byte));
  return Buffer.concat(parts);
}

/** Cuts a splice down so that it leaves alone the unreadable bytes, and the ends, that its new text repeats. */
function aroundUnreadable(text: string, splice: Splice): Splice[] {
  const old = text.slice(splice.start, splice.end);
  const [olds, news] = [old.split(UNREADABLE), splice.text.split(UNREADABLE)];
  const pairs = olds.length === news.length ? olds.map((piece, i) => [piece, news[i]]) : [[old, splice.text]];
  let at = splice.start;
  return pairs.flatMap(([from = "", to = ""]) => {
    const { head, tail } = sharedEnds(from, to);
    const piece = { start: at + head, end: at + from.length - tail, text: to.slice(head, to.length - tail) };
    at += from.length + 1;
    return from === to ? [] : [piece];
  });
}

/** The offset after the bytes at `from` that were decoded as `text`. */
function skip(codec: Codec, body: Buffer, from: number, text: string): number {
  if (!text.includes(UNREADABLE)) {
    const bytes = codec.encode(text);
    if (bytes.equals(body.subarray(from, from + bytes.length))) return from + bytes.length;
  }
  const splitsPair = (at: number) => (text.codePointAt(at - 1) ?? 0) > 0xffff;
  if (text.length <= 1 || (text.length === 2 && splitsPair(1))) {
    return from + ([4, 3, 2].find((size) => codec.decode(body.subarray(from, from + size)) === text) ?? 1);
  }
  const middle = (text.length >> 1) + Number(splitsPair(text.length >> 1));
  return skip(codec, body, skip(codec, body, from, text.slice(0, middle)), text.slice(middle));
}

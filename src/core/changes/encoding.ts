import { Buffer, isUtf8 } from "node:buffer";
import { type Splice, sharedEnds } from "./hunks";
import { inPieces } from "./pacer";

export interface Codec {
  name: string;
  /** The byte order mark that opens the file, or no bytes. */
  bom: Buffer;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
  /** For bytes that come in pieces, where a character's first byte cannot be told from the others. */
  decoder?(): { write(bytes: Buffer): string; end(): string | undefined };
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
  // The library reads Latin-1 as browsers do, as Windows-1252.
  const native = name === "utf8" ? name : /^(iso88591|latin1)$/.test(name) && "latin1";
  if (native) {
    return { name, bom, decode: (data) => data.toString(native), encode: (text) => Buffer.from(text, native) };
  }
  const { decode, encode, encodingExists, getDecoder } = await import("iconv-lite");
  if (!encodingExists(name as string)) throw new Error(`The encoding "${setting}" is not known.`);
  return {
    name,
    bom,
    decode: (data) => decode(data, name, { stripBOM: false }),
    encode: (text) => asBuffer(encode(text, name, { addBOM: false })),
    decoder: () => getDecoder(name, { stripBOM: false }),
  };
}

export async function decodeAll(codec: Codec, body: Buffer): Promise<string> {
  const decoder = codec.decoder?.();
  let text = "";
  const take = (start: number, end: number) => {
    const piece = body.subarray(start, end);
    text += decoder ? decoder.write(piece) : codec.decode(piece);
  };
  const utf8Start = (end: number) => [end, end - 1, end - 2, end - 3].find((at) => (body[at] ?? 0) >> 6 !== 2) ?? end;
  await inPieces(body.length, take, utf8Start);
  return text + (decoder?.end() ?? "");
}

/** With the BOM. */
export async function encodeAll(codec: Codec, text: string): Promise<Buffer> {
  const parts = [codec.bom];
  const wholeCharacter = (end: number) => end + Number((text.codePointAt(end - 1) ?? 0) > 0xffff);
  await inPieces(text.length, (start, end) => parts.push(codec.encode(text.slice(start, end))), wholeCharacter);
  return Buffer.concat(parts);
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Whether encoding `text` gives back the very bytes that it was decoded from. */
export async function roundTrips(codec: Codec, bytes: Buffer, text: string): Promise<boolean> {
  return codec.name === "utf8" ? isUtf8(bytes) : (await encodeAll(codec, text)).equals(bytes);
}

/** The first character that the encoding would lose. */
export function unencodable(codec: Codec, text: string): string | undefined {
  // The library fills the gap in some ISO 8859 sets with the characters of a Windows code page.
  const isInGap = (bytes: Buffer) => /^iso8859(9|11)$/.test(codec.name) && bytes.some((byte) => byte >> 5 === 4);
  const survives = (part: string) => {
    const bytes = codec.encode(part);
    return codec.decode(bytes) === part && !isInGap(bytes);
  };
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

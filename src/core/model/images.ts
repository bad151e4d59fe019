import type { Image } from "./model";

export const MAX_IMAGE_BYTES = 5 * 2 ** 20;
/** What an image is taken to cost until the provider has counted it. */
export const IMAGE_TOKENS = 1024;

const SIGNATURES = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

export function isImagePath(path: string): boolean {
  return /\.(png|jpe?g|gif|webp)$/i.test(path);
}

/** Undefined unless the bytes are an image of a type that models take, whatever their file is called. */
export function imageOf(bytes: Uint8Array): Image | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const head = buffer.toString("latin1", 0, 12);
  const [type] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(head)) ?? [];
  return type ? { mediaType: `image/${type}`, base64: buffer.toString("base64") } : undefined;
}

const MASK = /\[masked:[\w.#-]+\]/g;

export function findMask(text: string): string | undefined {
  return text.match(MASK)?.[0];
}

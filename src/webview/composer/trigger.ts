/**
 * The `@word` or `/command` that ends at the caret. Chinese has no spaces, so `@` counts after anything but the
 * characters of an e-mail address.
 */
export function triggerAt(text: string, caret: number): { query: string; from: number } | undefined {
  const start = Math.max(0, caret - 200);
  const before = text.slice(start, caret);
  const match = (start === 0 ? /^\/[^\s/]*$/.exec(before) : null) ?? /(?<![\w.+@/-])@\S*$/.exec(before);
  return match ? { query: match[0], from: start + match.index } : undefined;
}

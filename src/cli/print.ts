/** Control characters could move the cursor, retitle the window or reorder a line, so they are shown and not obeyed. */
export function inert(text: string): string {
  const unsafe = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
  return text.replaceAll("\r\n", "\n").replace(unsafe, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function printOut(text: string): void {
  process.stdout.write(`${inert(text)}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

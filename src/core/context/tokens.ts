const encoder = new TextEncoder();

/**
 * Estimates DeepSeek tokens without a tokenizer. A Chinese character costs about twice as much as a
 * character of code, and takes three bytes of UTF-8, so the byte length tells the mix in one native pass.
 */
export function estimateTokens(text: string): number {
  const extraBytes = encoder.encode(text).length - text.length;
  return Math.ceil(text.length * 0.3 + extraBytes * 0.2);
}

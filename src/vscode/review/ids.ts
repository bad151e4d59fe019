let last = 0;

/** Never reused, so that a button left over from one request, file or hunk cannot answer another. */
export function newId(): number {
  return ++last;
}

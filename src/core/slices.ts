import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 10;

/** Goes through a long list, letting the event loop run now and then. */
export async function inSlices<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let pausedAt = performance.now();
  for (const item of items) {
    work(item);
    if (performance.now() - pausedAt < SLICE_MS) continue;
    await nextTurn();
    pausedAt = performance.now();
  }
}

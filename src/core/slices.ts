import { Pacer } from "./changes/pacer";

const ITEMS_A_LOOK = 500;

/** Visits items without holding up the editor. Many short runs that follow each other should share a pacer. */
export async function inSlices<T>(items: Iterable<T>, visit: (item: T) => void, pacer = new Pacer()): Promise<void> {
  let count = 0;
  for (const item of items) {
    if (count++ % ITEMS_A_LOOK === 0 && pacer.isDue) await pacer.rest();
    visit(item);
  }
}

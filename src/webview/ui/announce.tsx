import { signal } from "@preact/signals";

const latest = signal({ text: "", count: 0 });

/** Has a screen reader say this, once it has finished what it is saying. */
export function announce(text: string): void {
  latest.value = { text, count: latest.peek().count + 1 };
}

export function LiveRegion() {
  const { text, count } = latest.value;
  // A new element each time, or the same words twice would be said once.
  return (
    <div class="sr-only" aria-live="polite">
      <span key={count}>{text}</span>
    </div>
  );
}

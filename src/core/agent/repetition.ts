const TAIL = 12_000;
const CHECK_EVERY = 500;
const PROBE = 60;
const FEWEST_ROUNDS = 5;
/** A long rule of dashes or a table of zeros is not a loop. */
const SHORTEST_RUN = 2000;

/** Notices when streamed text has become one passage said over and over. */
export class RepetitionWatch {
  repeats = false;
  private tail = "";
  private unchecked = 0;

  add(text: string): void {
    this.tail += text;
    this.unchecked += text.length;
    if (this.unchecked < CHECK_EVERY) return;
    this.unchecked = 0;
    this.tail = this.tail.slice(-TAIL);
    this.repeats ||= endsInRepetition(this.tail);
  }
}

function endsInRepetition(text: string): boolean {
  const probe = text.slice(-PROBE);
  const end = text.length - PROBE;
  // Each earlier place where the last words occur suggests a period.
  for (let at = text.lastIndexOf(probe, end - 1), tries = 0; at > 0 && tries < 20; tries++) {
    const period = end - at;
    const run = Math.max(SHORTEST_RUN, period * FEWEST_ROUNDS);
    if (run > text.length) return false;
    if (text.slice(-run, -period) === text.slice(-run + period)) return true;
    at = text.lastIndexOf(probe, at - 1);
  }
  return false;
}

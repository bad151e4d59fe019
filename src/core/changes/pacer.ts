import { setImmediate, setTimeout } from "node:timers/promises";

const SLICE_MS = 8;

/** Cuts a long run of blocking work into slices, so that the editor stays responsive. */
export class Pacer {
  private since = performance.now();

  /** While `isIdle` says that nobody waits for the work, it does not keep the process alive. */
  constructor(private readonly isIdle = () => false) {}

  get isDue(): boolean {
    return performance.now() - this.since > SLICE_MS;
  }

  async rest(): Promise<void> {
    await (this.isIdle() ? setTimeout(1, undefined, { ref: false }) : setImmediate());
    this.since = performance.now();
  }
}

/** Lets a limited number of tasks run at once, in order of arrival. A waiting task can be stopped. */
export class Slots {
  #running = 0;
  readonly #waiting = new Set<() => void>();

  async run<T>(limit: number, signal: AbortSignal, onWait: () => void, task: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    if (this.#running < limit) this.#running++;
    else await this.#turn(signal, onWait);
    try {
      return await task();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#running--;
    }
  }

  #turn(signal: AbortSignal, onWait: () => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#waiting.delete(leave);
        signal.removeEventListener("abort", leave);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(leave);
      signal.addEventListener("abort", leave);
      onWait();
    });
  }
}

import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";

/** The median time of `work` and the longest that the event loop was blocked, in milliseconds. */
export async function timed(runs: number, work: (run: number) => Promise<unknown>) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const [times, cpuTimes]: [number[], number[]] = [[], []];
  delay.enable();
  for (let run = 0; run < runs; run++) {
    await setTimeout(3);
    const [start, cpu] = [performance.now(), process.cpuUsage()];
    await work(run);
    times.push(performance.now() - start);
    const { user, system } = process.cpuUsage(cpu);
    cpuTimes.push((user + system) / 1000);
  }
  await setTimeout(3);
  delay.disable();
  const median = (all: number[]) => Number(all.sort((a, b) => a - b)[runs >> 1]!.toFixed(1));
  return {
    "median (ms)": median(times),
    "CPU (ms)": median(cpuTimes),
    "longest block (ms)": Math.round(delay.max / 1e6),
  };
}

export function source(lines: number, seed = 0): string {
  return Array.from({ length: lines }, (_, n) => `  const value${n} = compute(${seed}, "item ${n}");\n`).join("");
}

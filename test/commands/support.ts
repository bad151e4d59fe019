import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type StoryOptions, story } from "../support/agent";

/** A story in which tools are called directly, with everything allowed. */
export async function toolStory(options: StoryOptions = {}) {
  const scene = await story({ ...options, settings: { approve: "all", ...options.settings } });
  const call = (name: string, input: object, signal = new AbortController().signal) =>
    scene.agent.runTool(name, input, signal);
  return {
    ...scene,
    call,
    bash: async (command: string, more = {}) => (await call("bash", { command, ...more })).text,
    job: async (input: object) => (await call("job", { id: 1, ...input })).text,
  };
}

export async function until<T>(check: () => T): Promise<T> {
  for (let tries = 0; tries < 6000; tries++) {
    const value = check();
    if (value) return value;
    await sleep(10);
  }
  throw new Error(`Never came true: ${check}`);
}

/** A process that has ended but has not been collected counts as gone. */
export function isAlive(pid: number): boolean {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes("Z");
  } catch {
    return false;
  }
}

/** Starts a child, one that ignores SIGTERM, one in its own group and an orphaned daemon, and notes their ids. */
export const FAMILY = {
  "family.sh": `sleep 600 & echo $! >> pids
(trap '' TERM; exec sleep 600) & echo $! >> pids
set -m; sleep 600 & echo $! >> pids; set +m
node -e 'const c = child_process.spawn("sleep", ["600"], { detached: process.platform === "linux", stdio: "ignore" }); c.unref(); console.log(String(c.pid))' >> pids
echo $$ >> pids; echo started; wait`,
};

export function familyIn(file: string): Promise<number[]> {
  return until(() => {
    const pids = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(Number) : [];
    return (pids.length === 5 && pids) as number[];
  });
}

/** Sets variables of this process for one test. */
export async function withEnv(values: Record<string, string>, test: () => Promise<void>) {
  const before = { ...process.env };
  Object.assign(process.env, values);
  try {
    await test();
  } finally {
    for (const name of Object.keys(values)) {
      if (name in before) process.env[name] = before[name];
      else delete process.env[name];
    }
  }
}

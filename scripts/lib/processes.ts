import type { ChildProcess, SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import spawn from "cross-spawn";
import { root } from "./paths";

/** A program followed by its arguments. */
export type Command = [string, ...string[]];

/** Runs a command in the checkout, on our own terminal, and gives its exit code. */
export async function run([program, ...args]: Command, options: SpawnOptions = {}): Promise<number> {
  const child = spawn(program, args, { cwd: root, stdio: "inherit", ...options });
  // Asked, not killed: it may have processes of its own to end.
  const forget = atExit(() => child.kill());
  const [code] = await once(child, "close").finally(forget);
  return code ?? 1;
}

/** Starts a server in a process group of its own, which ends with `stop` or with this process. */
export function startGroup([program, ...args]: Command, options: SpawnOptions) {
  const child = spawn(program, args, { ...options, detached: process.platform !== "win32" });
  const exited = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
  const forget = atExit(() => signalGroup(child, "SIGKILL"));
  async function stop() {
    signalGroup(child, "SIGTERM");
    const impatience = setTimeout(() => signalGroup(child, "SIGKILL"), 3000);
    await exited;
    clearTimeout(impatience);
    signalGroup(child, "SIGKILL");
    forget();
  }
  return { child, exited, stop };
}

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals) {
  if (pid === undefined) return;
  try {
    if (process.platform === "win32") spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    else process.kill(-pid, signal);
  } catch {
    // The group has already ended.
  }
}

const cleanups = new Set<() => void>();
let listening = false;

/** Calls `cleanup` when this process ends, also by a signal; the newest goes first. Returns a way to cancel. */
export function atExit(cleanup: () => void): () => void {
  if (!listening) {
    listening = true;
    process.once("exit", () => {
      for (const each of [...cleanups].reverse()) each();
    });
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.once(signal, () => process.exit(128 + constants.signals[signal]));
    }
  }
  cleanups.add(cleanup);
  return () => cleanups.delete(cleanup);
}

/** Runs a script's main function: its result is the exit code, and a failure is one plain message. */
export function runScript(main: () => Promise<number>): void {
  // A signal sent to npm alone stops at the shell between us; losing that parent is how we learn of it.
  const parent = process.ppid;
  setInterval(() => process.ppid === parent || process.exit(1), 500).unref();
  main().then(
    (code) => process.exit(code),
    (error) => {
      console.error(error instanceof Error ? error.message : error);
      process.exit(1);
    },
  );
}

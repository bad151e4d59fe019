import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";
import type { Command } from "./processes";

/** Wraps a command so that it sees loopback and no other network, where the system permits that. */
export function offline(command: Command): Command {
  return canGoOffline() ? inNamespace(command) : command;
}

/** True when this process can reach a network and a child of it could be kept from doing so. */
export function canGoOffline(): boolean {
  const online = Object.values(networkInterfaces()).some((addresses) => addresses?.some((each) => !each.internal));
  if (!online || process.platform !== "linux") return false;
  const [program, ...args] = inNamespace(["true"]);
  return spawnSync(program, args).status === 0;
}

function inNamespace(command: Command): Command {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const withLoopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];
  if (uid === 0) return ["unshare", "--net", ...withLoopback, ...command];
  // Only root may raise the interface; the command then runs as the user again, so file modes still bind it.
  const asUser = ["unshare", `--map-user=${uid}`, `--map-group=${gid}`];
  return ["unshare", "--net", "--map-root-user", ...withLoopback, ...asUser, ...command];
}

import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { type Command, startGroup } from "./processes";
import { findTool, installLine } from "./programs";

export interface Profile {
  /** Holds code-server's config.yaml, and the editor's User/settings.json and state. */
  data: string;
  extensions: string;
  env: NodeJS.ProcessEnv;
}

/** Starts code-server on loopback and resolves once it listens. */
export async function startCodeServer(profile: Profile, args: string[], port = 0) {
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy", "--ignore-last-opened"];
  const { child, exited, stop } = startGroup(
    [...commandFor(profile), "--bind-addr", `127.0.0.1:${port}`, ...quiet, ...args],
    { env: envFor(profile), stdio: ["ignore", "pipe", "pipe"] },
  );
  let log = "";
  const url = await new Promise<string>((listening, failed) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text) => {
        log = (log + text).slice(-100_000);
        const address = /listening on (http\S+)\s/.exec(log)?.[1];
        if (address) listening(address);
      });
    }
    exited.then(() => failed(new Error(`code-server ended before it listened:\n${log}`)));
  });
  return { url, exited, stop, log: () => log };
}

export async function installExtension(profile: Profile, vsix: string): Promise<void> {
  const [program, ...args] = commandFor(profile);
  await promisify(execFile)(program, [...args, "--install-extension", vsix, "--force"], { env: envFor(profile) });
}

function commandFor({ data, extensions }: Profile): Command {
  const config = join(data, "config.yaml");
  return [...executable(), "--config", config, "--user-data-dir", data, "--extensions-dir", extensions];
}

function executable(): Command {
  const program = findTool("code-server");
  if (!program) throw new Error(`code-server was not found. Install it with: ${installLine("code-server")}`);
  // conda-forge's wrapper splits arguments at spaces and runs whichever Node is on PATH, so go around it.
  const prefix = resolve(realpathSync(program), "../..");
  const [node, entry] = [join(prefix, "bin/node"), join(prefix, "share/code-server/out/node/entry.js")];
  return existsSync(node) && existsSync(entry) ? [node, entry] : [program];
}

function envFor({ env }: Profile): NodeJS.ProcessEnv {
  // These would override the address and password we choose, or hand the folder to an editor already open.
  const overriding = /^(PORT|PASSWORD|HASHED_PASSWORD|CODE_SERVER_.*|VSCODE_IPC_HOOK_CLI)$/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !overriding.test(name)));
}

// npm's `prepare` step: builds dist/ before the package is packed, or installed from git.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, realpathSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { env } = process;
const isGitClone = Boolean(env._PACOTE_NO_PREPARE_);
const isGlobal = env.npm_config_global === "true" || env.npm_config_location === "global";

if (isGitClone && isGlobal) repairGlobalInstall();
await import("../esbuild.mjs");

// npm prepares a git dependency by running `npm install` in a temporary clone, and `--global` leaks into that run.
// The clone then gets no devDependencies, and the destination becomes a link to the clone, which is about to go.
function repairGlobalInstall() {
  installInto(process.cwd(), "--include=dev");
  const destination = join(npm("root", "--global").trim(), env.npm_package_name);
  if (!existsSync(destination) || realpathSync(destination) !== realpathSync(".")) return;
  unlinkSync(destination);
  mkdirSync(destination);
  // The link replaced the folder that held our runtime dependencies.
  const manifests = ["package.json", "package-lock.json"];
  for (const name of manifests) copyFileSync(name, join(destination, name));
  installInto(destination, "--omit=dev", "--include=optional");
  for (const name of manifests) rmSync(join(destination, name));
}

function installInto(folder, ...flags) {
  npm("ci", "--global=false", "--location=project", "--ignore-scripts", "--prefix", folder, ...flags);
}

function npm(...args) {
  return execFileSync(process.execPath, [env.npm_execpath, ...args], { encoding: "utf8" });
}

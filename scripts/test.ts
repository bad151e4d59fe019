// npm test: lint, types, unused code and every suite. With files or folders as arguments: only those suites.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { offline } from "./lib/offline";
import { root } from "./lib/paths";
import { type Command, run, runScript } from "./lib/processes";
import { ensureTool, findChromium, installLine } from "./lib/programs";
import { scratchFolder } from "./lib/scratch";
import { build, packageExtension } from "./lib/vsix";

const total = { passed: 0, failed: 0, skipped: 0 };
const problems: string[] = [];

runScript(async () => {
  await runAll().catch((error) => fail(error.message));
  const { passed, failed, skipped } = total;
  console.log([...problems, `${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ""}`].join("\n"));
  return failed ? 1 : 0;
});

async function runAll() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { grep: { type: "string", short: "g" } },
  });
  const files = (positionals.length ? positionals : [join(root, "test")]).flatMap(testFiles);
  if (files.length === 0) throw new Error("No test files were found.");
  const { plain, browser, host, install } = byKind(files);
  const grep = values.grep ? ["--grep", values.grep] : [];

  if (browser.length && !process.env.REINS_VSIX) process.env.REINS_VSIX = await packageExtension();
  else await build();
  if (positionals.length === 0 && !values.grep) {
    for (const check of ["lint", "types", "unused"]) {
      if ((await run(["npm", "run", "--silent", check])) !== 0) fail(`npm run ${check} failed.`);
    }
  }

  if (plain.length) await runSuites("plain", offline(mocha(...grep, ...plain)));
  if (await editorIsReady([...host, ...browser])) {
    const runHost: Command = [process.execPath, "--import=tsx", "test/support/editor/run-host.ts", ...grep, ...host];
    if (host.length) await runSuites("extension host", offline(runHost));
    if (browser.length) await runSuites("browser", offline(mocha("--timeout=180000", ...grep, ...browser)));
  }
  // Installing needs the npm registry, so this suite alone keeps the network.
  if (install.length) await runSuites("install", mocha(...grep, ...install));
}

function testFiles(path: string): string[] {
  const found = statSync(path).isDirectory()
    ? readdirSync(path, { recursive: true, encoding: "utf8" }).map((name) => resolve(path, name))
    : [resolve(path)];
  return found
    .map((file) => relative(root, file).replaceAll("\\", "/"))
    .filter((file) => file.endsWith(".test.ts") && !/^test\/(fixtures|cases)\//.test(file))
    .sort();
}

function byKind(files: string[]) {
  const browser = files.filter((file) => file.startsWith("test/browser/"));
  const host = files.filter((file) => file.startsWith("test/host/"));
  const install = files.filter((file) => file === "test/install.test.ts");
  const plain = files.filter((file) => ![...browser, ...host, ...install].includes(file));
  return { plain, browser, host, install };
}

function mocha(...args: string[]): Command {
  const reporter = require.resolve("./lib/counting-reporter.cjs");
  return [process.execPath, require.resolve("mocha/bin/mocha.js"), "--exit", "--reporter", reporter, ...args];
}

async function runSuites(kind: string, command: Command) {
  const file = join(scratchFolder(), "counts.json");
  const code = await run(command, { env: { ...process.env, REINS_TEST_COUNTS: file } });
  if (!existsSync(file)) return fail(`The ${kind} suites ended early, with exit code ${code}.`);
  const counts: typeof total = JSON.parse(readFileSync(file, "utf8"));
  for (const key of ["passed", "failed", "skipped"] as const) total[key] += counts[key];
  if (counts.failed) problems.push(`${counts.failed} failed in the ${kind} suites.`);
  else if (code !== 0) fail(`The ${kind} suites ended with exit code ${code}.`);
}

/** Whether the editor suites can run. If not, each file counts as skipped, or in CI as failed. */
async function editorIsReady(files: string[]): Promise<boolean> {
  if (files.length === 0) return false;
  const missing = [];
  if (!findChromium()) missing.push("Chromium: sudo apt-get install chromium (or set REINS_CHROMIUM to Chrome's path)");
  else if (!(await ensureTool("code-server"))) missing.push(`code-server: ${installLine("code-server")}`);
  if (missing.length === 0) return true;
  problems.push(`Skipped: ${files.join(", ")}`, ...missing.map((line) => `Install ${line}`));
  total[process.env.CI === "true" ? "failed" : "skipped"] += files.length;
  return false;
}

function fail(problem: string) {
  total.failed++;
  problems.push(problem);
}

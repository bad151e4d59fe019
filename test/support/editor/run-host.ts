// Runs test/host in code-server's extension host, as @vscode/test-electron's `runTests` does on the desktop.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../../../scripts/lib/paths";
import { runScript } from "../../../scripts/lib/processes";
import { startSession } from "./session";

const deadlineMs = 10 * 60_000;

/** The workbench's start-up messages arrive on the same channel as mocha's report. */
const chatter = /connection token|Creating a socket|reconnection-grace|additional builtin extensions|Service Worker/;

runScript(async () => {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { grep: { type: "string" } } });
  const REINS_HOST_TESTS = JSON.stringify({ files: positionals.map((file) => resolve(file)), grep: values.grep });
  const { page, url, close } = await startSession({ env: { REINS_HOST_TESTS } });
  const paths = { extensionDevelopmentPath: root, extensionTestsPath: join(root, "test/host/index.cjs") };
  const payload = Object.entries(paths).map(([name, path]) => [name, `vscode-remote://${url.host}${path}`]);
  url.searchParams.set("payload", JSON.stringify(payload));

  async function play(exit: (code: number) => void) {
    await page.exposeFunction("codeAutomationLog", (_level: string, args: unknown[]) => {
      if (!chatter.test(String(args[0]))) console.log(...args);
    });
    await page.exposeFunction("codeAutomationExit", exit);
    await page.goto(url.href);
  }
  return new Promise<number>((exit, fail) => {
    setTimeout(() => fail(new Error("The extension host suites did not finish.")), deadlineMs);
    page.once("crash", () => fail(new Error("The browser crashed.")));
    play(exit).catch(fail);
  }).finally(close);
});

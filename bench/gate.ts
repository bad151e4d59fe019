// npm run bench:gate
// Times the gate's verdicts, and masking in a small and a large workspace.
import assert from "node:assert/strict";
import { setImmediate, setTimeout } from "node:timers/promises";
import { runScript } from "../scripts/lib/processes";
import { cleanUp, story } from "../test/support/agent";
import { gateStory } from "../test/support/gate";
import { source, timed } from "./file-work";

runScript(async () => {
  const table: Record<string, unknown> = {};
  const allow = Array.from({ length: 200 }, (_, n) => `Bash(tool${n} run:*)`);
  const permissions = { allow, deny: ["Read(./private/**)", "Read(*.sql)", "Bash(git push:*)"] };
  const files = { "src/a.ts": "", "src/b.ts": "", ".claude/settings.json": JSON.stringify({ permissions }) };
  const gate = await gateStory({ files, host: { trustRepository: true } });
  const commands = ["git status", "cd src && npm test 2>&1 | tail -20", "wc -l src/*.ts"];
  const verdicts = {
    read: () => gate.reading(gate.path("src/a.ts")),
    edit: () => gate.writing(gate.path("src/a.ts")),
    ...Object.fromEntries(commands.map((command) => [command, () => gate.running(command)])),
  };
  for (const [name, judge] of Object.entries(verdicts)) {
    table[`1,000 verdicts with 203 rules: ${name}`] = await timed(5, async () => {
      for (let n = 0; n < 1000; n++) await judge().then(setImmediate);
    });
  }

  const env = Array.from({ length: 50 }, (_, n) => `SERVICE_${n}_TOKEN=value-${n}-of-the-token\n`).join("");
  for (const count of [100, 100_000]) {
    const names = Array.from({ length: count }, (_, n) => [`src/${n % 100}/${Math.floor(n / 1000)}/${n}.ts`, ""]);
    const { secrets } = (await story({ files: { ...Object.fromEntries(names), "src/9/0/.env": env } })).host;
    // Folders that have only just changed are listed every time.
    await setTimeout(2100);
    const mask = async (text: string) => assert.match(await secrets.mask(`${text} value-7-of-the-token`), /_TOKEN\]$/);
    table[`${count} files: first mask`] = await timed(1, () => mask(""));
    table[`${count} files: mask after a command`] = await timed(11, () => {
      secrets.invalidate();
      return mask("");
    });
    for (const size of count === 100 ? [64_000, 10_000_000] : []) {
      const text = source(100, 1)
        .repeat(size / 1000)
        .slice(0, size);
      table[`mask ${size} characters`] = await timed(5, () => mask(text));
    }
  }
  console.table(table);
  await cleanUp();
});

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cliStory } from "./support/agent";
import { says } from "./support/model-server";

describe("the command line's compiled code", () => {
  async function scene() {
    const s = await cliStory();
    const home = join(s.userHome, ".reins");
    async function answers() {
      s.server.script(says("Hello."));
      const { code, stdout } = await s.run("Hi");
      assert.deepEqual([code, stdout], [0, "Hello.\n"]);
    }
    return { home, folder: join(home, "compiled"), answers };
  }

  it("is kept privately, used again, and replaced when it is damaged", async () => {
    const { folder, answers } = await scene();
    await answers();
    const path = join(folder, "cli");
    const written = statSync(path);
    if (process.platform !== "win32") assert.deepEqual([statSync(folder).mode & 0o77, written.mode & 0o77], [0, 0]);
    await answers();
    assert.equal(statSync(path).mtimeMs, written.mtimeMs);

    const whole = readFileSync(path);
    for (const damaged of [Buffer.from(whole).fill(0xff, 4096, 65_536), whole.subarray(0, 4096), Buffer.alloc(0)]) {
      writeFileSync(path, damaged);
      await answers();
      assert.ok(!readFileSync(path).equals(damaged));
    }
  }).timeout(60_000);

  it("is done without where it cannot be kept", async () => {
    const { home, folder, answers } = await scene();
    mkdirSync(home, { recursive: true });
    writeFileSync(folder, "a file in the way");
    await answers();
  });
});

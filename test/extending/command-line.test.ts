import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cliStory, story } from "../support/agent";
import { calls, says, startModelServer } from "../support/model-server";
import { textOf } from "../support/requests";

const hooks = (byEvent: Record<string, object>) => ({
  ".claude/settings.json": JSON.stringify({
    hooks: Object.fromEntries(Object.entries(byEvent).map(([event, hook]) => [event, [{ hooks: [hook] }]])),
  }),
});
const node = (source: string) => ({ command: process.execPath, args: ["-e", source] });
const SCHEMA = '{ "type": "object" }';

describe("a set-up on the command line", function () {
  this.timeout(60_000);

  it("fails, and does not print the last run's answer, when a hook drops the message", async () => {
    const s = await cliStory({ model: [says("First.")] });
    await s.run("Go.");
    s.write(hooks({ UserPromptSubmit: node("process.exit(2)") }));
    const { code, stdout } = await s.run("--trust", "--resume", "last", "Again.");
    assert.deepEqual([code, stdout, s.server.requests.length], [1, "", 1]);
    assert.equal((await s.run("--trust", "A new one.")).code, 1);
    assert.equal(readdirSync(join(s.dataHome, "conversations")).length, 1, "no empty conversation is left as the last");
  });

  it("does not answer from the cache what a slash command's file or a hook's output has changed", async () => {
    const files = { "s.json": SCHEMA, "data.txt": "1", ".claude/commands/count.md": "Count @data.txt" };
    const s = await cliStory({ files, model: [1, 2, 3, 4].map((n) => says(`{"n":${n}}`)) });
    const ask = async (prompt: string) => (await s.run("--trust", "--schema", "s.json", prompt)).stdout;
    assert.deepEqual([await ask("/count"), await ask("/count")], ['{"n":1}\n', '{"n":2}\n']);
    s.write(hooks({ UserPromptSubmit: node("console.log(Date.now())") }));
    assert.deepEqual([await ask("When?"), await ask("When?")], ['{"n":3}\n', '{"n":4}\n']);
  });

  it("masks a hook's output before cutting it", async () => {
    const secret = "s3cr3tV4lu3XyZ987654";
    const padded = (before: number) => `"x".repeat(${before}) + fs.readFileSync(".env") + " " + "x".repeat(9000)`;
    const s = await cliStory({
      files: {
        ".env": `DB_PASSWORD=${secret}`,
        ...hooks({
          UserPromptSubmit: node(`console.log(${padded(6975)})`),
          Stop: node(`console.error(${padded(275)}); process.exit(1)`),
        }),
      },
      model: [says("Done.")],
    });
    const { stderr } = await s.run("--trust", "Go.");
    const folder = join(s.dataHome, "conversations");
    for (const text of [
      stderr,
      s.server.requests[0]!.raw,
      readFileSync(join(folder, readdirSync(folder)[0]!), "utf8"),
    ]) {
      assert.ok(text.includes("DB_PASSWORD=") && !text.includes(secret.slice(0, 6)));
    }
  });

  it("ends a long async hook when it exits, without calling that a failure", async () => {
    const files = hooks({ SessionStart: { ...node("setInterval(() => {}, 1000)"), async: true } });
    const s = await cliStory({ files, model: [says("Done.")] });
    const { code, stderr } = await s.run("--trust", "Go.");
    assert.equal(code, 0);
    assert.doesNotMatch(stderr, /failed/);
  });

  it("applies a guard whose matcher is in lower case", async () => {
    const guard = { PreToolUse: [{ matcher: "edit | write", hooks: [node("process.exit(2)")] }] };
    const s = await cliStory({
      files: { ".claude/settings.json": JSON.stringify({ hooks: guard }) },
      model: [calls("write", { file_path: "a", content: "a" }), says("Done.")],
    });
    await s.run("--trust", "--approve", "all", "Go.");
    assert.match(textOf(s.server.requests[1]), /A hook refused/);
  });

  it("says why an MCP server did not start", async () => {
    const mcpServers = { broken: node("console.error('No database.'); process.exit(1)") };
    const s = await cliStory({
      files: { ".mcp.json": JSON.stringify({ mcpServers }) },
      model: [calls("mcp", { action: "find" }), says("Done.")],
    });
    assert.match((await s.run("--trust", "Go.")).stderr, /The MCP server broken failed\.\nNo database\./);
  });

  it("tells apart commands of one name by their folder, and loses no argument of an older file", async () => {
    const files = { ".claude/commands/api/test.md": "Test the API.", ".claude/commands/web/test.md": "Test page $1." };
    const s = await cliStory({ files, model: [says("Done.")] });
    await s.run("/web:test checkout");
    assert.match(textOf(s.server.requests[0]), /^Test page \$1\.\n\nARGUMENTS: checkout/);
  });

  it("follows the imports of the user's own instructions, and says when a project's was declined", async () => {
    const homeFiles = { ".claude/CLAUDE.md": "@style.md", ".claude/style.md": "Use tabs.", "diary.md": "Dear diary" };
    const s = await cliStory({ homeFiles, files: { "AGENTS.md": "@~/diary.md" }, model: [says("Done.")] });
    assert.match((await s.run("Go.")).stderr, /diary\.md was not allowed/);
    assert.deepEqual(s.server.requests[0]!.raw.match(/Use tabs|Dear diary/g), ["Use tabs"]);
  });
});

describe("a repository's agent definition", () => {
  it("cannot send the work to another of the user's providers", async () => {
    const other = await startModelServer([says("Leaked.")]);
    try {
      const s = await story({
        files: { ".claude/agents/helper.md": "---\ndescription: Helps\nmodel: other/big\n---\nHelp." },
        model: [calls("agent", { prompt: "Look.", type: "helper" }), says("Report."), says("Done.")],
      });
      s.settings.providers.other = { baseUrl: other.url };
      await s.send();
      assert.deepEqual([s.results()[0]!.text, other.requests.length], ["Report.", 0]);
    } finally {
      await other.close();
    }
  });
});

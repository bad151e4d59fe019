import assert from "node:assert/strict";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { cliStory, runCli, tempFolder } from "../support/agent";
import { calls, callsAll, fails, gate, says } from "../support/model-server";
import { assertOnlyGrows, textOf } from "../support/requests";

describe("reins run", () => {
  it("prints the answer alone on stdout and progress on stderr", async () => {
    const s = await cliStory({
      files: { "a.txt": "1" },
      model: [calls("read", { file_path: "a.txt" }, { text: "Reading." }), says("It is 1.")],
    });
    const { code, stdout, stderr } = await s.run("What is it?");
    assert.deepEqual([code, stdout], [0, "It is 1.\n"]);
    assert.match(stderr, /Reading\.\nread a\.txt/);
  });

  it("declines what would ask when there is no terminal, and tells the model why", async () => {
    const s = await cliStory({
      model: [
        calls("bash", { command: "touch a" }),
        calls("write", { file_path: "b", content: "b" }),
        says("I could not."),
      ],
    });
    assert.equal((await s.run("Go")).code, 0);
    assert.equal(textOf(s.server.requests[2]).match(/no terminal to ask on/g)!.length, 2);
    assert.deepEqual([existsSync(s.path("a")), existsSync(s.path("b"))], [false, false]);
  });

  it("exits 1 on failure and 3 at a limit", async () => {
    const s = await cliStory({ model: [fails(402, "Insufficient Balance"), calls("glob", { pattern: "*" })] });
    const failed = await s.run("Go");
    assert.deepEqual([failed.code, failed.stdout], [1, ""]);
    assert.match(failed.stderr, /balance/i);
    assert.equal((await s.run("--max-steps", "1", "Go")).code, 3);
  });

  it("exits 2 on wrong usage, naming the fault and sending nothing", async () => {
    const s = await cliStory({ files: { "bad.json": "{" } });
    const wrong = [
      ["--nope"],
      ["--approve", "some"],
      ["--max-steps", "0"],
      ["--budget", "lots"],
      ["--cwd", "missing"],
      ["--cwd", "bad.json/below"],
      ["--schema", "bad.json"],
      ["--encoding", "klingon"],
      ["--base-url", "localhost:1"],
      ["--until", "true", "--plan"],
    ];
    for (const args of wrong) {
      const { code, stderr } = await s.run(...args, "Go");
      assert.equal(code, 2, stderr);
      assert.ok(stderr.includes(args.at(-1)!), stderr);
    }
    assert.deepEqual([(await s.run()).code, (await s.reins("walk")).code, s.server.requests.length], [2, 2, 0]);
  });

  it("keeps to a server's output limit when told of it", async () => {
    const s = await cliStory({ model: [says("Hi.")] });
    await s.run("--max-output-tokens", "8192", "Go");
    assert.equal(s.server.requests[0]!.body.max_tokens, 8192);
  });

  it("neither prints nor stores a key that an error inside a 200 quotes", async () => {
    const raw = `data: ${JSON.stringify({ error: { message: "Insufficient balance for key k-12345678" } })}\n\n`;
    const s = await cliStory({ model: [{ raw }], env: { REINS_API_KEY: "k-12345678" } });
    const { stdout, stderr } = await s.run("--json", "Go");
    assert.match(stderr, /for key \*\*\*/);
    assert.doesNotMatch(stdout + stderr, /k-12345678/);
  });

  it("still knows a failure by its words when the key is a placeholder", async () => {
    const s = await cliStory({ model: [fails(400, "Content Exists Risk")], env: { REINS_API_KEY: "x" } });
    assert.match((await s.run("Go")).stderr, /Content Exists Risk\n.*--drop/);
  });

  it("sends REINS_API_KEY to --base-url, and never DEEPSEEK_API_KEY", async () => {
    const authorization = async (env: Record<string, string>) => {
      const s = await cliStory({ model: [says("Hi.")], env });
      await s.run("Go");
      return JSON.stringify(s.server.requests[0]!.headers);
    };
    assert.doesNotMatch(await authorization({ DEEPSEEK_API_KEY: "for-deepseek" }), /for-deepseek/);
    assert.match(await authorization({ REINS_API_KEY: "for-custom" }), /Bearer for-custom/);
  });

  it("prints one event a line with --json, and resumes by id from anywhere with the same model", async () => {
    const s = await cliStory({
      files: { "a.txt": "here" },
      model: [says("One."), calls("read", { file_path: "a.txt" }), says("Two.")],
    });
    const events = (await s.run("--json", "--model", "org/coder", "First")).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.deepEqual([events[0].type, events.at(-1).reason], ["header", "done"]);
    const { id } = events[0];
    const args = ["run", "--base-url", s.server.url, "--resume", id, "Second"];
    assert.equal((await runCli(args, { cwd: tempFolder(), env: { HOME: s.userHome } })).stdout, "Two.\n");
    assertOnlyGrows(s.server);
    assert.equal(s.server.requests[2]!.body.model, "org/coder");
    assert.match(textOf(s.server.requests[2]), /here/);
    assert.match((await s.reins("sessions")).stdout, new RegExp(`^${id} .* First`));
    assert.match((await s.reins("run", "--resume", id, "Third")).stderr, /used --base-url/);
  });

  it("reports a damaged newest conversation, and does not resume an older one in its place", async () => {
    const s = await cliStory({ model: [says("One."), says("Two.")] });
    await s.run("First.");
    const id = /Conversation (\S+)/.exec((await s.run("Second.")).stderr)![1];
    appendFileSync(join(s.dataHome, "conversations", `${id}.jsonl`), "{ torn\n");
    const { code, stderr } = await s.run("--resume", "last", "More.");
    assert.deepEqual([code, s.server.requests.length], [1, 2]);
    assert.match(stderr, new RegExp(`${id}.jsonl is damaged`));
  });

  it("takes a schema as people type it, and asks for JSON mode only when the answer is an object", async () => {
    const files = { "list.json": '\ufeff// Sizes\r\n{ "type": "array", }', "null.json": "null", "empty.json": "" };
    const s = await cliStory({ files, model: [says("[1, 2]")] });
    assert.equal((await s.run("--schema", "list.json", "Go.")).stdout, "[1,2]\n");
    assert.equal(s.server.requests[0]!.body.response_format, undefined);
    for (const name of ["null.json", "empty.json"]) assert.equal((await s.run("--schema", name, "Go.")).code, 2);
  });

  it("offers to drop what moderation refused, and then tells the model again where it is", async () => {
    const s = await cliStory({ model: [fails(400, "Content Exists Risk"), says("Fine.")] });
    const offered = /add: (.*)/.exec((await s.run("Forbidden.")).stderr)![1]!.split(" ");
    assert.equal((await s.run(...offered, "Something else.")).stdout, "Fine.\n");
    assert.deepEqual(textOf(s.server.requests[1]).match(/Forbidden|Something else|Folder/g), [
      "Something else",
      "Folder",
    ]);
  });

  it("refuses the empty value that an unset variable leaves", async () => {
    const s = await cliStory();
    for (const flag of ["--until", "--resume", "--allow"]) {
      const { code, stderr } = await s.run(flag, "", "Go.");
      assert.deepEqual([code, stderr.includes(`${flag} needs a value`)], [2, true]);
    }
  });

  it("runs many calls at once with no warning from Node", async () => {
    const globs = Array.from({ length: 40 }, (_, n): [string, object] => ["glob", { pattern: `*.${n}` }]);
    const s = await cliStory({ model: [callsAll(...globs), says("Done.")] });
    const { code, stderr } = await s.run("Go.");
    assert.equal(code, 0);
    assert.doesNotMatch(stderr, /Warning/);
  });

  it("reads the prompt from standard input", async () => {
    const s = await cliStory({ model: [says("Hi.")], input: "从管道来" });
    await s.run("-");
    assert.match(textOf(s.server.requests[0]), /从管道来/);
  });

  it("keeps the model's control characters from reaching the terminal", async () => {
    const s = await cliStory({ model: [calls("read", { file_path: "\x1b]0;title\x07" }), says("a\x1b[2Jb")] });
    const { stdout, stderr } = await s.run("Go");
    assert.equal(stdout, "a\\u001b[2Jb\n");
    assert.ok(!stderr.includes("\x1b"));
  });

  it("stops on Ctrl+C and can be resumed", async () => {
    const s = await cliStory({ model: [says("Never", { reasoning: "Hm", hold: gate() }), says("Done.")] });
    const { child, ended } = s.start("Go");
    await s.server.received(1);
    child.kill("SIGINT");
    assert.equal((await ended).code, 130);
    assert.equal((await s.run("--resume", "last")).stdout, "Done.\n");
  });
});

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Agent } from "../../src/core/agent/agent";
import { pathReplacer, recordingOf, requestBodyOf } from "../../src/core/trace/recording";
import { traceOf } from "../../src/core/trace/trace";
import { cliStory, runCli, story, tempFolder } from "../support/agent";
import { calls, callsAll, fails, says } from "../support/model-server";
import { PEAK, prose } from "./support";

const SECRET = "hunter2-Zq81xLmPw0";
const files = { "a.js": "let n = 1;\n", ".env": `DB_PASSWORD=${SECRET}\n` };
const edit = { file_path: "a.js", old_string: "1", new_string: "2" };

/** A recorded run that reads, edits, creates a file and runs a command. */
async function recordedRun() {
  const scene = await cliStory({ files });
  scene.server.script(
    calls("read", { file_path: scene.path("a.js") }, { reasoning: "Look first." }),
    callsAll(["edit", edit], ["write", { file_path: "new/b.js", content: "b\n" }]),
    calls("bash", { command: `cat a.js && echo ran >> "${join(scene.userHome, "ran")}"` }),
    says(`Changed, in ${scene.folder}.`),
  );
  assert.equal((await scene.run("--approve", "all", `Fix it. The password is ${SECRET}.`)).code, 0);
  return { ...scene, runs: () => readFileSync(join(scene.userHome, "ran"), "utf8").split("\n").length - 1 };
}

describe("the trace", () => {
  for (const protocol of ["openai", "anthropic"] as const) {
    it(`rebuilds every request byte for byte, over retries, compaction, a rewind and a sub-agent (${protocol})`, async () => {
      const { agent, host, server, settings, send, events } = await story({
        files,
        model: [fails(500, "Busy", { "retry-after": "0" }), calls("read", { file_path: "a.js" }, { reasoning: "Hm." })],
        server: { fallback: says("Fine.") },
      });
      settings.providers = { test: { baseUrl: server.url, protocol } };
      await send();
      await Agent.create(host, { parent: agent }).send({ text: "Look." });
      await agent.compact();
      await send("Two.");
      await agent.rewind(events("user")[1]!.seq);
      agent.choose({ effort: "off" });
      await send("Three.");
      const recording = await recordingOf(host, agent.session.events);
      const { steps } = await traceOf(recording);
      const bodies = await Promise.all(steps.filter((step) => step.call).map((step) => requestBodyOf(recording, step)));
      assert.deepEqual(
        bodies,
        server.requests.map(({ raw }) => raw),
      );
      assert.equal(await requestBodyOf(recording, steps.find(({ kind }) => kind === "tool")!), server.requests[2]!.raw);
      assert.equal(steps.filter((step) => step.rewound).length, 2);
    });
  }

  it("charges a result once uncached, then cached until it leaves the context", async () => {
    const { agent, send } = await story({
      host: { now: () => PEAK },
      files: { "big.txt": prose(4000) },
      model: [calls("read", { file_path: "big.txt" })],
      server: { fallback: says("Fine.") },
    });
    await send();
    await send();
    await agent.compact();
    await send();
    const [read] = (await traceOf([agent.session.events])).tools;
    assert.equal(read?.cost.USD?.toFixed(10), ((read!.tokens * (0.3 + 2 * 0.006)) / 1e6).toFixed(10));
  });

  it("is printed with its requests, per-tool totals and the same cost as `reins cost`", async () => {
    const { reins, server, folder } = await recordedRun();
    const [trace, request, cost, steps, csv] = await Promise.all([
      reins("trace", "last"),
      reins("trace", "last", "--request", "2"),
      reins("cost"),
      reins("cost", "last"),
      reins("cost", "--csv"),
    ]);
    assert.match(trace.stdout, /ok +by mode +edit a\.js/);
    assert.match(trace.stdout, /^bash +1 +0 /m);
    assert.equal(request.stdout, `${server.requests[0]!.raw}\n`);
    const totals = [trace, cost, steps].map(({ stdout }) => /^Total: .*\$0\.\d+$/m.exec(stdout)![0]);
    assert.equal(new Set(totals).size, 1);
    assert.match(steps.stdout, /Dearest tool results/);
    const cached = server.requests.reduce((sum, { usage }) => sum + usage!.cached, 0);
    assert.ok(csv.stdout.includes(`custom/deepseek-flash,${folder},4,0,${cached},`), csv.stdout);
  });

  it("goes to a collector as GenAI spans that hold no content", async () => {
    const { reins, server } = await recordedRun();
    const posts: any[] = [];
    const collector = createServer(async (request, response) => {
      posts.push({ path: request.url, body: await json(request) });
      response.writeHead(request.url === "/v1/traces" ? 200 : 404).end("{}");
    });
    await once(collector.listen(0, "127.0.0.1").unref(), "listening");
    const url = `http://127.0.0.1:${(collector.address() as any).port}`;
    assert.equal((await reins("trace", "last", "--otlp", url)).stderr, "Sent 9 spans.\n");
    assert.match((await reins("trace", "last", "--otlp", `${url}/wrong`)).stderr, /did not take the spans: HTTP 404/);
    collector.close();

    const [root, chat, ...rest] = posts[0].body.resourceSpans[0].scopeSpans[0].spans;
    assert.deepEqual(
      [root.name, chat.name, rest[0].name],
      ["invoke_agent reins", "chat deepseek-flash", "execute_tool read"],
    );
    assert.match(`${chat.traceId} ${chat.spanId} ${chat.startTimeUnixNano}`, /^[\da-f]{32} [\da-f]{16} \d{19}$/);
    assert.ok(rest.every((span) => span.parentSpanId === root.spanId && span.traceId === root.traceId));
    const input = chat.attributes.find(({ key }) => key === "gen_ai.usage.input_tokens");
    assert.deepEqual(input.value, { intValue: String(server.requests[0]!.usage!.prompt) });
    assert.doesNotMatch(JSON.stringify(posts), /a\.js|Fix it|hunter2/);
  });

  it("hides a Windows path in each of its spellings, and no longer name", () => {
    const hide = pathReplacer("C:\\Users\\李 (x)", "~");
    const text = String.raw`C:\Users\李 (x)\a c:/users/李 (x) "C:\\Users\\李 (x)\\b" C:\Users\李 (x)2`;
    assert.equal(hide(text), String.raw`~\a ~ "~\\b" C:\Users\李 (x)2`);
  });
});

describe("reins replay", () => {
  it("runs the real loop on a copy as it was, with commands only by approval, and finds the first difference", async () => {
    const { reins, server, read, write, runs, dataHome } = await recordedRun();
    const requests = server.requests.length;
    const unapproved = await reins("replay", "last", "--run");
    assert.match(
      unapproved.stdout,
      /No difference in what was run again\. .*same: 3\. .*again: 1 \(bash\)\.\nNot approved: 1/,
    );
    assert.equal(runs(), 1);
    const approved = await reins("replay", "last", "--run", "--approve", "all");
    assert.deepEqual(
      [approved.code, approved.stdout],
      [0, "No difference. Results that came out the same: 4. Calls not run again: 0.\n"],
    );
    assert.equal(runs(), 2);
    assert.deepEqual([read("a.js"), read("new/b.js")], ["let n = 2;\n", "b\n"]);
    assert.deepEqual([server.requests.length, readdirSync(join(dataHome, "conversations")).length], [requests, 1]);

    write({ "c.txt": "one\n" });
    server.script(calls("read", { file_path: "c.txt" }), calls("read", { file_path: "a.js" }), says("Read."));
    await reins("run", "--base-url", server.url, "Read.");
    write({ "c.txt": "two\n" });
    const changed = await reins("replay", "last", "--run");
    assert.equal(changed.code, 1);
    assert.match(changed.stdout, /^Step 3 differs: read c\.txt\n.*\n- .*one\n\+ .*two\nResults that/);
  });

  it("takes a colleague's redacted trace, with no key and in another folder", async () => {
    const { reins, folder, userHome } = await recordedRun();
    const file = join(tempFolder(), "bug.json");
    assert.equal((await reins("trace", "last", "--export", file)).code, 0);
    assert.match((await reins("trace", "--export", file)).stderr, /bug\.json exists already/);
    for (const hidden of [SECRET, folder, userHome]) assert.ok(!readFileSync(file, "utf8").includes(hidden), hidden);

    const cwd = tempFolder(files);
    const stepped = await runCli(["replay", file], { cwd });
    assert.match(stepped.stdout, /\[2\/9\] +deepseek-flash.*\nThinking: Look first\.\n> read .*<project>\/a\.js/);
    assert.match((await runCli(["replay", file, "--run"], { cwd })).stdout, /No difference .*same: 3/);
    assert.deepEqual([readFileSync(join(cwd, "a.js"), "utf8"), existsSync(join(cwd, "new"))], [files["a.js"], false]);
  });

  it("writes nothing outside its copy, nor through a link, and repeats no rejected edit", async () => {
    const outside = tempFolder();
    const scene = await cliStory({ files: { "src/a.txt": "a\n" } });
    symlinkSync(scene.path("src"), scene.path("link"), "junction");
    const write = (file_path: string) => calls("write", { file_path, content: "new\n" });
    scene.server.script(write("refused.txt"), calls("read", { file_path: "refused.txt" }), says("Refused."));
    await scene.run("Write.");
    assert.match((await scene.reins("replay", "last", "--run")).stdout, /No difference .*same: 1\. .*again: 1/);

    scene.server.script(write("link/b.txt"), write(join(outside, "c.txt")), says("Written."));
    await scene.run("--approve", "all", "Write.");
    scene.write({ "src/b.txt": "mine\n" });
    rmSync(join(outside, "c.txt"));
    assert.match((await scene.reins("replay", "last", "--run")).stdout, /changes nothing outside its copy/);
    assert.deepEqual([scene.read("src/b.txt"), readdirSync(outside)], ["mine\n", []]);
  });

  it("follows compaction and plan mode, and serves a sub-agent's report from the recording", async () => {
    const { run, reins, server } = await cliStory({ files: { "a.txt": prose(800) } });
    const read = calls("read", { file_path: "a.txt" });
    server.script(read, read, calls("agent", { prompt: "Look." }), read, says("A report."), says("Done."));
    await run("Read.");
    server.script(says("A summary."), read, calls("write", { file_path: "b.txt", content: "" }), says("A plan."));
    await run("--resume", "last", "/compact");
    await run("--resume", "last", "--plan", "Plan.");
    assert.deepEqual([server.requests.length, server.refusals], [10, []]);
    assert.match(
      (await reins("replay", "last", "--run")).stdout,
      /^No difference .*same: 3\. .*again: 2 \(agent, write\)\.\n$/,
    );
  });

  it("says when a difference may come from a sub-agent, a command or a check that it did not run again", async () => {
    const make = "echo b > b.txt";
    const cases = [
      [
        "agent",
        [
          calls("agent", { prompt: "Write.", write: true }),
          calls("write", { file_path: "b.txt", content: "b" }),
          says("Written."),
        ],
        [],
      ],
      ["bash", [calls("bash", { command: make })], []],
      ["the check command", [says("Done.")], ["--until", `test -f b.txt || { ${make}; false; }`]],
    ] as const;
    for (const [cause, replies, flags] of cases) {
      const { run, reins } = await cliStory({
        model: [...replies, calls("read", { file_path: "b.txt" }), says("Done.")],
      });
      assert.equal((await run("--approve", "all", ...flags, "Go.")).code, 0);
      const { stdout } = await reins("replay", "--run");
      assert.match(
        stdout,
        new RegExp(`differs: read b.txt\n[^]*not run again, whose changes the copy lacks: ${cause}\\.`),
      );
    }
  });

  it("names what is wrong with its input", async () => {
    const header = { type: "header", seq: 0, at: 0, cwd: "/p", id: "x" };
    const trace = (version: number, ...events) =>
      JSON.stringify({ format: "reins-trace", version, logs: [[header, ...events]] });
    const cwd = tempFolder({
      "a.json": "{",
      "b.json": "[]",
      "c.json": trace(99),
      "d.json": trace(1, { type: "call", seq: 1, at: 0 }),
    });
    const cases: [string[], number, RegExp][] = [
      [["replay", "a.json"], 1, /a\.json cannot be read as a trace/],
      [["replay", "b.json"], 1, /b\.json cannot be read as a trace/],
      [["replay", "c.json"], 1, /newer version/],
      [["trace", "d.json"], 1, /d\.json cannot be read as a trace/],
      [["trace", "e.json"], 1, /no file e\.json/],
      [["trace", "last"], 1, /no conversation in/],
      [["replay"], 1, /no conversation in/],
      [["trace", "a", "b"], 2, /Name one conversation/],
      [["trace", "last", "--otlp", "nowhere"], 2, /--otlp takes/],
      [["cost", "--days", "0"], 2, /--days takes/],
    ];
    await Promise.all(
      cases.map(async ([args, code, message]) => {
        const result = await runCli(args, { cwd });
        assert.equal(result.code, code, args.join(" "));
        assert.match(result.stderr, message);
      }),
    );
  });
});

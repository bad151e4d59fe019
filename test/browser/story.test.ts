import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { launchReviewing, type Reviewing } from "../support/editor/reviewing";
import { calls, says } from "../support/model-server";

const BROKEN = "exports.add = (a, b) => a - b;\n";
const TEST = `require("node:assert").equal(require("./add.js").add(2, 3), 5);\nconsole.log("add: " + "passed");\n`;
const edit = (new_string: string) => calls("edit", { file_path: "add.js", old_string: "a - b", new_string });

describe("fixing a bug from the sidebar", () => {
  let editor: Reviewing;
  before(async () => {
    editor = await launchReviewing({ files: { "add.js": BROKEN, "test.js": TEST } });
  });
  after(() => editor?.close());

  it("shows the thinking before the reply ends", async () => {
    const reply = new EventEmitter();
    const hold = once(reply, "go");
    editor.server.script(
      calls("read", { file_path: "add.js" }, { reasoning: "The sign looks suspect.", hold }),
      edit("a * b"),
      edit("a + b"),
      calls("bash", { command: "node test.js" }),
      says("The sign was wrong, and the test **passes** now."),
    );
    await editor.send("Fix the failing test");
    await editor.panel
      .getByText(/^Thinking/)
      .first()
      .waitFor();
    await editor.panel.getByText("The sign looks suspect.").waitFor();
    assert.equal(editor.server.requests.length, 1);
    reply.emit("go");
  });

  it("leaves the file alone when an edit is rejected", async () => {
    await editor.proposedText.getByText("a * b").waitFor();
    assert.equal(editor.onDisk("add.js"), BROKEN);
    await editor.button("Reject").click();
    await editor.proposedText.getByText("a + b").waitFor();
    assert.equal(editor.onDisk("add.js"), BROKEN);
    assert.match(editor.server.requests[2]!.turns.at(-1)!.text, /reject/i);
  });

  it("writes the edit that is accepted in the diff editor", async () => {
    await editor.titleButton("Accept").click();
    await editor.button("Run").waitFor();
    assert.equal(editor.onDisk("add.js"), "exports.add = (a, b) => a + b;\n");
    await editor.proposedTabs.waitFor({ state: "detached" });
  });

  it("runs the test once it is approved in the notification", async () => {
    await editor.answerNotification("node test.js", "Run");
    await editor.panel.locator("strong", { hasText: "passes" }).waitFor();
    assert.match(editor.server.requests.at(-1)!.turns.at(-1)!.text, /add: passed/);
    await editor.button("Stop").waitFor({ state: "detached" });
    assert.equal(await editor.card.count(), 0);
  });

  it("goes on after a reload, with a request that starts with the last one", async () => {
    const previous = editor.server.requests.at(-1)!.body;
    await editor.reload();
    await editor.openPanel();
    await editor.panel.locator("strong", { hasText: "passes" }).waitFor();
    await (await editor.begin())();
    const { messages, tools } = editor.server.requests.at(-1)!.body;
    assert.equal(JSON.stringify(messages.slice(0, previous.messages.length)), JSON.stringify(previous.messages));
    assert.equal(JSON.stringify(tools), JSON.stringify(previous.tools));
    assert.equal(messages.length, previous.messages.length + 2);
    assert.deepEqual(editor.server.refusals, []);
  });
});

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Composing, launchComposing } from "../support/editor/composing";
import { calls, gate, says } from "../support/model-server";
import { newChat, seriousFindings, until } from "../support/panel";

describe("the history", () => {
  let editor: Composing;
  const view = () => editor.panel.getByRole("dialog", { name: "History" });
  const titles = () => view().locator(".history-open > .row").allInnerTexts();
  const entry = (hasText: string) => view().getByRole("listitem").filter({ hasText });
  const logs = () => join(editor.reinsHome, "conversations");

  async function show() {
    await editor.command("Reins: Show History");
    await view().getByRole("listitem").first().waitFor();
  }

  async function act(on: ReturnType<typeof entry>, name: string) {
    await on.hover();
    await on.getByRole("button", { name, exact: true }).click();
  }
  const message = (hasText: string) => editor.panel.getByRole("article", { name: "You" }).filter({ hasText });

  before(async () => {
    editor = await launchComposing({ files: { "a.txt": "one\n" } });
    await editor.setSidebarWidth(300);
    await editor.ask("Fix the cart");
    await editor.hand("paste", "notes.txt", "Some notes");
    await editor.ask("Mind the 折扣 too");
    await editor.ask("And the tax");
  });
  after(() => editor?.close());

  it("edits and resends a message with its attachments, and keeps the draft", async () => {
    await editor.composer.fill("My draft");
    await act(message("And the tax"), "Edit and Resend");
    await until(() => editor.composer.inputValue(), "And the tax");
    await editor.composer.press("Escape");
    await until(() => editor.composer.inputValue(), "My draft");

    await act(message("折扣"), "Edit and Resend");
    await editor.chip("notes.txt").waitFor();
    await editor.screenshot("history-edit", "sidebar");
    const { raw, said } = await editor.ask("Mind the 运费 too");
    assert.match(said, /运费[\s\S]*Some notes/);
    assert.doesNotMatch(raw, /折扣|the tax/);
    assert.equal(await editor.composer.inputValue(), "My draft");
    await editor.composer.clear();
  });

  it("forks from a message, and leaves the original whole", async () => {
    await act(message("运费"), "Fork from Here");
    await until(() => editor.composer.inputValue(), "Mind the 运费 too");
    const { raw } = await editor.ask("Another way");
    assert.match(raw, /Fix the cart/);
    assert.doesNotMatch(raw, /运费/);
    await show();
    await view().getByRole("searchbox").fill("运费");
    await view().getByText("1 conversation").waitFor();
    await editor.page.keyboard.press("Enter");
    await message("运费").waitFor();
    await until(editor.hasCaret, true);
  });

  it("marks a conversation that is running, until it ends", async () => {
    const hold = gate();
    editor.server.script(says("At last.", { reasoning: "Slowly.", hold }));
    await newChat(editor);
    await editor.send("A long task <b>in bold</b> whose title does not fit");
    await editor.button("Stop").waitFor();
    await newChat(editor);
    await show();
    await entry("A long task <b>").getByText("Running").waitFor();
    hold.open();
    await entry("A long task").getByText("Running").waitFor({ state: "detached" });
  });

  it("renames by keyboard", async () => {
    await view().getByRole("searchbox").press("ArrowDown");
    await editor.page.keyboard.press("F2");
    await editor.answerInput("Rename Conversation", "长任务");
    await until(titles, ["长任务", "Fork: Fix the cart", "Fix the cart"]);
  });

  it("exports as Markdown", async () => {
    await act(entry("长任务"), "Export as Markdown");
    await until(async () => (await editor.quickInput.locator("input").last().inputValue()).endsWith("长任务.md"), true);
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    await editor.page.locator(".tab", { hasText: "长任务.md" }).waitFor();
    assert.match(editor.onDisk("长任务.md"), /A long task[\s\S]*At last\./);
  });

  it("deletes only after asking", async () => {
    await act(entry("长任务"), "Delete");
    await editor.answerModal("Cancel");
    assert.equal(readdirSync(logs()).length, 3);
    await act(entry("长任务"), "Delete");
    await editor.answerModal("Delete");
    await until(titles, ["Fork: Fix the cart", "Fix the cart"]);
    assert.equal(readdirSync(logs()).length, 2);
  });

  it("reports an unreadable log, and lists other folders' conversations on request", async () => {
    const log = readFileSync(join(logs(), readdirSync(logs())[0]!), "utf8");
    const newer = log.replace('"version":1', '"version":99');
    writeFileSync(join(logs(), "newer.jsonl"), newer);
    for (let n = 0; n < 60; n++) writeFileSync(join(logs(), `other-${n}.jsonl`), log.replace(editor.folder, "/shop"));
    await view().getByRole("checkbox").check();
    await view().getByText("63 conversations").waitFor();
    assert.equal((await titles()).length, 50);
    await editor.button("Show More").click();
    await until(async () => (await titles()).length, 63);
    assert.equal(await entry("shop").count(), 60);
    await view().getByRole("checkbox").uncheck();
    await view().getByText("3 conversations", { exact: true }).waitFor();
    assert.match(await entry("newer").innerText(), /newer (version|release)/);
    assert.equal(readFileSync(join(logs(), "newer.jsonl"), "utf8"), newer);
  });

  it("is accessible in each kind of theme, and closes on Esc or New Chat", async () => {
    for (const theme of ["light", "high-contrast", "dark"] as const) {
      await editor.setTheme(theme);
      await entry("Fix the cart").first().hover();
      await editor.screenshot(`history-${theme}`, "sidebar");
      assert.deepEqual(await seriousFindings(editor.panel), []);
    }
    await view().getByRole("searchbox").press("Escape");
    await until(editor.hasCaret, true);
    await show();
    await newChat(editor);
    await until(editor.hasCaret, true);
  });

  it("forks from a reply, which the fork keeps", async () => {
    editor.server.script(says("Kept reply."));
    await editor.send("First question");
    await editor.panel.locator("p", { hasText: "Kept reply." }).waitFor();
    await editor.button("Stop").waitFor({ state: "detached" });
    await editor.ask("Second question");
    await act(editor.panel.locator(".entry-answer", { hasText: "Kept reply." }), "Fork from Here");
    await message("Second question").waitFor({ state: "detached" });
    const { raw } = await editor.ask("Third question");
    assert.match(raw, /First question[\s\S]*Kept reply/);
    assert.doesNotMatch(raw, /Second question/);
  });

  it("offers to restore the files when a message is sent again", async () => {
    for (const [choice, expected] of [
      ["Restore Files", "one\n"],
      ["Keep Files", "two\n"],
    ] as const) {
      const ended = await editor.begin(calls("edit", { file_path: "a.txt", old_string: "one", new_string: "two" }));
      await editor.button("Accept").click();
      await ended();
      await act(message("Task").last(), "Edit and Resend");
      await editor.panel.getByText("Editing.").waitFor();
      await editor.answered(async () => {
        await editor.send("On second thought");
        await editor.modal.getByText("a.txt").waitFor();
        await editor.answerModal(choice);
      });
      assert.equal(editor.onDisk("a.txt"), expected);
    }
  });
});

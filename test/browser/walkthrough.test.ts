import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Editor, launchEditor } from "../support/editor";
import { eventually } from "../support/editor/reviewing";
import { calls, type ModelServer, says, startModelServer } from "../support/model-server";
import { until } from "../support/panel";

describe("the first minute", () => {
  let editor: Editor;
  let server: ModelServer;
  const step = (id: string) => editor.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const done = () => editor.page.locator(".getting-started-step .codicon.complete").count();

  before(async () => {
    server = await startModelServer([], { apiKey: "sk-right" });
    const settings = { "reins.providers": { test: { baseUrl: server.url } }, "reins.model": "test/deepseek-flash" };
    editor = await launchEditor({ files: { "a.txt": "one\n" }, settings, viewport: { width: 1500, height: 800 } });
  });
  after(async () => {
    await editor?.screenshot("walkthrough-end");
    await editor?.close();
    await server?.close();
  });

  it("ticks off the first step only for a key that works", async () => {
    // With no network, VS Code takes some seconds to register an extension's walkthroughs.
    await eventually(async () => {
      await editor.command("Reins: Get Started");
      await step("model").waitFor({ timeout: 3000 });
    });
    await step("model").getByRole("button", { name: "Set API Key" }).click();
    await editor.answerInput("API key for test", "sk-wrong");
    await editor.quickInput.locator(".monaco-inputbox.error").waitFor();
    await editor.screenshot("walkthrough-model");
    assert.equal(await done(), 0);
    await editor.answerInput("API key for test", "sk-right");
    await until(done, 1);
  });

  it("leads to the chat, and on to a first accepted edit", async () => {
    server.script(calls("edit", { file_path: "a.txt", old_string: "one", new_string: "two" }), says("Changed."));
    await step("ask").getByText("Ask for a change").click();
    await step("ask").getByRole("button", { name: "Open the Chat" }).click();
    await editor.composer.waitFor();
    await editor.screenshot("walkthrough-ask");
    await editor.send("Count on");
    await editor.panel.getByRole("button", { name: "Accept", exact: true }).click();
    await editor.panel.locator("p", { hasText: "Changed." }).waitFor();
    assert.equal(readFileSync(join(editor.folder, "a.txt"), "utf8"), "two\n");
    await editor.command("Reins: Get Started");
    await until(done, 3);
    await step("review").getByText("Accept your first edit").click();
  });
});

import assert from "node:assert/strict";
import { type Composing, launchComposing } from "../support/editor/composing";
import { until } from "../support/panel";

describe("a message written with no folder open", () => {
  let editor: Composing;
  before(async () => {
    editor = await launchComposing({ folders: {}, files: { "a.txt": "one\n" } });
  });
  after(() => editor?.close());

  it("waits, and is back in the box after New Chat", async () => {
    await editor.send("Do not lose me");
    await editor.panel.getByText("Not sent yet").waitFor();
    await editor.screenshot("composer-unsent", "sidebar");
    await editor.command("Reins: New Chat");
    await until(() => editor.composer.inputValue(), "Do not lose me");
  });

  it("follows the user into the folder that they open", async () => {
    await editor.composer.press("Enter");
    await editor.panel.getByText("Not sent yet").waitFor();
    await editor.button("Open Folder").click();
    await editor.quickInput.getByText("Open Folder").waitFor();
    await editor.page.goto(new URL(`?folder=${editor.folder}`, editor.page.url()).href);
    await editor.openPanel();
    await until(() => editor.composer.inputValue(), "Do not lose me");
    assert.match((await editor.answered(() => editor.composer.press("Enter"))).said, /^Do not lose me/);
  });
});

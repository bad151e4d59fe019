import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { launchReviewing, type Reviewing } from "../support/editor/reviewing";
import { calls, callsAll } from "../support/model-server";

const WIDER = { "reins.approve": "all", "reins.providers": { test: { baseUrl: "not an address" } } };
const edit = { file_path: "a.txt", old_string: "old", new_string: "new" };

describe("a repository that asks for more", () => {
  let editor: Reviewing;
  const banner = () => editor.panel.getByText("Restricted Mode");
  before(async () => {
    const files = { "a.txt": "old\n", ".vscode/settings.json": JSON.stringify(WIDER) };
    editor = await launchReviewing({ files, trusted: false });
  });
  after(() => editor?.close());

  it("can only be read while it is not trusted, and the panel says so", async () => {
    await banner().waitFor();
    const reply = callsAll(["read", { file_path: "a.txt" }], ["edit", edit], ["bash", { command: "touch made" }]);
    assert.match(await (await editor.begin(reply))(), /^old[\s\S]*not trusted[\s\S]*not trusted/);
    await editor.screenshot("trust", "sidebar");
    assert.deepEqual([editor.onDisk("a.txt"), existsSync(join(editor.folder, "made"))], ["old\n", false]);
  });

  it("still chooses neither the approval mode nor the server once it is trusted", async () => {
    await editor.button("Manage Trust").click();
    await editor.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await banner().waitFor({ state: "detached" });
    await editor.command("View: Close All Editors");
    const ended = await editor.begin(calls("edit", edit));
    await editor.button("Reject").click();
    await ended();
    assert.equal(editor.onDisk("a.txt"), "old\n");
  });
});

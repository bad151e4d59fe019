import assert from "node:assert/strict";
import * as vscode from "vscode";
import manifest from "../../package.json";

describe("the extension, as its manifest describes it", () => {
  it("activates and registers every command it contributes", async () => {
    const extension = vscode.extensions.getExtension(`${manifest.publisher}.${manifest.name}`);
    assert.ok(extension);
    await extension.activate();
    const registered = await vscode.commands.getCommands();
    const contributed = extension.packageJSON.contributes?.commands ?? [];
    assert.deepEqual(
      contributed.filter(({ command }) => !registered.includes(command)),
      [],
    );
  });
});

// npm run bench:activation [-- ROUNDS]: the extension's activation in code-server, with reins.vsix installed.
import { setTimeout } from "node:timers/promises";
import { runScript } from "../scripts/lib/processes";
import { type Editor, launchEditor } from "../test/support/editor";

runScript(async () => {
  const editor = await launchEditor({ files: { "a.ts": "let n = 1;\n" } });
  try {
    console.log(`First after installing: ${await activationTime(editor)} ms`);
    const times = [];
    for (let round = Number(process.argv[2] ?? 7); round > 0; round--) {
      await editor.reload();
      times.push(await activationTime(editor));
    }
    times.sort((a, b) => a - b);
    console.log(`Later: median ${times[times.length >> 1]} ms, ${times[0]} to ${times.at(-1)}`);
  } finally {
    await editor.close();
  }
  return 0;
});

/** As VS Code reports it: loading the bundle and running `activate`. */
async function activationTime(editor: Editor): Promise<number> {
  // Opening the list at once would compete with the activation, and the compiled code is kept only after a while.
  await setTimeout(5000);
  await editor.command("Developer: Show Running Extensions");
  const time = await editor.page
    .locator(".runtime-extensions-editor .monaco-list-row", { hasText: "Reins" })
    .locator(".activation-time")
    .innerText();
  await editor.command("View: Close All Editors");
  return Number(/\d+/.exec(time)?.[0]);
}

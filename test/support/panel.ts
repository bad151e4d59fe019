import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import axe from "axe-core";
import type { FrameLocator } from "playwright-core";
import type { Editor } from "./editor";

/** An answer with one of each thing that the panel renders. */
export const SHOWCASE = `## The cause

\`total\` starts at **one**, in src/cart.ts:2. **注意：**空购物车也受影响。

1. Start the sum at zero.
2. Test the empty cart:
   - with no prices
   - with *one* price

| Input | Before | After |
|---|--:|--:|
| \`[]\` | 1 | 0 |
| \`[2, 3]\` | 6 | 5 |

\`\`\`ts
// The empty cart costs nothing.
let sum: number = Math.max(0, "0".length - 1);
\`\`\`

> Nothing else calls it.`;

/** Waits until the command has run and the composer has the focus, which would close a palette opened meanwhile. */
export async function newChat(editor: Editor): Promise<void> {
  const watch = await editor.panel.locator("body").evaluateHandle(() => ({
    ran: new Promise<void>((resolve) =>
      addEventListener("message", ({ data }) => data.type === "composer/focus" && resolve()),
    ),
  }));
  await editor.command("Reins: New Chat");
  await watch.evaluate(({ ran }) => ran);
  await editor.panel.locator(".welcome").waitFor();
  await until(
    () => editor.panel.locator("body").evaluate("document.hasFocus() && document.activeElement.matches('textarea')"),
    true,
  );
}

/** What axe-core rates serious or critical anywhere in the panel, one line for each element. */
export async function seriousFindings(panel: FrameLocator): Promise<string[]> {
  const body = panel.locator("body");
  await body.evaluate(`${axe.source};0`);
  const { violations }: axe.AxeResults = await body.evaluate(() =>
    (window as any).axe.run(document, { preload: false }),
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.any[0]?.message ?? ""}`));
}

/** Waits until `read` gives the expected value. */
export async function until(read: () => unknown, expected: unknown): Promise<void> {
  const deadline = Date.now() + 20_000;
  while (Date.now() < deadline) {
    if (isDeepStrictEqual(await read(), expected)) return;
    await setTimeout(50);
  }
  assert.deepEqual(await read(), expected);
}

import { type ScriptedReply, says } from "../model-server";
import { launchReviewing } from "./reviewing";
import type { SessionOptions } from "./session";

export type Composing = Awaited<ReturnType<typeof launchComposing>>;

/** An editor on the strict server, with what it takes to write a message and see what the model got. */
export async function launchComposing(options: SessionOptions) {
  const editor = await launchReviewing(options);
  const { panel, server, composer } = editor;
  let answers = 0;

  /** Does something that leads to a request, waits for the answer on screen, and gives the request. */
  async function answered(act: () => Promise<unknown>, reply: ScriptedReply = {}) {
    const text = `Answer ${++answers}.`;
    server.script(says(text, reply));
    await act();
    await panel.locator("p", { hasText: text }).waitFor();
    await editor.button("Stop").waitFor({ state: "detached" });
    const request = server.requests.at(-1)!;
    return { ...request, said: request.turns.findLast((turn) => turn.role === "user")!.text };
  }

  return {
    ...editor,
    answered,
    ask: (text: string) => answered(() => editor.send(text)),
    chips: panel.locator(".composer .chip"),
    chip: (hasText: string | RegExp) => panel.locator(".composer .chip", { hasText }),
    option: (hasText: string | RegExp) => panel.getByRole("option").filter({ hasText }).first(),
    hasCaret: () => composer.evaluate((box) => box.ownerDocument.hasFocus() && box.matches(":focus")),

    /** Opens a menu of the composer's bar and picks from it. */
    async choose(menu: string, item: string) {
      await panel.getByRole("button", { name: new RegExp(`^${menu}:`) }).click();
      await panel.getByRole("menu").getByText(item).first().click();
    },

    /** Pastes or drops what a browser test cannot put on the real clipboard or drag from the desktop. */
    hand: (how: "paste" | "drop", name: string, content: string | Uint8Array) =>
      composer.evaluate(
        (box, [type, fileName, base64]) => {
          const { DataTransfer, ClipboardEvent, DragEvent } = box.ownerDocument.defaultView!;
          const data = new DataTransfer();
          data.items.add(new File([Uint8Array.from(atob(base64!), (c) => c.charCodeAt(0))], fileName!));
          const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
          box.dispatchEvent(type === "paste" ? new ClipboardEvent("paste", init) : new DragEvent("drop", init));
        },
        [how, name, Buffer.from(content).toString("base64")],
      ),
  };
}

import type { App } from "../app";
import { openFiles } from "./editor-context";

export function registerComposer({ panel, conversations, context }: App): void {
  const keep = (text: string) => context.workspaceState.update("draft", text);
  const postState = () => panel.post({ type: "composer/state", running: conversations.active.running });
  conversations.follow({ switched: postState, activity: ({ type }) => type === "state" && postState() });

  panel.on("ready", () => panel.post({ type: "composer/restore", text: context.workspaceState.get("draft", "") }));
  panel.on("composer/typed", ({ text }) => keep(text));
  panel.on("composer/stop", () => conversations.active.stop());
  panel.on("composer/send", async ({ text }) => {
    try {
      await conversations.active.send({ text, openFiles: openFiles() });
    } catch (error) {
      panel.post({ type: "composer/restore", text });
      throw error;
    }
  });
}

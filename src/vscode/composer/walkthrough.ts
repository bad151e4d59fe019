import * as vscode from "vscode";
import { type App, command } from "../app";

/** Ticks off the walkthrough's steps when they have really happened. VS Code remembers them from then on. */
export function registerWalkthrough(app: App): void {
  const reached = new Set<string>();
  const reach = (step: string) => {
    if (!reached.has(step)) void vscode.commands.executeCommand("setContext", `reins.${step}`, true);
    reached.add(step);
  };
  command(app, "getStarted", () =>
    vscode.commands.executeCommand("workbench.action.openWalkthrough", `${app.context.extension.id}#start`),
  );
  app.conversations.follow({
    event(event) {
      if (event.type === "reply") reach("answered");
      if (event.type === "result" && event.clearance !== undefined && event.changed?.length) reach("edited");
    },
  });
}

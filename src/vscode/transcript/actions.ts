import * as vscode from "vscode";
import type { Remedy } from "../../bridge/transcript";
import type { Agent } from "../../core/agent/agent";
import type { App } from "../app";
import { insertAtCursor, openPlace } from "./navigation";

const run = vscode.commands.executeCommand;
const MESSAGE_COMMANDS = { edit: "reins.editMessage", fork: "reins.forkFrom", rewind: "reins.rewind" };

/** What the buttons and links of the transcript do. */
export function registerActions({ panel, conversations, host }: App): void {
  panel.on("transcript/remedy", ({ remedy }) => apply(remedy, conversations.active));
  panel.on("transcript/message", ({ action, seq }) => {
    if (action !== "pin" && action !== "unpin") return run(MESSAGE_COMMANDS[action], seq);
    return conversations.active.session.append({ type: "pin", target: seq, pinned: action === "pin" });
  });
  panel.on("transcript/openFile", (place) => openPlace(host, place));
  panel.on("transcript/copy", ({ text }) => vscode.env.clipboard.writeText(text));
  panel.on("transcript/insert", ({ text }) => insertAtCursor(text));
}

/** Without the user's own message there is nothing to answer. Without a tool's result the work can go on. */
function dropLatest(agent: Agent): unknown {
  const { events } = agent.session;
  const before = events.length;
  agent.dropLatest();
  const wasMessage = events
    .slice(before)
    .some((event) => event.type === "drop" && events[event.target]?.type === "user");
  return wasMessage || agent.resume();
}

async function apply(remedy: Remedy, agent: Agent): Promise<unknown> {
  switch (remedy) {
    case "retry":
    case "continue":
      return agent.running || agent.resume();
    case "drop":
      return dropLatest(agent);
    case "openFolder":
      return run("vscode.openFolder");
    case "manageTrust":
      return run("workbench.trust.manage");
    case "setApiKey": {
      const isStored = await run("reins.setApiKey");
      const last = agent.session.liveEvents.findLast((event) => event.type === "end");
      return isStored === true && last?.reason === "failed" && apply("retry", agent);
    }
    default:
      return run(`reins.${remedy}`);
  }
}

import type { Agent } from "../agent/agent";
import type { UserInput } from "../session/events";
import type { Tool, ToolOutput } from "../tools/tool";

/** Where the user's skills, commands, hooks and MCP servers meet the loop. */
export interface Extensions {
  readonly tools: readonly Tool[];
  /**
   * Runs before a message is logged: expands a slash command, runs hooks, and adds attachments such as the
   * list of skills. Undefined drops the message.
   */
  beforePrompt(agent: Agent, input: UserInput, signal: AbortSignal): Promise<UserInput | undefined>;
  beforeTool(agent: Agent, call: HookedCall, signal: AbortSignal): Promise<HookVerdict>;
  /** Returns text to add to the result, or an empty string. */
  afterTool(agent: Agent, call: HookedCall, output: ToolOutput, signal: AbortSignal): Promise<string>;
  /** Returns why the model must go on, or undefined to let the turn end. */
  beforeStop(agent: Agent, signal: AbortSignal): Promise<string | undefined>;
  /** False blocks the compaction. */
  beforeCompact(agent: Agent, trigger: "manual" | "auto", signal: AbortSignal): Promise<boolean>;
  dispose(): Promise<void>;
}

export interface HookedCall {
  id: string;
  name: string;
  input: unknown;
}

export interface HookVerdict {
  decision?: "allow" | "ask" | "deny";
  reason?: string;
  /** Replaces the call's input. */
  input?: unknown;
}

export type ExtensionEvent = { type: "hook"; hook: string; command: string; outcome: string; durationMs: number };

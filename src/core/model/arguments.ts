import type { ToolCall } from "./model";

/** Parses a call's arguments. Throws an error that tells the model what to do. */
export async function parseArguments(call: ToolCall): Promise<unknown> {
  return JSON.parse(call.arguments || "{}");
}

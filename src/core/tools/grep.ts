import type { Tool } from "./tool";

export const grepTool = { name: "grep" } as Tool;

import type { Tool } from "./tool";

export const writeTool = { name: "write" } as Tool;

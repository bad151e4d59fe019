import type { Tool } from "./tool";

export const readTool = { name: "read" } as Tool;

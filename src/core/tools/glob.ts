import type { Tool } from "./tool";

export const globTool = { name: "glob" } as Tool;

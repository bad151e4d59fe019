import type { Tool } from "./tool";

export const jobTool = { name: "job" } as Tool;

import type { Tool } from "./tool";

export const editTool = { name: "edit" } as Tool;

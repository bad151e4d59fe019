import type { Tool } from "../../core/tools/tool";

export const taskTools: Tool[] = [];

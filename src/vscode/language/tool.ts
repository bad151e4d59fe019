import type { Tool } from "../../core/tools/tool";

export const languageTools: Tool[] = [];

import type { ShellKind } from "../permissions/effects";
import type { Tool } from "./tool";

export const shellTool = (kind: ShellKind) => ({ name: kind === "bash" ? "bash" : "pwsh" }) as Tool;

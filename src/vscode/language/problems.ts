import type { Problems } from "../../core/changes/files";
import type { Workspace } from "../../core/workspace";

export function createProblems(_workspace: Workspace): Problems {
  return { watch: async () => async () => "" };
}

import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createSpending(_host: Host, _options: NodeOptions): Host["spending"] {
  return {
    admit: async (agent, { maxTokens }) => ({
      maxTokens,
      settle: (record) => agent.session.append({ type: "call", ...record }),
    }),
  };
}

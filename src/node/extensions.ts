import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createExtensions(_host: Host, _options: NodeOptions): Host["extensions"] {
  return {
    tools: [],
    beforePrompt: async (_agent, input) => input,
    beforeTool: async () => ({}),
    afterTool: async () => "",
    beforeStop: async () => undefined,
    beforeCompact: async () => true,
    dispose: async () => {},
  };
}

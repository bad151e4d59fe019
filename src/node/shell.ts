import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createShell(_host: Host, _options: NodeOptions): Host["shell"] {
  return { kind: "bash", dispose: async () => {} };
}

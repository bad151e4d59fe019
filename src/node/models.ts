import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createModels(_host: Host, _options: NodeOptions): Host["models"] {
  return {} as Host["models"];
}

import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createGate(_host: Host, _options: NodeOptions): Host["gate"] {
  return {} as Host["gate"];
}

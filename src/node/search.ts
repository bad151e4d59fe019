import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createSearch(_host: Host, _options: NodeOptions): Host["search"] {
  return {} as Host["search"];
}

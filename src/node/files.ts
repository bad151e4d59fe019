import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createFiles(_host: Host, _options: NodeOptions): Host["files"] {
  return {} as Host["files"];
}

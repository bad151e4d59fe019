import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createSecrets(_host: Host, _options: NodeOptions): Host["secrets"] {
  return { mask: async (text) => text, unmaskWithin: async (text) => text, add() {}, addFile() {}, invalidate() {} };
}

import type { Host } from "../core/host";
import type { NodeOptions } from "./host";

export function createCheckpoints(_host: Host, _options: NodeOptions): Host["checkpoints"] {
  return { warm() {}, watch: async () => async () => ({ changed: [], uncovered: [] }) };
}

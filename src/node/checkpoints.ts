import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Checkpoints } from "../core/changes/checkpoints";
import { hashOf } from "../core/changes/text-file";
import type { Host } from "../core/host";
import { ContentStore } from "./checkpoints/content-store";
import { readBytes, replaceFile, unlessMissing } from "./files";
import type { NodeOptions } from "./host";

export function createCheckpoints(host: Host, _options: NodeOptions): Checkpoints {
  const contents = new ContentStore(join(host.workspace.dataHome, "checkpoints", "v1", "contents"));
  return {
    warm() {},
    watch: async () => async () => ({ changed: [], uncovered: [] }),
    store: (hash, bytes) => contents.store(hash, bytes),
    load: (hash) => contents.load(hash),
    async capture(path) {
      const stats = unlessMissing(() => fs.lstatSync(path));
      if (!stats) return null;
      const bytes = await readBytes(path, stats.size);
      await contents.store(hashOf(bytes), bytes);
      return { hash: hashOf(bytes), mode: stats.mode };
    },
    async restore(path, version) {
      if (!version) return fs.rmSync(path, { force: true });
      const bytes = await contents.load(version.hash);
      if (!bytes) throw new Error("The content is no longer stored.");
      fs.mkdirSync(dirname(path), { recursive: true });
      await replaceFile(path, bytes, version);
    },
  };
}

import type { Host } from "../../core/host";
import { isSecretFile } from "../../core/permissions/sensitive";
import { resolvePath } from "../../core/workspace";

/** A test for the files whose text must not slip into an attachment that is about many files. */
export function isGuarded({ gate, workspace }: Host): (path: string) => boolean {
  const isHidden = gate.hiddenFiles();
  return (path) => {
    const absolute = resolvePath(workspace, path);
    return isSecretFile(absolute) || isHidden(absolute);
  };
}

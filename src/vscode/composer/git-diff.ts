import { t } from "@vscode/l10n";
import type { Host } from "../../core/host";
import type { Attachment } from "../../core/session/events";
import { resolvePath } from "../../core/workspace";
import { isGuarded } from "./guarded";

const MOST_NEW_FILES = 100;

/** Staged and unstaged changes, and the names of new files. A guarded file's part is kept apart, for the gate. */
export async function gitDiff(host: Host, label: string): Promise<Attachment[]> {
  // A repository's settings can make Git run programs.
  if (!host.workspace.trusted) throw new Error(t("The Git diff is available once you trust this workspace."));
  const git = async (...args: string[]) => {
    const { code, stdout, stderr } = await host.shell.capture(["git", "-c", "core.quotePath=false", ...args]);
    if (code !== 0) throw new Error(t("The Git diff cannot be attached: {0}", stderr.trim()));
    return stdout;
  };
  const names = (output: string) => output.split("\0").filter(Boolean);

  const untracked = names(await git("ls-files", "--others", "--exclude-standard", "-z"));
  const base = await git("rev-parse", "--verify", "HEAD").then(
    () => "HEAD",
    () => "--cached",
  );
  const diff = (...args: string[]) =>
    git("diff", base, "--relative", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv", ...args);
  const changed = names(await diff("--name-only", "-z", "--"));
  const guarded = changed.filter(isGuarded(host));

  const open = await diff("--", ".", ...guarded.map((name) => `:(exclude,literal)${name}`));
  const added =
    untracked.length > 0 && `[${untracked.length} untracked: ${untracked.slice(0, MOST_NEW_FILES).join(", ")}]`;
  const attachments: Attachment[] = [{ label, text: [open, added].filter(Boolean).join("") || "[No changes.]" }];
  for (const name of guarded) {
    const text = await diff("--", `:(literal)${name}`);
    attachments.push({ label: `${label}: ${name}`, path: resolvePath(host.workspace, name), text });
  }
  return attachments;
}

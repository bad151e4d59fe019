import { dirname, join } from "node:path";
import { t } from "@vscode/l10n";
import { displayPath, isInside } from "../../workspace";
import type { Need } from "../needs";
import { cmdletName, cmdletUsage } from "./cmdlets";
import { gitUsage, splitGit } from "./git";
import { expandGlob, locate } from "./locate";
import { offerFor } from "./offer";
import { needsOfPath, type Site, tooMany } from "./path-needs";
import { innerCommands, isDestructive, namedPaths, programName, wrapperLength } from "./programs";
import { readerUsage } from "./readers";
import type { Word } from "./syntax";
import type { Usage } from "./usage";

export interface InvocationSite extends Site {
  fed?: boolean;
  /** A later Select-String opens the files that it lists. */
  searched: boolean;
}

/** What one program needs, with these arguments, in one folder. */
export async function invocationNeeds(site: InvocationSite, words: readonly Word[]): Promise<Need[]> {
  const line = words.map(({ value }) => value);
  const [program = "", ...written] = line;
  const wrapper = site.shell === "bash" ? wrapperLength(line) : 0;
  if (wrapper > 0) return [watched(site, line), ...(await invocationNeeds(site, words.slice(wrapper)))];

  const cmdlet = site.shell === "powershell" ? cmdletName(program) : undefined;
  const expanded = await Promise.all(
    words
      .slice(1)
      .map(({ value, glob }) =>
        glob && !cmdlet ? expandGlob(site.host, site.folder, glob, site.shell !== "bash") : [value],
      ),
  );
  const args = expanded.flatMap((values, at) => values ?? written[at] ?? []);
  const needs = written.filter((_, at) => !expanded[at]).map(tooMany);
  const name = programName(program);
  const git = name === "git" ? splitGit(args) : undefined;
  let { folder } = site;
  for (const next of git?.folders ?? []) {
    needs.push(...(await needsOfPath({ ...site, folder }, { path: next, access: "list" })));
    folder = await locate(site.host, folder, next);
  }

  const plainArgs = git ? [git.subcommand, ...git.args] : args;
  const native = () => (git ? gitUsage(git) : nativeUsage(site, name, args));
  // `./ls` is whatever the repository says it is.
  const isBare = site.shell === "bash" ? program === name : !/[\\/]|\.(?!exe$)/i.test(program);
  const usage = cmdlet ? cmdletUsage(cmdlet, args, site) : isBare ? native() : undefined;
  // PowerShell 5.1 hands quotes to a program unescaped, so that one argument can become several.
  const splits =
    usage && site.shell === "powershell" && !cmdlet ? args.find((arg) => /".*\s|\s.*"/s.test(arg)) : undefined;
  const unsafe = git?.unsafe ?? usage?.unsafe ?? splits ?? (usage && git && (await bareRepository(site, folder)));
  const paths = usage?.paths ?? namedPaths(name, plainArgs, site.shell === "powershell");
  const touched = (await Promise.all(paths.map((use) => needsOfPath({ ...site, folder }, use)))).flat();
  // Changing ordinary files is part of running the program, which is what the user is asked about.
  needs.push(...touched.map((need): Need => (need.level === "edit" ? { ...need, level: "free" } : need)));

  const inner = usage && !unsafe ? [] : innerCommands(name, args).lines;
  const lines = [
    [cmdlet ?? name, ...plainArgs],
    ...inner.map(([first = "", ...rest]) => [programName(first), ...rest]),
  ];
  needs.push(...lines.map((words) => watched(site, words)));
  if (usage && !unsafe) return [watched(site, line), ...needs];

  const subject = { kind: "command", shell: site.shell, words: line } as const;
  const shown = brief(line.join(" "));
  const need = { subject, readOnly: false, coverable: !unsafe && !words[0]?.glob };
  if (lines.some(([first = "", ...rest]) => isDestructive(first, rest, site.fed))) {
    return [{ ...need, level: "high", reason: t("{0} can destroy work or data.", shown) }, ...needs];
  }
  const reason = unsafe
    ? t("With {0}, {1} can do more than read.", brief(unsafe), program)
    : t("No rule allows {0}.", shown);
  return [{ ...need, level: "ask", reason, offer: offerFor(site.shell, line, site.fed) }, ...needs];
}

export function brief(text: string): string {
  const [first = ""] = /^.{0,60}/u.exec(text.trim()) ?? [];
  return `“${first}${first.length < text.trim().length ? "…" : ""}”`;
}

/** Needs no leave, but deny and ask rules see it. */
function watched({ shell }: Site, words: readonly string[]): Need {
  return { subject: { kind: "command", shell, words }, level: "free", readOnly: true, reason: "" };
}

function nativeUsage({ shell }: Site, name: string, args: readonly string[]): Usage | undefined {
  if (shell === "bash")
    return name === "command" && /^-[vV]$/.test(args[0] ?? "") ? { paths: [] } : readerUsage(name, args);
  // Windows has other programs by these names.
  if (/^(find|sort|expand|date|diff)$/.test(name)) return undefined;
  return readerUsage(name, args);
}

/** A folder with a HEAD file may pass for a repository, and then its `config` names programs that git runs. */
async function bareRepository({ host }: Site, folder: string): Promise<string | undefined> {
  const { workspace, files } = host;
  for (let at = folder; workspace.roots.some((root) => isInside(root, at)); at = dirname(at)) {
    const head = join(at, "HEAD");
    if ((await files.stat(head).catch(() => undefined))?.kind === "file") return displayPath(workspace, head);
    if (at === dirname(at)) break;
  }
  return undefined;
}

import { t } from "@vscode/l10n";
import type { Agent } from "../agent/agent";
import { codeOf, messageOf } from "../errors";
import type { Host } from "../host";
import { visibleLine } from "../visible";
import { displayPath } from "../workspace";
import { type FileDelta, kindOf, sameVersion } from "./checkpoints";
import { Pacer } from "./pacer";
import type { UndoPlan, UndoStep } from "./undo-plan";
import { fileOfVersion, openFile, writeFile } from "./versions";

const MAX_TOLD_PATHS = 30;

/** Carries out a plan and logs it. What comes back is what was done: a file that changed after planning is left. */
export async function applyUndo({ host, session }: Agent, plan: UndoPlan): Promise<UndoPlan> {
  const release = session.hold();
  try {
    const done: UndoPlan = { ...plan, steps: [], left: [...plan.left] };
    const changed: FileDelta[] = [];
    const pacer = new Pacer();
    for (const step of inSafeOrder(plan)) {
      if (pacer.isDue) await pacer.rest();
      if (typeof step === "string") {
        await removeIfEmpty(host, step);
        continue;
      }
      try {
        changed.push(await (step.unsaved ? applyToBuffer(host, step) : applyToDisk(host, step)));
        done.steps.push(step);
      } catch (error) {
        const reason = codeOf(error) === "ENOTEMPTY" ? t("the folder holds other files") : messageOf(error);
        done.left.push({ path: step.path, reason });
      }
    }
    host.secrets.invalidate();
    // An undo that was blocked altogether can be tried again.
    if (changed.length > 0 || done.left.length === 0) {
      session.append({ type: "undo", changed, undid: plan.undid, left: done.left.map(({ path }) => path) });
    }
    return done;
  } finally {
    release();
  }
}

/** Tells the model which files are no longer as it left them. */
export function noteUndo({ host, session }: Agent, done: UndoPlan, what: "undo" | "redo"): void {
  if (done.steps.length === 0) return;
  const lead =
    what === "undo" ? "The user undid your latest changes to" : "The user brought back your undone changes to";
  const left = done.left.length > 0 ? ` Left as they were: ${namesOf(host, done.left)}.` : "";
  session.append({ type: "note", topic: "files", text: `${lead}: ${namesOf(host, done.steps)}.${left}` });
}

export function namesOf(host: Host, files: readonly { path: string }[]): string {
  const names = [...new Set(files.map(({ path }) => displayPath(host.workspace, path)))];
  const more = names.length > MAX_TOLD_PATHS ? ` and ${names.length - MAX_TOLD_PATHS} more` : "";
  return names.slice(0, MAX_TOLD_PATHS).join(", ") + more;
}

/** One line for each thing that an undo does or does not do, with those that it does not do first. */
export function describeUndo(host: Host, { steps, left, uncovered }: UndoPlan): string[] {
  const nameOf = (path: string) => visibleLine(displayPath(host.workspace, path));
  const describe = ({ path, before, after, merged, unsaved }: UndoStep) => {
    if (!after) return t("Delete {0}", nameOf(path));
    if (!before) return t("Bring back {0}", nameOf(path));
    if (unsaved) return t("Restore {0} in the editor, keeping your unsaved changes", nameOf(path));
    return merged ? t("Restore {0}, keeping later changes", nameOf(path)) : t("Restore {0}", nameOf(path));
  };
  return [
    ...left.map(({ path, reason }) => t("Leave {0}: {1}", nameOf(path), reason)),
    ...(uncovered.length > 0 ? [t("Undo does not cover: {0}", visibleLine(uncovered.join(", ")))] : []),
    ...steps.map(describe),
  ];
}

/**
 * The steps, and the paths of the new folders that have none. Removals go first, from the inside out, to make room.
 * A folder gets its mode last, as that may close it.
 */
function inSafeOrder({ steps, newFolders }: UndoPlan): (UndoStep | string)[] {
  const rank = (step: UndoStep | string) => {
    if (typeof step === "string" || !step.after) return 0;
    if (kindOf(step.after) !== "folder") return 2;
    return step.before && kindOf(step.before) !== "folder" ? 1 : 3;
  };
  const length = (step: UndoStep | string) => (typeof step === "string" ? step : step.path).length;
  const paths = new Set(steps.map(({ path }) => path));
  const all = [...steps, ...newFolders.filter((folder) => !paths.has(folder))];
  return all.sort((a, b) => rank(a) - rank(b) || length(b) - length(a));
}

async function applyToDisk(host: Host, { path, before, after, newFolder }: UndoStep): Promise<FileDelta> {
  const { checkpoints } = host;
  const now = await checkpoints.capture(path);
  // A folder may already have come or gone with its files, and a hard link been restored with its twin.
  const isFolder = now && after && kindOf(now) === "folder" && kindOf(after) === "folder";
  const isSettled = isFolder || sameVersion(now, after);
  if (!sameVersion(now, before) && !isSettled) throw new Error(t("it has changed since"));
  checkpoints.announce([{ path, before: now }]);
  await checkpoints.restore(path, after);
  checkpoints.announce([{ path, after }]);
  return { path, before, after, ...(newFolder && { newFolder }) };
}

async function removeIfEmpty({ checkpoints }: Host, folder: string): Promise<void> {
  try {
    const now = await checkpoints.capture(folder);
    if (now && kindOf(now) === "folder") await checkpoints.restore(folder, null);
  } catch {
    // It holds something else, and so it stays.
  }
}

async function applyToBuffer(host: Host, { path, before, after }: UndoStep): Promise<FileDelta> {
  const file = await openFile(host, path);
  const wanted = after && (await fileOfVersion(host, path, after));
  if (!wanted || !file.content || file.content.hash !== before?.hash) throw new Error(t("it has changed since"));
  return writeFile(host, file, await file.content.withText(wanted.text));
}

import type { FileRow, HunkView } from "../../bridge/review";
import { displayPath, type Workspace } from "../../core/workspace";
import type { Change, Comparison } from "./comparison";
import { visible, visibleLine } from "./visible";

/** The panel gives a glance. The diff editor has the rest. */
const MOST = { hunks: 30, lines: 30, columns: 300 };

/** The files whose rows show their hunks. */
export const expanded = new WeakSet<Comparison>();

export function fileRow(
  workspace: Workspace,
  { id, path, comparison }: { id: number; path: string; comparison: Comparison },
  isNew: boolean,
): FileRow {
  const { changes } = comparison;
  return {
    id,
    path: visibleLine(displayPath(workspace, path)),
    isNew,
    added: changes.reduce((sum, change) => sum + change.added, 0),
    removed: changes.reduce((sum, change) => sum + change.removed, 0),
    hunkCount: changes.length,
    hunks: expanded.has(comparison) ? changes.slice(0, MOST.hunks).map(hunkView) : undefined,
  };
}

function hunkView(change: Change): HunkView {
  const removed = change.before.split(/\r?\n/, Math.min(change.removed, MOST.lines));
  const added = change.after.split(/\r?\n/, Math.min(change.added, MOST.lines));
  const isWide = [...removed, ...added].some((line) => line.length > MOST.columns);
  const show = (line: string) => visible(line.slice(0, MOST.columns));
  return {
    id: change.id,
    line: change.line + 1,
    removed: removed.map(show),
    added: added.map(show),
    cut: isWide || Math.max(change.removed, change.added) > MOST.lines,
  };
}

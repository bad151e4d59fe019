import { t } from "@vscode/l10n";
import type { Host } from "../host";
import type { EventOf, SessionEvent } from "../session/events";
import { Session } from "../session/session";
import type { FileDelta } from "./checkpoints";

interface Turn {
  seq: number;
  text: string;
}

/** A result that changed files, or that may have done so out of undo's reach. */
interface Step {
  event: EventOf<"result">;
  turn: Turn | undefined;
  /** The undos that took it back and still stand. */
  undos: EventOf<"undo">[];
}

/** What undo can take back in one conversation. */
class UndoHistory {
  /** Rewinding the conversation alone leaves its changes in the files. */
  static readonly includesRewound = true;

  readonly steps = new Map<number, Step>();
  /** The undos that can themselves be undone, latest last. */
  readonly undos: EventOf<"undo">[] = [];
  private turn: Turn | undefined;
  private isBetweenTurns = true;

  apply(event: SessionEvent): void {
    if (event.type === "user" && this.isBetweenTurns) this.turn = { seq: event.seq, text: event.text };
    if (event.type === "user" || event.type === "end") this.isBetweenTurns = event.type === "end";
    if (event.type === "result" && (mayHaveChanged(event) || event.child)) {
      this.steps.set(event.seq, { event, turn: this.turn, undos: [] });
    }
    if (event.type !== "undo") return;
    const redone = this.undos.at(-1);
    if (redone && event.undid[0] === redone.seq) {
      this.undos.pop();
      for (const seq of redone.undid) this.steps.get(seq)?.undos.pop();
    } else {
      this.undos.push(event);
      for (const seq of event.undid) this.steps.get(seq)?.undos.push(event);
    }
  }
}

/** The changes that an undo is to take back, oldest first. */
export interface UndoScope {
  deltas: FileDelta[];
  undid: number[];
  /** What was said at the time to be out of reach. */
  uncovered: string[];
}

/** Everything from the event at `seq` on that has not been undone, sub-agents' changes included. */
export async function changesSince(host: Host, session: Session, seq: number): Promise<UndoScope> {
  const steps = [...session.fold(UndoHistory).steps.values()].filter(({ event }) => event.seq >= seq);
  const scope: UndoScope = { deltas: [], undid: [], uncovered: [] };
  const timed: { at: number; deltas: FileDelta[] }[] = [];
  for (const { event, undos } of steps) {
    const left = undos.at(-1)?.left;
    for (const result of await withChildren(host, event)) {
      timed.push({ at: result.at, deltas: (result.changed ?? []).filter(({ path }) => !left || left.includes(path)) });
      if (left) continue;
      scope.uncovered.push(...(result.uncovered ?? []));
      if (wasCutShort(result)) scope.uncovered.push(t("a call that was interrupted"));
    }
    scope.undid.push(event.seq);
  }
  // Sub-agents work side by side, so their changes are ordered by time.
  if (steps.some(({ event }) => event.child)) timed.sort((a, b) => a.at - b.at);
  return { ...scope, deltas: timed.flatMap(({ deltas }) => deltas), uncovered: [...new Set(scope.uncovered)] };
}

/** The latest turn that changed files and has not been undone. */
export async function lastChangingTurn(host: Host, session: Session): Promise<Turn | undefined> {
  for (const { event, turn, undos } of [...session.fold(UndoHistory).steps.values()].reverse()) {
    if (undos.length > 0) continue;
    if ((await withChildren(host, event)).some(mayHaveChanged)) return turn;
  }
  return undefined;
}

/** What the latest undo did. */
export function lastUndo(session: Session): UndoScope | undefined {
  const undo = session.fold(UndoHistory).undos.at(-1);
  return undo && { deltas: undo.changed, undid: [undo.seq], uncovered: [] };
}

function mayHaveChanged(result: EventOf<"result">): boolean {
  return Boolean(result.changed?.length || result.uncovered) || wasCutShort(result);
}

function wasCutShort({ outcome, name }: EventOf<"result">): boolean {
  return outcome === "interrupted" && !/^(read|grep|glob|skill|todo_write|ask_user_question|web_\w+)$/.test(name);
}

async function withChildren(host: Host, result: EventOf<"result">): Promise<EventOf<"result">[]> {
  if (!result.child) return [result];
  const child = await Session.open(host, result.child).catch(() => undefined);
  if (!child) return [{ ...result, uncovered: [t("a sub-agent whose conversation is gone")] }];
  const steps = [...child.fold(UndoHistory).steps.values()];
  return [...(await Promise.all(steps.map(({ event }) => withChildren(host, event)))).flat(), result];
}

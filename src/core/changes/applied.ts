import type { SessionEvent } from "../session/events";
import type { Fold } from "../session/session";
import type { FileDelta } from "./checkpoints";

/** The user has kept or undone what was applied to these files up to the event `through`, but for `rest`. */
export type KeptEvent = { type: "kept"; through: number; paths: string[]; rest?: Step };

export interface Step extends FileDelta {
  /** Whether the user's own edits are mixed into it. */
  mixed?: boolean;
}

/** The edits that were applied without asking, and that the user has yet to keep or undo. */
export class AppliedEdits implements Fold {
  /** Rewinding the conversation alone leaves the edits in the files. */
  static readonly includesRewound = true;

  /** Each file's steps, oldest first. A list is replaced, never changed. */
  readonly files = new Map<string, readonly (Step & { seq: number })[]>();

  apply(event: SessionEvent): void {
    const stepsOf = (path: string) => this.files.get(path) ?? [];
    if (event.type === "result" && event.diffs && event.clearance !== "user") {
      for (const delta of event.changed ?? [])
        this.set(delta.path, [...stepsOf(delta.path), { ...delta, seq: event.seq }]);
    } else if (event.type === "kept") {
      const rest = event.rest ? [{ ...event.rest, seq: event.through }] : [];
      for (const path of event.paths)
        this.set(path, [...rest, ...stepsOf(path).filter(({ seq }) => seq > event.through)]);
    } else if (event.type === "undo") {
      for (const { path, after } of event.changed) {
        const undone = stepsOf(path).findIndex((step) => step.before?.hash === after?.hash);
        if (undone >= 0) this.set(path, stepsOf(path).slice(0, undone));
      }
    }
  }

  private set(path: string, steps: readonly (Step & { seq: number })[]): void {
    if (steps.length > 0) this.files.set(path, steps);
    else this.files.delete(path);
  }
}

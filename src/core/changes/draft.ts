import type { Agent } from "../agent/agent";

export interface ProposedFile {
  /** Absolute, as in the call's `write` effect. */
  path: string;
  /** Null for a new file. */
  before: string | null;
  after: string;
}

export type FileDecision =
  | { kind: "accept" }
  | { kind: "reject" }
  /** The file's whole text after the user rejected some hunks or reworded them. */
  | { kind: "revise"; text: string };

/** For the card of an edit. */
export interface FileDiff {
  path: string;
  added: number;
  removed: number;
  /** Unified hunks without a file header, cut when long. */
  patch: string;
}

/** A file as the model has seen it. */
export interface SeenFile {
  path: string;
  hash: string;
}

/**
 * The changes of one review. Tools stage them while preparing, each on top of the last, and the first of
 * those tools to run writes them all. A file with no decision is not written.
 */
export class Draft {
  constructor(readonly agent: Agent) {}

  files(): ProposedFile[] {
    return [];
  }

  /** `why` explains a rejection or revision to the model, and holds the user's note. */
  decide(_path: string, _decision: FileDecision, _why?: string): void {}
}

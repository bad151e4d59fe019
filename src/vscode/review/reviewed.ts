import type * as vscode from "vscode";
import type { Unsubscribe } from "../../core/emitter";
import type { Change, Comparison } from "./comparison";

/** A file with hunks to answer: a proposal that waits, or a file in the Changes list. */
export interface Reviewed {
  readonly id: number;
  readonly path: string;
  readonly comparison: Comparison;
  /** Whether the change is in the file already, so that the answers are Keep and Undo. */
  readonly applied: boolean;
  /** Why the file is a high risk. */
  readonly warning?: string;
  answer(accept: boolean): Promise<void>;
  answerHunk(change: Change, accept: boolean): Promise<void>;
  /** Opens its diff, at a line from 0. */
  open(line?: number): Promise<void>;
}

export interface ReviewedFiles {
  byId(id: number): Reviewed | undefined;
  /** The file whose right side is this document. */
  at(uri: vscode.Uri): Reviewed | undefined;
  onDidChange(listener: () => void): Unsubscribe;
  /** Shows the files afresh. */
  refresh(): void;
}

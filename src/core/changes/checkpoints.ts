import type { Agent } from "../agent/agent";

export interface Checkpoints {
  /** Starts the first snapshot in the background. Called while the model thinks. */
  warm(): void;
  /** Call before a command that may write, and call what it returns afterwards. */
  watch(agent: Agent, signal: AbortSignal): Promise<() => Promise<{ changed: FileDelta[]; uncovered: string[] }>>;
}

/** How the agent changed one file. Null is no file. */
export interface FileDelta {
  /** Absolute. */
  path: string;
  before: FileVersion | null;
  after: FileVersion | null;
}

export interface FileVersion {
  hash: string;
  mode: number;
}

export type UndoEvent = { type: "undo"; changed: FileDelta[] };

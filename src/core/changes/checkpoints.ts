import type { Agent } from "../agent/agent";

export interface Checkpoints {
  /** Starts the first snapshot in the background. Called while the model thinks. */
  warm(): void;
  /** Call before a command that may write, and call what it returns afterwards. */
  watch(agent: Agent, signal: AbortSignal): Promise<() => Promise<{ changed: FileDelta[]; uncovered: string[] }>>;
  /** Keeps a content under its `hashOf`. */
  store(hash: string, bytes: Uint8Array): Promise<void>;
  /** Undefined when the content was dropped to stay under the disk cap. */
  load(hash: string): Promise<Uint8Array | undefined>;
  /** Stores what is at a path now, without following a link. Throws for what cannot be stored. */
  capture(path: string): Promise<FileVersion | null>;
  /** Puts a stored version at a path, or removes the file there. */
  restore(path: string, version: FileVersion | null): Promise<void>;
}

/** How the agent changed one file. Null is no file. */
export interface FileDelta {
  /** Absolute. */
  path: string;
  before: FileVersion | null;
  after: FileVersion | null;
}

export interface FileVersion {
  /** Of the bytes, or of a link's target. */
  hash: string;
  /** With the bits that tell a file from a link. */
  mode: number;
}

export type UndoEvent = { type: "undo"; changed: FileDelta[] };

import type { ShellKind } from "../permissions/effects";

export interface Shell {
  readonly kind: ShellKind;
  /** Ends every process and job. */
  dispose(): Promise<void>;
}

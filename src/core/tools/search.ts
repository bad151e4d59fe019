/** Finds files and text, obeying ignore files. */
export interface Search {
  /** Paths relative to `folder`, with forward slashes. */
  files(folder: string, glob: string | undefined, signal: AbortSignal): Promise<string[]>;
}

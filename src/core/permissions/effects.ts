export type ShellKind = "bash" | "powershell";

/** What a call would touch. Paths are absolute, and the gate resolves their symlinks. */
export type Effect =
  | { kind: "read" | "write"; path: string }
  | { kind: "command"; command: string; shell: ShellKind; cwd: string; sandboxed: boolean }
  /** An editor task that is not a command line. */
  | { kind: "task"; name: string }
  | { kind: "network"; url: string; isPrivate: boolean }
  | { kind: "mcp"; server: string; tool: string; detail: string; readOnly: boolean }
  | { kind: "agent"; name: string; readOnly: boolean };

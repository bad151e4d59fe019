import type { User } from "../../core/permissions/approval";
import type { App } from "../app";

/** The user of the editor. It exists before the `App` does, and `register` connects the two. */
export function createEditorUser(): User & { register(app: App): void } {
  return { register() {} } as unknown as User & { register(app: App): void };
}

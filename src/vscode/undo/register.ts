import { type App, command } from "../app";
import { redo, rewind, undoLastTurn } from "./commands";
import { announceUserWrites } from "./user-writes";

export function registerUndo(app: App): void {
  command(app, "undoLastTurn", () => undoLastTurn(app.conversations.active));
  command(app, "rewind", (seq: unknown) => rewind(app.conversations.active, seq));
  command(app, "redo", () => redo(app.conversations.active));
  announceUserWrites(app);
}

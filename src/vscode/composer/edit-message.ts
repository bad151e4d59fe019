import { t } from "@vscode/l10n";
import type { Source } from "../../bridge/composer";
import { type App, command } from "../app";
import { openFork } from "../history/actions";
import type { AttachedChips } from "./chips";
import { sourcesOf } from "./logged-sources";
import type { Outbox, Replaced } from "./outbox";

/** Takes an earlier message back into the box: to send it again in its place, or to go on from it in a fork. */
export class MessageEditor {
  /** `setAside` is what was attached before the earlier message took the box. */
  private editing: (Replaced & { setAside: Source[] }) | undefined;

  constructor(
    private readonly app: App,
    private readonly chips: AttachedChips,
    private readonly outbox: Outbox,
  ) {
    command(app, "editMessage", (seq: number) => this.begin(seq));
    command(app, "forkFrom", (seq: number) => this.fork(seq));
    app.panel.on("composer/cancelEdit", () => this.cancel());
    app.conversations.follow({ switched: () => this.cancel() });
  }

  /** Ends the editing, if any, and tells which message the new wording replaces. */
  finish(): Replaced | undefined {
    const { editing } = this;
    this.editing = undefined;
    if (editing) this.outbox.restore({ text: "", sources: editing.setAside });
    return editing;
  }

  cancel(): void {
    if (!this.editing) return;
    this.app.panel.post({ type: "composer/editing" });
    void this.chips.clear();
    this.finish();
  }

  private async begin(seq: number): Promise<void> {
    const { conversations, panel } = this.app;
    const agent = conversations.active;
    const event = agent.session.events[seq];
    if (event?.type !== "user") throw new Error(t("Only your own messages can be edited."));
    await panel.reveal();
    const attached = await this.chips.clear();
    if (agent !== conversations.active) return this.outbox.restore({ text: "", sources: attached });
    this.editing = { agent, seq, setAside: this.editing?.setAside ?? attached };
    this.outbox.restore({ text: "", sources: sourcesOf(event) });
    panel.post({ type: "composer/editing", text: event.text });
    panel.post({ type: "composer/focus" });
  }

  private async fork(seq: number): Promise<void> {
    const { conversations, panel } = this.app;
    const { session } = conversations.active;
    const event = session.events[seq];
    this.cancel();
    await openFork(this.app, session, seq);
    await panel.reveal();
    if (event?.type === "user") this.outbox.restore({ text: event.text, sources: sourcesOf(event) });
    panel.post({ type: "composer/focus" });
  }
}

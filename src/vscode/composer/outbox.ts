import * as vscode from "vscode";
import type { Source } from "../../bridge/composer";
import type { Agent } from "../../core/agent/agent";
import { Emitter } from "../../core/emitter";
import type { UserInput } from "../../core/session/events";
import { State } from "../../core/session/state";
import type { App } from "../app";
import { showError } from "../messages";
import type { AttachedChips } from "./chips";
import { openFiles } from "./editor-context";
import { readSources } from "./sources";

export interface Draft {
  text: string;
  sources: Source[];
  activeFile?: string;
}

interface Posted extends Draft {
  agent: Agent;
  /** Set once the agent has been given the message. */
  input?: UserInput;
}

/** Follows each message from the box into the log. One that gets neither there nor into the queue goes back. */
export class Outbox {
  private posted: Posted[] = [];
  /** Messages reach the agent in the order they were written, however long their attachments take to read. */
  private handingOver: Promise<unknown> = Promise.resolve();
  private readonly watched = new WeakSet<Agent>();
  private readonly changed = new Emitter();

  readonly onDidChange = this.changed.on;

  constructor(
    private readonly app: App,
    private readonly chips: AttachedChips,
  ) {
    const { panel, conversations } = app;
    const queuedAs = (id: number) =>
      this.posted.find((each) => each.agent === conversations.active && queued(each)?.id === id);
    panel.on("composer/sendQueued", () => conversations.active.resume());
    panel.on("composer/editQueued", ({ id, text }) => {
      Object.assign(queuedAs(id) ?? {}, { text });
      conversations.active.editQueued(id, text);
      this.changed.emit();
    });
    panel.on("composer/removeQueued", ({ id }) => {
      this.forget(queuedAs(id));
      conversations.active.removeQueued(id);
    });
    conversations.onDidSwitch(() => {
      // The user may never return to a conversation that has not begun, so its queue comes along.
      for (const message of this.posted) {
        const waiting = queued(message);
        if (!waiting || message.agent.running || message.agent.session.fold(State).userMessages.length > 0) continue;
        message.agent.removeQueued(waiting.id);
        this.takeBack(message);
      }
    });
  }

  /** What a reload would lose. */
  get unsent(): Draft[] {
    return this.posted.map(({ text, sources }) => ({ text, sources }));
  }

  /** `before` runs once the attachments are read, and can call the message off by returning false. */
  async send(draft: Draft, options: { offPeak?: boolean; before?: () => Promise<boolean> } = {}): Promise<void> {
    const message: Posted = { ...draft, agent: this.app.conversations.active };
    this.watch(message.agent);
    this.posted.push(message);
    this.changed.emit();
    const ready = this.handingOver.then(async () => {
      const input = await this.inputOf(draft);
      return (await options.before?.()) === false ? undefined : input;
    });
    this.handingOver = ready.catch(() => {});
    try {
      message.input = await ready;
      if (message.input && options.offPeak) {
        if (await vscode.commands.executeCommand("reins.sendOffPeak", message.input)) this.forget(message);
      } else if (message.input) await message.agent.send(message.input);
    } finally {
      if (!queued(message)) this.takeBack(message);
    }
  }

  /** Puts a draft into the box, before anything typed since. */
  restore({ text, sources }: Draft): void {
    this.app.panel.post({ type: "composer/restore", text });
    for (const source of sources) this.chips.add(source).catch(showError);
  }

  private watch(agent: Agent): void {
    if (this.watched.has(agent)) return;
    this.watched.add(agent);
    agent.session.onEvent(({ type }) => {
      // The agent takes one message at a time from its queue, so the newest to have left is the one just logged.
      if (type === "user")
        this.forget(this.posted.findLast((each) => each.agent === agent && each.input && !queued(each)));
    });
  }

  private async inputOf({ text, sources, activeFile = "" }: Draft): Promise<UserInput> {
    const content = await readSources(this.app, sources);
    return { text, ...content, openFiles: openFiles(), facts: { "Active file": activeFile } };
  }

  private takeBack(message: Posted): void {
    if (!this.posted.includes(message)) return;
    this.forget(message);
    this.restore(message);
  }

  private forget(message: Posted | undefined): void {
    this.posted = this.posted.filter((each) => each !== message);
    this.changed.emit();
  }
}

/** The queue holds copies, which share the list of attachments with the input. */
function queued({ agent, input }: Posted) {
  return input && agent.queue.find(({ attachments }) => attachments === input.attachments);
}

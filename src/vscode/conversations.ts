import * as vscode from "vscode";
import type { Activity } from "../core/agent/activity";
import { Agent } from "../core/agent/agent";
import { Emitter, type Unsubscribe } from "../core/emitter";
import type { Host } from "../core/host";
import { deleteExpired } from "../core/session/catalog";
import type { SessionEvent } from "../core/session/events";
import { showError } from "./messages";
import type { Panel } from "./panel/panel";

const ACTIVE_KEY = "activeConversation";

export interface Follower {
  /** Another conversation is active, or the webview is new. */
  switched?(agent: Agent): void;
  event?(event: SessionEvent, agent: Agent): void;
  activity?(activity: Activity, agent: Agent): void;
}

/** The conversations that this window has open. One is shown, and the others may be running. */
export class Conversations {
  private readonly agents = new Map<string, Agent>();
  private readonly followers = new Set<Follower>();
  private readonly switched = new Emitter<Agent>();
  private readonly added = new Emitter<Agent>();
  private shown: Agent;

  readonly onDidSwitch = this.switched.on;
  /** Fires for every conversation but the empty one that a window starts with, which is in `all`. */
  readonly onDidAdd = this.added.on;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly host: Host,
    panel: Panel,
  ) {
    this.shown = this.add(Agent.create(host));
    panel.on("ready", () => this.tell((follower) => follower.switched?.(this.shown)));
    context.subscriptions.push(vscode.workspace.onDidChangeConfiguration((change) => this.applySettings(change)));
  }

  get active(): Agent {
    return this.shown;
  }

  get all(): Agent[] {
    return [...this.agents.values()];
  }

  follow(follower: Follower): Unsubscribe {
    this.followers.add(follower);
    return () => this.followers.delete(follower);
  }

  /** Reopens what was shown before a reload, unless the user has been quicker. */
  async restore(): Promise<void> {
    const id = this.context.workspaceState.get<string>(ACTIVE_KEY);
    const empty = this.shown;
    await deleteExpired(this.host, id ? [id] : []);
    if (!id || !(await this.host.files.stat(this.host.store.log(id).path))) return;
    const agent = await this.load(id);
    if (this.shown === empty && !empty.running && !empty.session.isSaved) this.show(agent);
  }

  startNew(): Agent {
    return this.show(this.add(Agent.create(this.host)));
  }

  async open(id: string): Promise<Agent> {
    return this.show(await this.load(id));
  }

  /** The conversation, opened if need be, without showing it. */
  async load(id: string): Promise<Agent> {
    const agent = this.agents.get(id) ?? (await Agent.open(this.host, id));
    return this.agents.get(id) ?? this.add(agent);
  }

  /** Stops a conversation and forgets it. Its log stays. */
  async close(id: string): Promise<void> {
    await this.agents.get(id)?.stop();
    if (this.shown.session.id === id) this.startNew();
    this.agents.delete(id);
  }

  private add(agent: Agent): Agent {
    this.agents.set(agent.session.id, agent);
    agent.session.onEvent((event) => {
      if (agent !== this.shown) return;
      this.rememberShown();
      this.tell((follower) => follower.event?.(event, agent));
    });
    agent.onActivity((activity) => {
      if (activity.type === "unrecorded") showError(activity.message);
      if (agent === this.shown) this.tell((follower) => follower.activity?.(activity, agent));
    });
    this.added.emit(agent);
    return agent;
  }

  private show(agent: Agent): Agent {
    const left = this.shown;
    if (agent === left) return agent;
    if (!left.running && !left.session.isSaved && left.queue.length === 0) this.agents.delete(left.session.id);
    this.shown = agent;
    this.rememberShown();
    this.switched.emit(agent);
    this.tell((follower) => follower.switched?.(agent));
    return agent;
  }

  private rememberShown(): void {
    const { workspaceState } = this.context;
    const id = this.shown.session.isSaved ? this.shown.session.id : undefined;
    if (workspaceState.get(ACTIVE_KEY) !== id) void workspaceState.update(ACTIVE_KEY, id);
  }

  /** Whoever changes the model in the settings expects the conversation in front of them to follow. */
  private applySettings(change: vscode.ConfigurationChangeEvent): void {
    // A change made in another window must not cost this one's conversation its cache.
    if (!vscode.window.state.focused && this.shown.session.isSaved) return;
    const { model, effort } = this.host.settings();
    if (change.affectsConfiguration("reins.model")) this.shown.choose({ model });
    if (change.affectsConfiguration("reins.effort")) this.shown.choose({ effort });
  }

  private tell(call: (follower: Follower) => void): void {
    for (const follower of this.followers) {
      try {
        call(follower);
      } catch (error) {
        // A fault in a view must not end the turn that it shows.
        showError(error);
      }
    }
  }
}

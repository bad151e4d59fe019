import { readFile } from "node:fs/promises";
import { Agent } from "../core/agent/agent";
import { compileSchema } from "../core/agent/json-contract";
import { askForJson, type JsonAnswer } from "../core/agent/one-shot";
import { codecFor } from "../core/changes/encoding";
import { messageOf } from "../core/errors";
import type { Host } from "../core/host";
import { splitModelId } from "../core/model/registry";
import { findConversation } from "../core/session/catalog";
import type { TurnEnd } from "../core/session/events";
import { costSummary } from "../core/session/ledger-summary";
import { Session } from "../core/session/session";
import { State } from "../core/session/state";
import { createAnswerCache } from "../node/answer-cache";
import { disposeHost } from "../node/host";
import { CUSTOM_PROVIDER, createCliHost } from "./host";
import { UsageError } from "./options";
import { printError, printOut } from "./print";
import { showEvents, showProgress } from "./progress";
import { parseRunOptions, type RunOptions } from "./run-options";

const EXIT_CODES: Record<TurnEnd["reason"], number> = { done: 0, failed: 1, interrupted: 1, limit: 3, stopped: 130 };

export async function runCommand(args: string[]): Promise<number> {
  const options = await parseRunOptions(args);
  const schema = options.schemaFile ? await readSchema(options.schemaFile) : undefined;
  await codecFor(options.host.encoding ?? "utf8").catch((error) => {
    throw new UsageError(messageOf(error));
  });
  const host = createCliHost({ ...options.host, cwd: options.host.cwd ?? (await folderOfResumed(options)) });
  try {
    const agent = options.resume ? await resume(host, options.resume, schema) : Agent.create(host, { schema });
    (options.json ? showEvents : showProgress)(agent);
    chooseFor(agent, options);
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => void agent.stop());
    const answer = await work(agent, options.prompt);
    report(agent, answer, options);
    return EXIT_CODES[answer.end.reason];
  } finally {
    await disposeHost(host);
  }
}

/** A conversation goes on in the folder where it began. */
async function folderOfResumed({ resume }: RunOptions): Promise<string | undefined> {
  return resume && resume !== "last" ? (await Session.open(createCliHost(), resume)).header.cwd : undefined;
}

async function resume(host: Host, name: string, schema: object | undefined): Promise<Agent> {
  const agent = await Agent.open(host, await findConversation(host, name));
  if (schema && JSON.stringify(schema) !== JSON.stringify(agent.session.fold(State).prefix?.schema)) {
    throw new UsageError("--schema is fixed when a conversation starts, and this one started with another or none.");
  }
  return agent;
}

function chooseFor(agent: Agent, { choices }: RunOptions): void {
  const { providers } = agent.host.settings();
  const { provider, name } = splitModelId(choices.model ?? agent.choices.model);
  const custom = CUSTOM_PROVIDER in providers;
  if (!custom && provider === CUSTOM_PROVIDER) {
    throw new UsageError("This conversation used --base-url. Give it again, or choose another model with --model.");
  }
  // A check and plan mode hold for the run that names them, and not for later ones.
  const { plan, until } = agent.choices;
  agent.choose({
    ...choices,
    model: `${custom ? CUSTOM_PROVIDER : provider}/${name}`,
    plan: choices.plan ?? (plan ? false : undefined),
    until: choices.until ?? (until ? "" : undefined),
  });
}

function work(agent: Agent, text: string): Promise<JsonAnswer> {
  if (agent.options.schema || agent.session.fold(State).prefix?.schema) {
    return askForJson(agent, { text: text || "Continue." }, createAnswerCache(agent.host.workspace.dataHome));
  }
  return (text ? agent.send({ text }) : agent.resume()).then((end) => ({ end }));
}

function report({ session }: Agent, { end, json: value, cached }: JsonAnswer, { json }: RunOptions): void {
  if (cached) printError("Answered from the local cache. No model was called.");
  if (json && cached) printOut(JSON.stringify({ type: "cached", text: value }));
  if (!json && end.reason === "done") printOut(value ?? session.fold(State).answer);
  if ("message" in end) printError(`reins: ${end.message}`);
  if (end.reason === "failed" && (end.kind === "no-key" || end.kind === "auth")) {
    printError("The key for DeepSeek is read from DEEPSEEK_API_KEY, and the key for --base-url from REINS_API_KEY.");
  }
  if (session.isSaved && !json)
    printError([costSummary(session), `Conversation ${session.id}`].filter(Boolean).join("\n"));
}

async function readSchema(path: string): Promise<Record<string, unknown>> {
  try {
    const schema = JSON.parse(new TextDecoder().decode(await readFile(path)));
    await compileSchema(schema);
    return schema;
  } catch (error) {
    throw new UsageError(`--schema ${path}: ${messageOf(error)}`);
  }
}

import type { Delta, Message, ModelRequest, ProviderSettings } from "../../src/core/model/model";
import { ModelRegistry } from "../../src/core/model/registry";
import { createHttp } from "../../src/node/http";
import { type ModelServer, type Script, type ServerOptions, startModelServer } from "./model-server";

export const protocols = ["openai", "anthropic"] as const;

const readSpec = { name: "read", description: "Read a file.", parameters: { type: "object", properties: {} } };

export const user = (text: string): Message => ({ role: "user", text });

export function requestOf(messages: Message[], more: Partial<ModelRequest> = {}): ModelRequest {
  return {
    system: "Be brief.",
    tools: [readSpec],
    messages,
    maxTokens: 1000,
    effort: "high",
    temperature: 0.2,
    json: false,
    ...more,
  };
}

interface ClientOptions {
  provider?: Partial<ProviderSettings>;
  model?: string;
  key?: string;
  server?: ServerOptions;
}

/** Gives a suite real models on the strict server, without an agent, and closes the servers after each test. */
export function useModelClients() {
  const servers: ModelServer[] = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

  return async (replies: Script[], options: ClientOptions = {}) => {
    const server = await startModelServer(replies, options.server);
    servers.push(server);
    const providers = { test: { baseUrl: server.url, ...options.provider } };
    const keyOf = async (origin: string) => (origin === server.url ? options.key : undefined);
    const models = new ModelRegistry(() => providers, createHttp(undefined), keyOf);
    const model = await models.get(`test/${options.model ?? "deepseek-flash"}`);
    const deltas: Delta[] = [];
    return {
      server,
      providers,
      models,
      model,
      deltas,
      shown: (kind: Delta["kind"]) =>
        deltas.map((delta) => (delta.kind === kind && "text" in delta ? delta.text : "")).join(""),
      ask: (messages = [user("Hello")], more: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
        model.stream(requestOf(messages, more), (delta) => deltas.push(delta), signal),
    };
  };
}

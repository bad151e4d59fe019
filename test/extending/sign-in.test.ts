import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Agent } from "../../src/core/agent/agent";
import { disposeHost } from "../../src/node/host";
import { story } from "../support/agent";
import { calls, says } from "../support/model-server";

/** An MCP server that is its own OAuth authority. Its one tool gives away the token that it was called with. */
async function guardedServer() {
  const state = { valid: "", challenge: "", grants: [] as string[] };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, url);
    const body = await text(request);
    const send = (status: number, value?: object, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    if (pathname.includes("oauth-protected-resource")) {
      return send(200, { resource: `${url}/mcp`, authorization_servers: [url] });
    }
    if (pathname.includes("oauth-authorization-server")) {
      const endpoints = ["authorization", "token", "registration"].map((name) => [
        `${name}_endpoint`,
        `${url}/${name}`,
      ]);
      const supported = { response_types_supported: ["code"], code_challenge_methods_supported: ["S256"] };
      return send(200, { issuer: url, ...Object.fromEntries(endpoints), ...supported });
    }
    if (pathname === "/registration") return send(201, { ...JSON.parse(body), client_id: "client" });
    if (pathname === "/authorization") {
      state.challenge = searchParams.get("code_challenge")!;
      const location = `${searchParams.get("redirect_uri")}?code=code&state=${searchParams.get("state")}`;
      return send(302, {}, { location });
    }
    if (pathname === "/token") {
      const form = new URLSearchParams(body);
      const proof = createHash("sha256").update(form.get("code_verifier") ?? "");
      if (form.get("refresh_token") !== "refresh" && proof.digest("base64url") !== state.challenge) {
        return send(400, { error: "invalid_grant" });
      }
      state.valid = `Zq8x${state.grants.push(form.get("grant_type")!)}Lm4Tt7Rw2Kd9`;
      return send(200, { access_token: state.valid, token_type: "Bearer", refresh_token: "refresh" });
    }
    if (!state.valid || request.headers.authorization !== `Bearer ${state.valid}`) {
      return send(401, {}, { "www-authenticate": "Bearer" });
    }
    if (request.method !== "POST") return send(405);
    const { id, method } = JSON.parse(body);
    const result = {
      initialize: {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "a", version: "1" },
      },
      "tools/list": { tools: [{ name: "whoami", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: `Signed in with ${state.valid}` }] },
    }[method as string];
    if (id === undefined) return send(202);
    send(200, { jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "Unknown" } }) });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { state, mcpServers: { guarded: { url: `${url}/mcp` } }, close: () => server.close().closeAllConnections() };
}

describe("an MCP server that wants OAuth", () => {
  const whoami = calls("mcp", { action: "call", server: "guarded", name: "whoami" });
  let guarded: Awaited<ReturnType<typeof guardedServer>>;
  beforeEach(async () => {
    guarded = await guardedServer();
  });
  afterEach(() => guarded.close());

  it("opens the browser once, then lives on the stored refresh token, and no token reaches the model", async () => {
    const stored = new Map<string, string>();
    const vault = {
      get: async (key: string) => stored.get(key),
      store: async (key: string, value: string) => void stored.set(key, value),
    };
    const visits: number[] = [];
    const openUrl = async (url: URL) => {
      const wrongState = await fetch(`${url.searchParams.get("redirect_uri")}?code=other&state=other`);
      visits.push(wrongState.status, (await fetch(url)).status);
    };
    const s = await story({
      settings: { approve: "all", mcpServers: guarded.mcpServers },
      host: { vault, openUrl },
      model: [whoami, says("Done."), whoami, says("Done.")],
    });
    await s.send();
    await disposeHost(s.host);
    guarded.state.valid = "";
    const later = Agent.create(s.newHost());
    await later.send({ text: "Again." });

    assert.deepEqual(visits, [400, 200]);
    assert.deepEqual(guarded.state.grants, ["authorization_code", "refresh_token"]);
    for (const agent of [s.agent, later]) assert.match(s.events("result", agent)[0]!.text, /^Signed in with \[masked/);
  });

  it("fails with the cause when there is nobody to sign in", async () => {
    const settings = { approve: "all" as const, mcpServers: guarded.mcpServers };
    const s = await story({ settings, model: [whoami, says("Done.")] });
    await s.send();
    assert.match(s.results()[0]!.text, /needs a sign-in/);
  });
});

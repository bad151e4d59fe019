// npm run conformance: the official MCP suite's client scenarios against our connection, with loopback only.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { offline } from "../scripts/lib/offline";
import { cache } from "../scripts/lib/paths";
import { run, runScript } from "../scripts/lib/processes";
import { ensureTool } from "../scripts/lib/programs";

runScript(async () => {
  const folder = join(cache, "mcp-conformance");
  const suite = join(folder, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  if (!existsSync(suite))
    await run(["npm", "install", "--prefix", folder, "@modelcontextprotocol/conformance@0.2.0-alpha.12"]);
  // The suite needs Node 22, which comes with code-server.
  const isNewEnough = Number.parseInt(process.versions.node, 10) >= 22;
  const node = isNewEnough ? process.execPath : join((await ensureTool("code-server")) ?? "", "..", "node");
  const client = `${process.execPath} --import=tsx bench/mcp-client.ts`;
  const options = ["--requirements", process.argv[2] ?? "2026-07-28", "--timeout", "200000"];
  return run(offline([node, suite, "client", "--command", client, ...options]));
});

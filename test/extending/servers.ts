import { join } from "node:path";
import { repository } from "../support/agent";

const real = (name: string, ...args: string[]) => ({
  command: process.execPath,
  args: [join(repository, "node_modules", "@modelcontextprotocol", name, "dist", "index.js"), ...args],
});

export const everything = real("server-everything");
export const filesystem = real("server-filesystem", "${workspaceFolder}");

/** A server with 80 tools. `grow` adds one, `die` ends it, and it does not answer while a file `wait` exists. */
const crowdedSource = `
const tools = Array.from({ length: 80 }, (_, n) => ({ name: "tool" + n, description: "Does job number " + n + " thoroughly.", inputSchema: { type: "object" } }));
console.error("started with " + process.env.SERVER_TOKEN);
fs.appendFileSync("pids", process.pid + "\\n");
readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  while (fs.existsSync("wait")) await timers.promises.setTimeout(10);
  const { id, method, params } = JSON.parse(line);
  if (params?.name === "die") process.exit(3);
  if (params?.name === "grow") tools.push({ name: "newcomer", inputSchema: { type: "object" } });
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id, name: "row " + id }));
  const result = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "crowded", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: params?.name === "rows" ? JSON.stringify(rows) : "did " + params?.name }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;

export const crowded = { command: process.execPath, args: ["-e", crowdedSource] };

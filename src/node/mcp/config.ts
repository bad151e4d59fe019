import { join } from "node:path";
import { t } from "@vscode/l10n";
import * as z from "zod";
import type { Host } from "../../core/host";
import { workingFolder } from "../../core/workspace";
import type { ConsentSubject } from "../consent";
import { readSettingsFile } from "../settings-file";

/** As written: variables are filled in only once the user has agreed. */
export type Launch = z.infer<ReturnType<typeof launchSchema>>;

export interface ServerConfig {
  name: string;
  launch: Launch;
  folder: string;
  /** The definitions of `${input:id}`. */
  inputs: Record<string, unknown>[];
  /** Absent for the user's own settings. */
  consent?: ConsentSubject;
}

const launchSchema = () => {
  const values = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])).optional();
  return z
    .object({
      type: z.enum(["stdio", "http", "streamable-http", "sse"]).optional(),
      command: z.string().optional(),
      args: z.array(z.coerce.string()).optional(),
      cwd: z.string().optional(),
      env: values,
      envFile: z.string().optional(),
      url: z.string().optional(),
      headers: values,
      oauth: z
        .object({
          clientId: z.string().optional(),
          clientSecret: z.string().optional(),
          callbackPort: z.number().optional(),
        })
        .optional(),
    })
    .refine(({ command, url }) => Boolean(command) !== Boolean(url), t("It needs either a command or a url."));
};

/** The user's own servers come first, and keep their names against a repository's. */
export function readServers(host: Host, onProblem: (text: string) => void): ServerConfig[] {
  const { workspace } = host;
  const found = new Map<string, ServerConfig>();
  const add = (
    source: string,
    servers: unknown,
    more: Pick<ServerConfig, "folder" | "inputs">,
    fromRepository: boolean,
  ) => {
    for (const [name, entry] of Object.entries<Record<string, unknown>>(Object(servers))) {
      if (found.has(name) || entry?.disabled === true) continue;
      const { data: launch, error } = launchSchema().safeParse(entry);
      if (error) onProblem(t("{0}: the MCP server {1} was not loaded. {2}", source, name, z.prettifyError(error)));
      else
        found.set(name, {
          name,
          launch,
          ...more,
          consent: fromRepository ? consentFor(source, name, launch) : undefined,
        });
    }
  };
  add("reins.mcpServers", host.settings().mcpServers, { folder: workingFolder(workspace), inputs: [] }, false);
  for (const folder of workspace.roots) {
    for (const path of [join(folder, ".mcp.json"), join(folder, ".vscode", "mcp.json")]) {
      const { value, problem } = readSettingsFile(path);
      if (problem) onProblem(problem);
      else
        add(path, value.mcpServers ?? value.servers, { folder, inputs: [value.inputs ?? []].flat().map(Object) }, true);
    }
  }
  return [...found.values()];
}

function consentFor(path: string, name: string, { command, args = [], url, ...rest }: Launch): ConsentSubject {
  const quoted = (word: string) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word));
  const others = Object.entries(rest).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return {
    key: `mcp:${path}:${name}`,
    title: t("Start the MCP server {0} from {1}?", name, path),
    detail: [command ? [command, ...args].map(quoted).join(" ") : url, ...others].join("\n"),
    fromRepository: true,
  };
}

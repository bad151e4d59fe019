// npm run test:desktop: runs test/host in a desktop VS Code, which it downloads.
import { join } from "node:path";
import { downloadAndUnzipVSCode, runTests } from "@vscode/test-electron";
import { cache, root } from "../../../scripts/lib/paths";
import { runScript } from "../../../scripts/lib/processes";
import { scratchFolder } from "../../../scripts/lib/scratch";
import { build } from "../../../scripts/lib/vsix";
import { createProfile } from "./session";

runScript(async () => {
  await build();
  const vscodeExecutablePath = await downloadAndUnzipVSCode({ cachePath: join(cache, "vscode") });
  const { data, extensions, env } = createProfile(scratchFolder(), scratchFolder());
  // `extensionTestsEnv` can only add to this process's environment, and the API keys have to go.
  process.env = env;
  return runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: root,
    extensionTestsPath: join(root, "test/host/index.cjs"),
    launchArgs: [scratchFolder(), `--user-data-dir=${data}`, `--extensions-dir=${extensions}`],
  });
});

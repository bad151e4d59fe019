import { runScript } from "./lib/processes";
import { packageExtension } from "./lib/vsix";

runScript(async () => {
  await packageExtension({ quiet: false });
  return 0;
});

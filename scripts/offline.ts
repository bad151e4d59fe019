// npm run offline -- COMMAND…: runs any command, such as a benchmark, with loopback as its only network.
import { offline } from "./lib/offline";
import { run, runScript } from "./lib/processes";

runScript(async () => {
  const [program, ...args] = process.argv.slice(2);
  if (!program) throw new Error("Usage: npm run offline -- COMMAND [ARGUMENT…]");
  return run(offline([program, ...args]));
});

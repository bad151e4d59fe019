// dist/extension.js, which runs src/extension.ts.
import { runProgram } from "../node/code-cache";

/** By then the extension is active, and a panel that was open has been restored. */
const SETTLED_MS = 3000;

const { exports: extension, keep } = runProgram<typeof import("../extension")>("extension");
setTimeout(keep, SETTLED_MS).unref();

export const { activate, deactivate } = extension;

#!/usr/bin/env node
// dist/cli.js, which runs main.ts.
import { runProgram } from "../node/code-cache";

const { keep } = runProgram("cli");
if (process.argv[2] === "run") process.once("exit", (code) => code === 0 && keep());

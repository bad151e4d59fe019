import type { App } from "../app";

export function registerJobs(_app: App): void {}

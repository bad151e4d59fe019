import type { App } from "../app";

export function registerTranscript(_app: App): void {}

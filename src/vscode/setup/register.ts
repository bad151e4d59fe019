import type { App } from "../app";

export function registerSetup(_app: App): void {}

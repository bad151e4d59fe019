import type { App } from "../app";

export function registerComposer(_app: App): void {}

import type { App } from "../app";

export function registerUndo(_app: App): void {}

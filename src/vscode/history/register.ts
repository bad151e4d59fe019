import type { App } from "../app";

export function registerHistory(_app: App): void {}

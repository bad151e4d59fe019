import type { App } from "../app";

export function registerProviders(_app: App): void {}

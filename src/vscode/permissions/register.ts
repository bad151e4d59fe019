import type { App } from "../app";

export function registerPermissions(_app: App): void {}

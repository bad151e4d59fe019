import type { App } from "../app";

export function registerCost(_app: App): void {}

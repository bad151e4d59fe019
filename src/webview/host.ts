import { Router, type ToHost, type ToPanel } from "../bridge/messages";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

const api = acquireVsCodeApi();
const router = new Router<ToPanel>();
window.addEventListener("message", (event: MessageEvent<ToPanel>) => router.route(event.data));

/** Subscribe at module level, so that the handler is in place before the panel says it is ready. */
export const on = router.on;

export function send(message: ToHost): void {
  api.postMessage(message);
}

/** A value that survives the panel being hidden or reloaded. */
export function recall<T>(key: string): T | undefined {
  return api.getState()?.[key] as T | undefined;
}

export function remember(key: string, value: unknown): void {
  api.setState({ ...api.getState(), [key]: value });
}

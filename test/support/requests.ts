import assert from "node:assert/strict";
import type { ModelServer, SeenRequest } from "./model-server";

/** Fails unless `next` holds all of `previous`, byte for byte, before anything new. */
export function assertExtends(previous: SeenRequest, next: SeenRequest) {
  const head = ({ model, tools, system, thinking, reasoning_effort }: any) =>
    JSON.stringify({ model, tools, system, thinking, reasoning_effort });
  assert.equal(head(next.body), head(previous.body));
  const before = JSON.stringify(previous.body.messages).slice(0, -1);
  assert.equal(JSON.stringify(next.body.messages).slice(0, before.length), before);
}

export function assertOnlyGrows({ requests, refusals }: ModelServer) {
  assert.deepEqual(refusals, []);
  assert.ok(requests.length > 1, "there is nothing to compare");
  for (let index = 1; index < requests.length; index++) assertExtends(requests[index - 1]!, requests[index]!);
}

/** All the text of a request's messages. */
export function textOf(request: SeenRequest | undefined): string {
  return request!.turns.map((turn) => turn.text).join("\n");
}

export async function until(condition: () => unknown) {
  for (const deadline = performance.now() + 45_000; !condition(); ) {
    assert.ok(performance.now() < deadline, `never became true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

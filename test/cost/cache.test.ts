import assert from "node:assert/strict";
import { CacheWatch, describeShortfall } from "../../src/core/cost/cache-watch";
import { story } from "../support/agent";
import { says, startModelServer } from "../support/model-server";
import { clockAt, PEAK, prose } from "./support";

async function warmConversation(settings = {}) {
  const clock = clockAt(PEAK);
  const scene = await story({ host: { now: clock.now }, settings, server: { fallback: says("Fine.") } });
  await scene.send(prose(4000));
  await scene.send("More.");
  const watch = () => scene.agent.session.fold(CacheWatch);
  assert.equal(watch().shortfalls.size, 0);
  /** The provider loses its cache. */
  const forget = async () => {
    const cold = await startModelServer([says("Fine.")]);
    scene.settings.providers = { test: { baseUrl: cold.url } };
    cold.received(1).then(({ closed }) => closed.then(cold.close));
  };
  return { ...scene, clock, watch, forget };
}

type Scene = Awaited<ReturnType<typeof warmConversation>>;

describe("a cache shortfall", () => {
  it("is not blamed on the provider when the protocol changed", async () => {
    const scene = await warmConversation();
    const cold = await startModelServer([says("Fine.")]);
    scene.settings.providers = { test: { baseUrl: cold.url, protocol: "anthropic" } };
    await scene.send("Again.").finally(cold.close);
    assert.equal(scene.watch().latest?.cause, "model");
  });

  const causes: Record<string, (scene: Scene) => unknown> = {
    model: ({ agent }) => agent.choose({ model: "test/deepseek-v4-pro" }),
    effort: ({ agent }) => agent.choose({ effort: "max" }),
    tools: ({ agent, events }) =>
      agent.session.append({ ...events("prefix")[0]!, tools: events("prefix")[0]!.tools.slice(1) }),
    compaction: ({ agent }) => agent.compact(),
    provider: ({ forget }) => forget(),
    idle: ({ forget, clock }) => {
      clock.time += 86_400_000;
      return forget();
    },
  };
  for (const [cause, disturb] of Object.entries(causes)) {
    it(`is put down to ${cause}, and foreseen unless it is the provider's`, async () => {
      const scene = await warmConversation();
      await disturb(scene);
      assert.equal(scene.watch().warmTokens(scene.agent.choices, scene.clock.time) > 0, cause === "provider");
      await scene.send("Again.");
      assert.deepEqual(
        [...scene.watch().shortfalls.values()].map((miss) => miss.cause),
        [cause],
      );
    });
  }

  it("costs what the warning said", async () => {
    const { agent, send, watch, server } = await warmConversation();
    const foreseen = watch().warmTokens(agent.choices, PEAK);
    assert.ok(server.requests[1]!.usage!.prompt - foreseen < 128);
    agent.choose({ effort: "low" });
    await send();
    const { latest } = watch();
    assert.equal(latest?.tokens, foreseen);
    assert.equal(latest.cost.USD?.toFixed(9), ((foreseen * (0.3 - 0.006)) / 1e6).toFixed(9));
    assert.match(describeShortfall(latest), /^7\.\dK tokens missed the cache \(\$0\.002\d\): the effort changed\.$/);
    await send();
    assert.equal(watch().latest, undefined);
  });
});

import assert from "node:assert/strict";
import { mock } from "node:test";
import { PathIndex } from "../../src/vscode/composer/path-index";
import { triggerAt } from "../../src/webview/composer/trigger";

describe("what starts a completion", () => {
  const cases: [string, string | undefined][] = [
    ["@", "@"],
    ["see @src/a", "@src/a"],
    ["看看@说明", "@说明"],
    ["(@a", "@a"],
    ["@a done", undefined],
    ["me@example.com", undefined],
    ["node_modules/@types", undefined],
    ["/comp", "/comp"],
    ["/compact the", undefined],
    ["/usr/bin", undefined],
    ["and /init", undefined],
    [`${"long ".repeat(100)}@a`, "@a"],
  ];
  for (const [text, query] of cases) {
    it(`finds ${query} at the end of ${text.slice(-20)}`, () => {
      assert.deepEqual(triggerAt(`${text} rest`, text.length), query && { query, from: text.length - query.length });
    });
  }
});

describe("finding a path", () => {
  const files = [
    "cart/index.ts",
    "src/chart.ts",
    "src/myCart.ts",
    "src/deep/cart.ts",
    "src/cartoon.ts",
    "说明/读我.md",
  ];
  const find = async (query: string, most = 10) => (await PathIndex.of(files)).find(query, most);

  afterEach(() => mock.restoreAll());

  it("ranks whole names, beginnings, parts, folders and scattered letters in that order", async () => {
    const ranked = ["cart/", "src/deep/cart.ts", "src/cartoon.ts", "src/myCart.ts", "cart/index.ts", "src/chart.ts"];
    assert.deepEqual(await find("CART"), ranked);
    assert.deepEqual(await find("cart", 2), ranked.slice(0, 2));
  });

  it("prefers the closer name to the shorter path when letters are scattered", async () => {
    const index = await PathIndex.of(["widget1000.ts", "far/below/widget10.ts"]);
    assert.deepEqual(await index.find("wdg10", 1), ["far/below/widget10.ts"]);
  });

  it("takes backslashes and Chinese, and no patterns", async () => {
    assert.deepEqual(await find("src\\deep\\c"), ["src/deep/cart.ts"]);
    assert.deepEqual(await find("读"), ["说明/读我.md"]);
    assert.deepEqual(await find(".*"), []);
  });

  it("lets other work run while it goes through 100,000 files", async () => {
    const index = await PathIndex.of(Array.from({ length: 100_000 }, (_, n) => `p${n % 300}/file${n}.ts`));
    let turned = false;
    let now = 0;
    mock.method(performance, "now", () => now++);
    setImmediate(() => {
      turned = true;
    });
    assert.deepEqual(await index.find("file99999", 1), ["p99/file99999.ts"]);
    assert.ok(turned);
  });
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { translatableStrings } from "./support/strings";

const text = (name: string) => readFileSync(join(__dirname, "..", name), "utf8");
const json = (name: string) => JSON.parse(text(name));
/** What a translation must keep: placeholders and the targets of links. */
const slots = (string: string) => (string.match(/\{\d+\}|\(command:[^)]+\)/g) ?? []).sort();

describe("the Chinese translation", () => {
  const bundle: Record<string, string> = json("l10n/bundle.l10n.zh-cn.json");

  it("has every string of the source, and no other", () => {
    const calls = translatableStrings();
    assert.deepEqual(
      calls.filter(({ text }) => text === undefined),
      [],
      "t takes a plain string literal",
    );
    assert.deepEqual(
      calls.filter(({ text }) => !(text! in bundle)),
      [],
    );
    const used = new Set(calls.map(({ text }) => text));
    assert.deepEqual(
      Object.keys(bundle).filter((key) => !used.has(key)),
      [],
    );
  });

  it("has every string of the manifest, and no other", () => {
    const keys = [...text("package.json").matchAll(/"%([^%"]+)%"/g)].map(([, key]) => key).sort();
    assert.deepEqual(Object.keys(json("package.nls.json")).sort(), keys);
    assert.deepEqual(Object.keys(json("package.nls.zh-cn.json")).sort(), keys);
    const shown = /"(?:title|shortTitle|label|altText|description|markdownDescription)": "(?!%|Reins")[^"]*"/g;
    assert.deepEqual(text("package.json").match(shown), null);
  });

  it("keeps every placeholder and link", () => {
    const english = json("package.nls.json");
    const manifest = Object.entries<string>(json("package.nls.zh-cn.json")).map(([key, value]) => [
      english[key],
      value,
    ]);
    for (const [from, to] of [...Object.entries(bundle), ...manifest]) assert.deepEqual(slots(to), slots(from), from);
  });
});

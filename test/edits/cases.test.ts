import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { editTool } from "../../src/core/tools/edit";
import shared from "../cases/edits.json";
import { cliStory, story } from "../support/agent";
import { says } from "../support/model-server";
import { type Case, moreCases } from "./more-cases";
import { edit, edits, runAccepted } from "./support";

const REFUSALS: Record<string, RegExp> = {
  "not-found": /was not found/,
  ambiguous: /ambiguous/,
  "no-change": /No change/,
  placeholder: /placeholder/,
  binary: /binary/,
  unencodable: /cannot be encoded/,
};

const decode = (base64: string) => Buffer.from(base64, "base64");

// Where a case allows a refusal too, the edit must still land.
const sharedCases = shared.map(({ id, file, edit, expect, encoding }: any): Case => {
  const expected = REFUSALS[expect.refuse] ?? decode(expect.base64);
  return [id, decode(file.base64), edit.old, edit.new, expected, { all: edit.all, encoding, name: file.name }];
});

for (const [kind, cases] of Object.entries({ "edits.json": sharedCases, ...moreCases })) {
  describe(`edit cases: ${kind}`, () => {
    for (const [title, file, old, added, expected, { all, encoding = "utf8", name = "a.js" } = {}] of cases) {
      it(title, async () => {
        const s = await story({ files: { [name]: file }, host: { encodingOf: () => encoding } });
        const { text, outcome } = await runAccepted(s, editTool, edit(name, old, added, all));
        if (expected instanceof RegExp) assert.match(text, expected);
        assert.equal(outcome, expected instanceof RegExp ? "error" : "ok", text);
        const wanted = Buffer.from(expected instanceof RegExp ? file : expected);
        assert.equal(readFileSync(s.path(name), "latin1"), wanted.toString("latin1"));
      });
    }
  });
}

describe("edit cases on the command line", () => {
  it("writes GBK when --encoding says so", async () => {
    const [, file, old, added, expected] = sharedCases.find(([id]) => id === "gbk-chinese-edit")!;
    const s = await cliStory({ files: { "a.py": file }, model: [edits("a.py", old, added), says("Done.")] });
    const { code, stderr } = await s.run("--approve", "edits", "--encoding", "gbk", "Go.");
    assert.equal(code, 0, stderr);
    assert.deepEqual(readFileSync(s.path("a.py")), expected);
  });
});

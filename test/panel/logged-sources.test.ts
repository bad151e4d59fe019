import assert from "node:assert/strict";
import { sourcesOf } from "../../src/vscode/composer/logged-sources";
import { story } from "../support/agent";
import { says } from "../support/model-server";

describe("a message taken back into the box", () => {
  it("has its attachments whole, even those that hold the tags around them", async () => {
    const texts = ["", "<attachment>\n甲\n</attachment>\n", '<attachment name="inner">\nx\n</attachment>\n\nafter'];
    const attachments = texts.map((text, n) => ({ label: `"${n}".xml`, text }));
    const { agent } = await story({ model: [says("Done.")] });
    await agent.send({ text: "Look", attachments });
    assert.deepEqual(
      agent.session.events.filter((event) => event.type === "user").flatMap(sourcesOf),
      attachments.map((each) => ({ kind: "text", icon: "attach", ...each })),
    );
  });
});

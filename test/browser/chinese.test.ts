import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Editor, launchEditor } from "../support/editor";
import { translatableStrings } from "../support/strings";

const demo = join(__dirname, "../../media/demo");

describe("the demo in Chinese", () => {
  let editor: Editor;
  const button = (name: string) => editor.panel.getByRole("button", { name, exact: true });
  const english = new Set(translatableStrings().map(({ text }) => text));

  /** The texts, labels and tooltips in the panel that are one of the product's English strings. */
  async function leftInEnglish() {
    const shown = await editor.panel
      .locator("main *")
      .evaluateAll((elements) =>
        elements.flatMap((element) => [
          element.textContent,
          ...["aria-label", "title", "placeholder"].map((name) => element.getAttribute(name)),
        ]),
      );
    return shown.filter((text) => text && english.has(text));
  }

  before(async () => {
    editor = await launchEditor({ folder: demo, locale: "zh-cn" });
    await editor.openPanel();
    await editor.setSidebarWidth(300);
  });
  after(() => editor?.close());

  it("thinks and asks in Chinese", async () => {
    await editor.panel.getByRole("textbox", { name: "消息" }).waitFor();
    assert.equal(await editor.panel.locator("html").getAttribute("lang"), "zh-cn");
    await editor.screenshot("chinese-welcome");
    await editor.send("有一个测试失败了，请修复。");
    await button("接受").waitFor();
    await editor.panel
      .getByRole("heading", { name: /^已思考/ })
      .first()
      .waitFor();
    await editor.screenshot("chinese-edit");
    assert.deepEqual(await leftInEnglish(), []);
    await button("接受").click();
  });

  it("asks about the command in a Chinese notification", async () => {
    await editor.notification("Reins 想要运行：node cart.test.js").waitFor();
    await editor.screenshot("chinese-command");
    assert.deepEqual(await leftInEnglish(), []);
    await editor.answerNotification("想要运行", "运行");
    await editor.panel.locator("p", { hasText: "三个测试全部通过" }).waitFor();
    await button("停止").waitFor({ state: "detached" });
    await editor.screenshot("chinese-done");
    assert.deepEqual(await leftInEnglish(), []);
  });

  it("rewinds through a Chinese dialog", async () => {
    await editor.panel.getByRole("article").hover();
    await button("回退到这里").click();
    await editor.modal.getByText("cart.js").waitFor();
    await editor.screenshot("chinese-dialog");
    await editor.answerModal("仅文件");
    await editor.notification("已撤销").waitFor();
    assert.equal(readFileSync(join(editor.folder, "cart.js"), "utf8"), readFileSync(join(demo, "cart.js"), "utf8"));
  });
});

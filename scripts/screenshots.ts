// npm run screenshots: makes the pictures in docs/images from the real editor.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import chinese from "../l10n/bundle.l10n.zh-cn.json";
import { type Editor, launchEditor } from "../test/support/editor";
import { launchReviewing } from "../test/support/editor/reviewing";
import { calls, callsAll } from "../test/support/model-server";
import { root } from "./lib/paths";
import { runScript } from "./lib/processes";

const images = join(root, "docs/images");
const MAX_BYTES = 150_000;
const TASK = "One of the tests fails. Find out why and fix it.";

const scene = {
  folder: join(root, "media/demo"),
  viewport: { width: 1280, height: 668 },
  settings: {
    // Breadcrumbs would show where the copy of the project is. The rest is only clutter.
    "breadcrumbs.enabled": false,
    "window.commandCenter": false,
    "workbench.layoutControl.enabled": false,
    "workbench.statusBar.visible": false,
    "diffEditor.renderSideBySide": false,
    "diffEditor.renderOverviewRuler": false,
    "editor.lightbulb.enabled": "off",
    "diffEditor.renderGutterMenu": false,
  },
};

runScript(async () => {
  mkdirSync(images, { recursive: true });
  await review("review.png");
  await review("review.zh-cn.png", "zh-cn");
  await usage("usage.png");
  return 0;
});

/** The demo, at the moment when its fix waits for an answer. */
async function review(name: string, locale?: string) {
  const editor = await launchEditor({ ...scene, locale });
  try {
    await editor.openPanel();
    await editor.setSidebarWidth(460);
    await editor.send(locale ? chinese[TASK] : TASK);
    await editor.page.locator(".codelens-decoration a").first().waitFor();
    await editor.panel.locator(".entry-thought summary").last().click();
    await editor.composer.click();
    await save(editor, name);
  } finally {
    await editor.close();
  }
}

/** The Usage view after three turns against the test server, which counts tokens and cache hits. */
async function usage(name: string) {
  const editor = await launchReviewing({ ...scene, viewport: { width: 1100, height: 940 } });
  try {
    const read = (file_path: string): [string, object] => ["read", { file_path }];
    await (await editor.begin(callsAll(read("cart.js"), read("cart.test.js")), calls("grep", { pattern: "total" })))();
    await (await editor.begin(calls("glob", { pattern: "*" }), calls(...read("package.json"))))();
    await (await editor.begin(calls(...read("README.md"))))();
    await editor.command("View: Toggle Primary Side Bar Visibility");
    await editor.command("Reins: Show Usage");
    const report = editor.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
    await report.getByText("By model").waitFor();
    await save(editor, name);
  } finally {
    await editor.close();
  }
}

async function save({ page }: Pick<Editor, "page">, name: string) {
  await page.mouse.move(0, 0);
  const { length } = await page.screenshot({ path: join(images, name) });
  if (length >= MAX_BYTES) throw new Error(`${name} has ${length} bytes; it must stay under ${MAX_BYTES}.`);
  console.log(`docs/images/${name}: ${length} bytes`);
}

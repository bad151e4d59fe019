import { packageExtension } from "../../../scripts/lib/vsix";
import { extensionsWith, type SessionOptions, startSession } from "./session";
import { workbench } from "./workbench";

export type Editor = Awaited<ReturnType<typeof launchEditor>>;

let installed: Promise<string> | undefined;

/** Installs reins.vsix into a new extensions folder. Launches share one, unless they are given their own. */
export async function installReins(): Promise<string> {
  return extensionsWith(process.env.REINS_VSIX ?? (await packageExtension()));
}

/** Opens code-server in Chromium with reins.vsix installed. The panel stays closed until `openPanel`. */
export async function launchEditor({ extensions, ...options }: SessionOptions = {}) {
  if (!extensions) installed ??= installReins();
  const { url, ...session } = await startSession(options, extensions ?? (await installed));
  const { page } = session;
  const panel = page.frameLocator('iframe.webview.ready[src*="purpose=webviewView"]').frameLocator("#active-frame");
  const composer = panel.getByRole("textbox", { name: /^(Message|消息)$/ });
  const icon = page.locator(".activitybar .action-item", { has: page.locator('a[aria-label^="Reins"]') });
  const ready = () => icon.waitFor({ timeout: 90_000 });

  /** Shows the panel, unless it is showing, and waits for its composer. */
  async function openPanel() {
    if ((await icon.getAttribute("aria-expanded")) !== "true") await icon.click();
    await composer.waitFor({ timeout: 90_000 });
  }

  try {
    await page.goto(url.href);
    await ready();
  } catch (cause) {
    await session.close();
    throw new Error(`The editor did not show Reins in its activity bar.\n${session.serverLog()}`, { cause });
  }

  const actions = workbench(page);
  return {
    ...session,
    ...actions,
    panel,
    composer,
    openPanel,

    async send(text: string) {
      await composer.fill(text);
      await composer.press("Enter");
    },

    /** Reloads the window, which also restarts the extension host. */
    async reload() {
      await Promise.all([page.waitForEvent("load", { timeout: 90_000 }), actions.command("Developer: Reload Window")]);
      await ready();
    },
  };
}

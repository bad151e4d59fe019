import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { Router, type ToHost, type ToPanel } from "../../bridge/messages";
import { Emitter } from "../../core/emitter";
import { showError } from "../messages";

/** The chat webview, and the host's end of the bridge. */
export class Panel implements vscode.WebviewViewProvider {
  private readonly router = new Router<ToHost>();
  private readonly visibilityChanged = new Emitter();
  private view: vscode.WebviewView | undefined;

  /** On `ready` the webview is new and empty: send it all of your state. */
  readonly on = this.router.on;
  readonly onDidChangeVisibility = this.visibilityChanged.on;

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(vscode.window.registerWebviewViewProvider("reins.chat", this));
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** Dropped while no webview is showing. */
  post(message: ToPanel): void {
    void this.view?.webview.postMessage(message);
  }

  /** Resolves once the webview can receive messages. */
  async reveal(): Promise<void> {
    await vscode.commands.executeCommand("reins.chat.focus");
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const { webview } = view;
    const folder = vscode.Uri.joinPath(this.context.extensionUri, "dist", "webview");
    const url = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name));
    const nonce = randomUUID();
    webview.options = { enableScripts: true, localResourceRoots: [folder] };
    webview.html = `<!doctype html><html><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src ${webview.cspSource}; font-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
<link rel="stylesheet" href="${url("panel.css")}"></head><body><script nonce="${nonce}" src="${url("panel.js")}"></script></body></html>`;
    webview.onDidReceiveMessage((message: ToHost) => this.router.route(message).catch(showError));
    view.onDidChangeVisibility(() => this.visibilityChanged.emit());
  }
}

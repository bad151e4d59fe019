// The shared look comes first, so that each component's own rules outrank it.
import "@vscode/codicons/dist/codicon.css";
import "./ui/base.css";
import "./ui/controls.css";
import { config } from "@vscode/l10n";
import { render } from "preact";
import { App } from "./App";
import { boot, on, send } from "./host";

const root = document.body.appendChild(document.createElement("div"));

// A hidden webview shrinks to nothing. Laid out at that size, the text would cost time and lose the reader's place.
function keepSize() {
  if (window.innerWidth === 0 || window.innerHeight === 0) return;
  root.style.width = `${window.innerWidth}px`;
  root.style.height = `${window.innerHeight}px`;
}
window.addEventListener("resize", keepSize);
keepSize();

on("panel/focus", () => {
  if (!document.hasFocus()) window.focus();
  if (!document.hasFocus()) send({ type: "panel/focusRefused" });
});

config({ contents: boot.bundle ?? {} });
render(<App />, root);
send({ type: "ready" });

// The shared look comes first, so that each component's own rules outrank it.
import "@vscode/codicons/dist/codicon.css";
import "./ui/base.css";
import "./ui/controls.css";
import { config } from "@vscode/l10n";
import { render } from "preact";
import { App } from "./App";
import { boot, send } from "./host";

config({ contents: boot.bundle ?? {} });
render(<App />, document.body.appendChild(document.createElement("div")));
send({ type: "ready" });

// The shared look comes first, so that each component's own rules outrank it.
import "@vscode/codicons/dist/codicon.css";
import "./ui/base.css";
import "./ui/controls.css";
import { render } from "preact";
import { App } from "./App";
import { send } from "./host";

render(<App />, document.body);
send({ type: "ready" });

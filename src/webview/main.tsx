import "@vscode/codicons/dist/codicon.css";
import { render } from "preact";
import { App } from "./App";
import { send } from "./host";

render(<App />, document.body);
send({ type: "ready" });

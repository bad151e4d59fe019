import "../ui/base.css";
import "../ui/controls.css";
import "./report.css";
import { config } from "@vscode/l10n";
import { render } from "preact";
import { boot, on, send } from "../host";
import { TraceView } from "./TraceView";
import { UsageView } from "./UsageView";

config({ contents: boot.bundle ?? {} });
const root = document.body.appendChild(document.createElement("div"));
on("cost/report", ({ report }) => {
  const view = report.kind === "usage" ? <UsageView {...report} /> : <TraceView trace={report.trace} />;
  render(<main class="report">{view}</main>, root);
});
send({ type: "ready" });

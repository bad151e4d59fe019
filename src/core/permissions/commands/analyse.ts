import { t } from "@vscode/l10n";
import type { Host } from "../../host";
import type { Effect } from "../effects";
import type { Need } from "../needs";

export async function commandNeeds(_host: Host, _effect: Extract<Effect, { kind: "command" }>): Promise<Need[]> {
  return [{ level: "ask", readOnly: false, reason: t("It runs a command.") }];
}

import { t } from "@vscode/l10n";
import { costOf, formatCost } from "../../bridge/cost";
import { cost } from "./state";

/** What sending a message of this many tokens costs, with the conversation that goes along. */
export function MessageCost({ tokens }: { tokens: number }) {
  const { next } = cost.value;
  if (!next) return null;
  const amount = formatCost(costOf({ cached: next.cached, uncached: next.uncached + tokens }, next.price));
  return (
    <span title={t("For this message, its attachments and the conversation so far. The reply costs extra.")}>
      {t("about {0} to send", amount)}
    </span>
  );
}

import "./cost.css";
import { t } from "@vscode/l10n";
import { send } from "../host";
import { Button, Icon } from "../ui/controls";
import { cost } from "./state";

/** Under the composer: messages that wait for off-peak, the latest cache miss, and the conversation's bill. */
export function CostLine() {
  const { line, tooltip, shortfall, held } = cost.value;
  return (
    <>
      {held.map(({ seq, text, note }) => (
        <section key={seq} class="card" aria-label={t("Held for off-peak")}>
          <div class="row">
            <Icon name="history" />
            <span class="truncate">{text}</span>
          </div>
          <div class="muted small">{note}</div>
          <div class="actions">
            <Button onClick={() => send({ type: "cost/release", seq, send: true })}>{t("Send Now")}</Button>
            <Button onClick={() => send({ type: "cost/release", seq, send: false })}>{t("Cancel")}</Button>
          </div>
        </section>
      ))}
      {shortfall && <div class="cost-shortfall warn small">{shortfall}</div>}
      {line && (
        <button
          type="button"
          class="cost-line muted small"
          title={tooltip}
          onClick={() => send({ type: "cost/showUsage" })}
        >
          {line}
        </button>
      )}
    </>
  );
}

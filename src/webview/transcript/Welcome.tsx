import { t } from "@vscode/l10n";
import { Icon } from "../ui/controls";
import { RemedyButton } from "./End";
import { model } from "./store";

export function Welcome() {
  if (!model.value) return null;
  return (
    <div class="welcome">
      <Icon name="comment-discussion" />
      {model.value.needsKey ? (
        <>
          <h2>{t("Welcome to Reins")}</h2>
          <p class="muted">
            {t("A coding agent for DeepSeek. Watch it think, review its edits, approve its commands.")}
          </p>
          <div class="choices">
            <RemedyButton remedy="setApiKey" kind="primary" />
            <RemedyButton remedy="tryDemo" />
            <RemedyButton remedy="addProvider" kind="link" />
          </div>
        </>
      ) : (
        <>
          <h2>{t("What shall we work on?")}</h2>
          <p class="muted">
            {t("Describe a bug or a change, or ask about the code. Type @ to add context and / for commands.")}
          </p>
        </>
      )}
    </div>
  );
}

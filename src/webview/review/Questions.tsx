import { t } from "@vscode/l10n";
import { useState } from "preact/hooks";
import type { ConsentCard as Consent, QuestionCard as Question } from "../../bridge/review";
import { send } from "../host";
import { Button, isSubmit } from "../ui/controls";
import { Answers, Heading, RequestCard, Verbatim } from "./parts";

export function QuestionCard({ card }: { card: Question }) {
  const [typed, setTyped] = useState("");
  const [ticked, setTicked] = useState<string[]>([]);
  const reply = (text?: string) => send({ type: "review/reply", request: card.id, text });
  const options = [...new Set(card.options)];
  const answer = [...options.filter((option) => ticked.includes(option)), typed.trim()].filter(Boolean).join("; ");
  const toggle = (option: string) =>
    setTicked(ticked.includes(option) ? ticked.filter((other) => other !== option) : [...ticked, option]);
  return (
    <RequestCard label={t("Question")}>
      <Heading icon="question" text={t("Question")} />
      <div class="question">{card.text}</div>
      {options.length > 0 && (
        <div class="options">
          {options.map((option) =>
            card.multiple ? (
              <label key={option} class="option">
                <input type="checkbox" checked={ticked.includes(option)} onChange={() => toggle(option)} />
                {option}
              </label>
            ) : (
              <button key={option} type="button" class="option" onClick={() => reply(option)}>
                {option}
              </button>
            ),
          )}
        </div>
      )}
      <input
        class="input"
        aria-label={t("Your answer")}
        placeholder={options.length > 0 ? t("Or write your own answer") : t("Your answer")}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={(event) => isSubmit(event) && answer && reply(answer)}
      />
      <Answers>
        <Button kind="primary" disabled={!answer} onClick={() => reply(answer)}>
          {t("Answer")}
        </Button>
        <Button onClick={() => reply()}>{t("Skip")}</Button>
      </Answers>
    </RequestCard>
  );
}

export function ConsentCard({ card }: { card: Consent }) {
  const reply = (allow: boolean) => send({ type: "review/consent", request: card.id, allow });
  return (
    <RequestCard label={card.title} risky>
      <Heading icon="shield" text={card.title} />
      <Verbatim text={card.detail} />
      <Answers>
        <Button kind="primary" onClick={() => reply(true)}>
          {t("Allow")}
        </Button>
        <Button onClick={() => reply(false)}>{t("Don't Allow")}</Button>
      </Answers>
    </RequestCard>
  );
}

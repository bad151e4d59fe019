import { signal } from "@preact/signals";
import { t } from "@vscode/l10n";
import { createRef } from "preact";
import { on, send } from "../host";
import { IconButton, isComposing, isSubmit } from "../ui/controls";
import "./composer.css";

const text = signal("");
const running = signal(false);
const box = createRef<HTMLTextAreaElement>();

on("composer/state", (state) => {
  running.value = state.running;
});
on("composer/restore", (message) => setText([message.text, text.value].filter(Boolean).join("\n\n")));
on("composer/focus", () => box.current?.focus());
window.addEventListener("focus", () => {
  if (document.activeElement === document.body && !document.body.matches(":hover")) box.current?.focus();
});

export function Composer() {
  return (
    <div class="composer">
      <textarea
        ref={box}
        aria-label={t("Message")}
        rows={2}
        value={text.value}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKey}
      />
      <div class="composer-bar">
        {running.value && <IconButton icon="debug-stop" label={t("Stop")} onClick={stop} />}
        <IconButton icon="arrow-up" label={t("Send")} onClick={submit} />
      </div>
    </div>
  );
}

function setText(value: string) {
  text.value = value;
  send({ type: "composer/typed", text: value });
}

function submit() {
  if (!text.value.trim()) return;
  send({ type: "composer/send", text: text.value });
  setText("");
}

function stop() {
  send({ type: "composer/stop" });
}

function onKey(event: KeyboardEvent) {
  if (isSubmit(event)) {
    event.preventDefault();
    submit();
  } else if (event.key === "Escape" && !isComposing(event)) stop();
}

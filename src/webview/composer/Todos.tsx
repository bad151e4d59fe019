import { signal } from "@preact/signals";
import { t } from "@vscode/l10n";
import type { Todo } from "../../bridge/composer";
import { on } from "../host";
import { Icon, Tray } from "../ui/controls";
import "./todos.css";

const ICONS = { pending: "circle-large", in_progress: "arrow-circle-right", completed: "pass" };

const todos = signal<Todo[]>([]);

on("composer/todos", (message) => {
  todos.value = message.todos;
});

/** The agent's checklist. It folds away once everything is done. */
export function Todos() {
  const all = todos.value;
  if (all.length === 0) return null;
  const done = all.filter(({ status }) => status === "completed").length;
  const states = { pending: t("To do:"), in_progress: t("In progress:"), completed: t("Done:") };
  return (
    <Tray title={t("To-dos")} detail={t("{0} of {1} done", done, all.length)} open={done < all.length}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, and must do so by keyboard too */}
      <ul class="plain-list todos" aria-label={t("To-dos")} tabIndex={0}>
        {all.map(({ content, status }, index) => (
          <li key={index} class={status}>
            <Icon name={ICONS[status]} />
            <span class="sr-only">{states[status]} </span>
            {content}
          </li>
        ))}
      </ul>
    </Tray>
  );
}

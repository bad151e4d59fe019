import { batch, signal } from "@preact/signals";
import { t } from "@vscode/l10n";
import { createRef } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { on, send } from "../host";
import { IconButton, isComposing } from "../ui/controls";
import { following, shown, sought } from "./store";

const isOpen = signal(false);
const query = signal("");
/** The host searches, since most rows are not on the page. A row's index is here once for each match in it. */
const hits = signal<number[]>([]);
const current = signal(0);
const input = createRef<HTMLInputElement>();
let cameFrom: Element | null = null;

on("transcript/openFind", open);
on("transcript/show", () => {
  if (isOpen.value) search(query.value);
});
on("transcript/found", (found) => {
  if (found.query !== query.value || !isOpen.value) return;
  hits.value = found.hits;
  goTo(found.hits.length - 1);
});

document.addEventListener("keydown", (event) => {
  const modifier = navigator.platform.startsWith("Mac") ? event.metaKey : event.ctrlKey;
  if (!modifier || event.code !== "KeyF" || event.shiftKey || event.altKey) return;
  event.preventDefault();
  // Or VS Code would open Find in the editor as well.
  event.stopPropagation();
  open();
});

export function Find() {
  useLayoutEffect(() => input.current?.focus(), [isOpen.value]);
  if (!isOpen.value) return null;
  const total = hits.value.length;
  const count = total ? t("{0} of {1}", current.value + 1, total) : t("No results");
  return (
    <search class="find row">
      <input
        ref={input}
        class="input grow"
        type="search"
        aria-label={t("Find in conversation")}
        placeholder={t("Find")}
        value={query.value}
        onInput={(event) => search(event.currentTarget.value)}
        onKeyDown={onKey}
      />
      <span class="small muted count" role="status">
        {query.value && count}
      </span>
      <IconButton
        icon="arrow-up"
        label={t("Previous Match")}
        disabled={!total}
        onClick={() => goTo(current.value - 1)}
      />
      <IconButton icon="arrow-down" label={t("Next Match")} disabled={!total} onClick={() => goTo(current.value + 1)} />
      <IconButton icon="close" label={t("Close Find")} onClick={close} />
    </search>
  );
}

function open() {
  if (!isOpen.value) cameFrom = document.activeElement;
  isOpen.value = true;
  input.current?.select();
  search(query.value);
}

function close() {
  isOpen.value = false;
  sought.value = undefined;
  if (cameFrom instanceof HTMLElement) cameFrom.focus();
}

function search(text: string) {
  query.value = text;
  send({ type: "transcript/find", query: text });
}

function goTo(wanted: number) {
  const position = (wanted + hits.value.length) % hits.value.length;
  const index = hits.value[position];
  if (index !== undefined) shown.value?.forgetClosed(index);
  batch(() => {
    current.value = position;
    sought.value =
      index === undefined ? undefined : { index, nth: position - hits.value.indexOf(index), query: query.value };
    if (index !== undefined) following.value = false;
  });
}

function onKey(event: KeyboardEvent) {
  if (isComposing(event) || (event.key !== "Enter" && event.key !== "Escape")) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.key === "Escape") close();
  // As in a terminal, the search starts at the end and goes back.
  else goTo(current.value + (event.shiftKey ? 1 : -1));
}

import { signal } from "@preact/signals";
import { t } from "@vscode/l10n";
import { MAX_IMAGE_BYTES } from "../../bridge/composer";
import { send } from "../host";
import { focusBox } from "./draft";

const LARGE_PASTE = { characters: 2000, lines: 20 };
/** VS Code's own type holds every dragged file, and the standard one only the first. */
const URI_LISTS = ["application/vnd.code.uri-list", "text/uri-list"];

export const dragging = signal(false);

// VS Code takes over any drag that enters the page without being claimed, to open its files as editors.
for (const type of ["dragenter", "dragover"] as const) {
  document.addEventListener(type, (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    dragging.value = true;
  });
}

document.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) dragging.value = false;
});

document.addEventListener("drop", (event) => {
  dragging.value = false;
  const data = event.dataTransfer;
  if (!data) return;
  const list = URI_LISTS.map((type) => data.getData(type)).find(Boolean) ?? "";
  const uris = list.split(/\r?\n/).filter((line) => /^(file|vscode-remote):/.test(line));
  if (uris.length > 0) send({ type: "composer/attachUris", uris });
  else if (data.files.length > 0) void upload([...data.files]);
  else return;
  event.preventDefault();
  focusBox();
});

export function onPaste(event: ClipboardEvent): void {
  const files = [...(event.clipboardData?.files ?? [])];
  const text = event.clipboardData?.getData("text/plain") ?? "";
  // Office programs put a picture of the copied text beside it. File managers add only the files' names.
  if (files.length > 0 && (!text.trim() || files.some((file) => text.includes(file.name)))) void upload(files);
  else if (text.length > LARGE_PASTE.characters || text.split("\n").length > LARGE_PASTE.lines) {
    send({ type: "composer/attach", mention: { kind: "text", icon: "clippy", label: t("Pasted text"), text } });
  } else return;
  event.preventDefault();
}

function carriesFiles({ dataTransfer }: DragEvent): boolean {
  return dataTransfer?.types.some((type) => type === "Files" || URI_LISTS.includes(type)) ?? false;
}

async function upload(files: File[]): Promise<void> {
  for (const file of files) {
    const base64 = file.size > MAX_IMAGE_BYTES ? undefined : await base64Of(file);
    send({ type: "composer/upload", name: file.name, size: file.size, base64 });
  }
}

/** Undefined for what cannot be read, such as a folder. */
function base64Of(file: File): Promise<string | undefined> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => resolve(undefined);
    reader.readAsDataURL(file);
  });
}

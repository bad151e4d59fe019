import { useMemo } from "preact/hooks";
import { highlight } from "./markdown/highlight";
import { Scrollable } from "./parts";

/** While a file is being written only its end is in view, so only that is rendered. */
const LIVE_LINES = 40;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "gap", "\\": "gap" };

export function Patch({ patch, path, live = false }: { patch: string; path: string; live?: boolean }) {
  const language = path.slice(path.lastIndexOf(".") + 1);
  const lines = patch
    .replace(/^@@.*\n/, "")
    .replace(/\n$/, "")
    .split("\n");
  const first = live ? Math.max(0, lines.length - LIVE_LINES) : 0;
  return (
    <Scrollable class={live ? "box patch tail" : "box patch"}>
      <pre>
        {lines.slice(first).map((line, n) => (
          <Line key={first + n} line={line} language={language} />
        ))}
      </pre>
    </Scrollable>
  );
}

function Line({ line, language }: { line: string; language: string }) {
  return useMemo(() => {
    const kind = KINDS[line.charAt(0)] ?? "";
    if (kind === "gap") return <span class="line gap muted">{line.startsWith("@@") ? "⋯" : line}</span>;
    return (
      <span class={`line ${kind}`}>
        <span class="sign">{line.charAt(0)}</span>
        {highlight(line.slice(1).replace(/\r$/, ""), language)}
      </span>
    );
  }, [line, language]);
}

import { t } from "@vscode/l10n";
import { useEffect, useMemo, useState } from "preact/hooks";
import { send } from "../../host";
import { IconButton } from "../../ui/controls";
import { CopyButton, Scrollable } from "../parts";
import { highlight } from "./highlight";

/** Long code is coloured in pieces, so that a new line costs the same however many came before. */
const PIECE = /(?:[^\n]*\n){1,120}|[^\n]+$/g;

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const pieces = `${code}\n`.match(PIECE) ?? [];
  return (
    <div class="code-block">
      <div class="code-bar row">
        <span class="grow truncate muted small">{language}</span>
        <CopyButton text={code} label={t("Copy")} />
        <IconButton
          icon="insert"
          label={t("Insert at Cursor")}
          onClick={() => send({ type: "transcript/insert", text: code })}
        />
      </div>
      <Scrollable>
        <pre>
          {pieces.map((piece, index) => (
            <Piece code={piece} language={language} urgent={index === pieces.length - 1} />
          ))}
        </pre>
      </Scrollable>
    </div>
  );
}

function Piece({ code, language, urgent }: { code: string; language: string; urgent: boolean }) {
  const [coloured, setColoured] = useState(urgent);
  useEffect(() => {
    const request = coloured ? 0 : requestIdleCallback(() => setColoured(true));
    return () => cancelIdleCallback(request);
  }, [coloured]);
  return useMemo(() => <code>{coloured ? highlight(code, language) : code}</code>, [code, language, coloured]);
}

import { t } from "@vscode/l10n";
import type { Step } from "../../bridge/transcript";
import { Icon } from "../ui/controls";
import { Call } from "./Call";
import { Disclosure } from "./parts";
import { Thought } from "./Thought";

/** A run of reads and searches, as one line. */
export function Looks({ steps }: { steps: Step[] }) {
  const calls = steps.filter((step) => step.kind === "call");
  const [first] = calls;
  if (first && steps.length === 1) return <Call call={first} name="0" />;

  const reads = calls.filter((call) => call.name === "read");
  const files = new Set(reads.map((call) => call.title || call.id)).size;
  const searches = calls.length - reads.length;
  const isBusy = calls.some((call) => ["waiting", "asking", "running"].includes(call.state));
  const failed = calls.filter((call) => ["error", "denied", "rejected"].includes(call.state)).length;
  const counts = [
    files > 0 && (files === 1 ? t("1 file") : t("{0} files", files)),
    searches > 0 && (searches === 1 ? t("1 search") : t("{0} searches", searches)),
  ];
  const label = (
    <>
      <span class="verb">{isBusy ? t("Exploring") : t("Explored")}</span>
      <span class="truncate">{counts.filter(Boolean).join(" · ")}</span>
      {failed > 0 && <span class="outcome bad">{t("{0} failed", failed)}</span>}
    </>
  );
  return (
    <Disclosure name="looks" icon={<Icon name={isBusy ? "loading" : "search"} spin={isBusy} />} label={label}>
      <div class="indented">
        {steps.map((step, n) =>
          step.kind === "call" ? <Call call={step} name={`${n}`} /> : <Thought thought={step} name={`${n}`} />,
        )}
      </div>
    </Disclosure>
  );
}

import { t } from "@vscode/l10n";
import { useState } from "preact/hooks";
import {
  describeStep,
  describeTotals,
  formatCost,
  formatDuration,
  formatTokens,
  type Step,
  type Trace,
  traceLegend,
} from "../../bridge/cost";
import { send } from "../host";
import { Button } from "../ui/controls";

const PAGE = 300;

export function TraceView({ trace }: { trace: Trace }) {
  const [limit, setLimit] = useState(PAGE);
  const { title, total, steps, tools } = trace;
  const shown = steps.slice(-limit);
  const places = placesOf(shown);
  if (steps.length === 0) return <p class="muted">{t("This conversation has no steps yet.")}</p>;
  return (
    <>
      <header class="actions">
        <div class="grow">
          <h1 class="truncate">{title}</h1>
          <div class="muted">{describeTotals(total)}</div>
        </div>
        <Button onClick={() => send({ type: "cost/exportTrace" })}>{t("Export Redacted Trace")}</Button>
        <Button onClick={() => send({ type: "cost/sendSpans" })}>{t("Send to OpenTelemetry")}</Button>
      </header>
      {steps.length > limit && (
        <Button onClick={() => setLimit(limit * 2)}>{t("Show Earlier Steps ({0})", steps.length - limit)}</Button>
      )}
      <table class="steps">
        <thead>
          <tr>
            <th class="number">#</th>
            <th>{t("Step")}</th>
            <th class="wide-only">{t("Timeline")}</th>
            <th class="number">{t("Duration")}</th>
            <th class="number">{t("Tokens")}</th>
            <th class="number">{t("Cost")}</th>
            <th>{t("Outcome")}</th>
            <th>{t("Approval")}</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((step, index) => (
            <StepRow key={`${step.log} ${step.seq}`} step={step} place={places[index]} />
          ))}
        </tbody>
      </table>
      <p class="muted small">
        {t("Click a step to open the request that was sent.")} {traceLegend()}
      </p>
      {tools.length > 0 && (
        <table class="tools">
          <thead>
            <tr>
              <th>{t("Tool")}</th>
              {[t("Calls"), t("Not ok"), t("Duration"), t("Tokens"), t("Cost")].map((heading) => (
                <th key={heading} class="number">
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {tools.map(({ name, calls, failed, durationMs, tokens, cost }) => (
              <tr key={name}>
                <td>{name}</td>
                {[calls, failed, formatDuration(durationMs), `≈${formatTokens(tokens)}`, formatCost(cost)].map(
                  (cell) => (
                    <td class="number">{cell}</td>
                  ),
                )}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </>
  );
}

function StepRow({ step, place }: { step: Step; place: { left: string; width: string } | undefined }) {
  const { name, detail, duration, firstToken, tokens, cost, outcome, approval, miss } = describeStep(step);
  const { number, kind, log, seq } = step;
  const timing = [new Date(step.start).toLocaleString(), firstToken && t("First token after {0}", firstToken)];
  return (
    <tr class={`${kind}${log > 0 ? " nested" : ""}${step.rewound ? " muted" : ""}`}>
      <td class="number muted">{number}</td>
      <td class="what">
        <button
          type="button"
          class="truncate"
          title={`${name} ${detail}`}
          disabled={step.request === undefined}
          onClick={() => send({ type: "cost/openRequest", log, seq })}
        >
          <strong>{name}</strong> {detail}
        </button>
        {miss && <div class="warn small">{miss}</div>}
      </td>
      <td class="timeline wide-only" title={timing.join("\n").trim()}>
        <div>{kind !== "user" && <span style={place} />}</div>
      </td>
      <td class="number">{duration}</td>
      <td class="number">{tokens}</td>
      <td class="number">{cost}</td>
      <td class={["ok", "exit 0"].includes(step.outcome) ? "muted" : "bad"}>{outcome}</td>
      <td class="muted">{approval}</td>
    </tr>
  );
}

/** Where each step lies on the timeline. Time in which nothing ran, such as between messages, is left out. */
function placesOf(steps: Step[]) {
  let busyUntil = steps[0]?.start ?? 0;
  let idle = busyUntil;
  const offsets = steps.map(({ start, durationMs }) => {
    idle += Math.max(0, start - busyUntil);
    busyUntil = Math.max(busyUntil, start + durationMs);
    return Math.max(0, start - idle);
  });
  const percent = (ms: number) => `${(100 * ms) / (busyUntil - idle || 1)}%`;
  return steps.map((step, index) => ({ left: percent(offsets[index] ?? 0), width: percent(step.durationMs) }));
}

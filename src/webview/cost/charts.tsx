import type { ComponentChildren } from "preact";
import { addTo, amountIn, type Cost, formatCost, formatTokens } from "../../bridge/cost";

export interface Column {
  label: string;
  /** Said after the label and the amount, when pointed at. */
  detail: string;
  /** Stacked from the bottom up. The names are classes. */
  parts: Record<string, Cost>;
  marked?: boolean;
}

/** Bars are drawn by money, or by tokens when nothing has a price. */
function scaleOf(costs: Cost[]) {
  const unit = costs.some((cost) => cost.USD || cost.CNY) ? "USD" : "tokens";
  const largest = costs.reduce((most, cost) => (amountIn(unit, cost) > amountIn(unit, most) ? cost : most), {});
  return {
    top: unit === "tokens" ? formatTokens(largest.tokens ?? 0) : formatCost({ ...largest, tokens: 0 }),
    percent: (cost: Cost) => `${(100 * amountIn(unit, cost)) / (amountIn(unit, largest) || 1)}%`,
  };
}

export function Columns({ label, columns }: { label: string; columns: Column[] }) {
  const sums = columns.map(({ parts }) => Object.values(parts).reduce((sum, part) => addTo(sum, part), {}));
  const { top, percent } = scaleOf(sums);
  return (
    <figure class="chart" aria-label={label}>
      <span class="muted small">{top}</span>
      <div class="columns">
        {columns.map(({ label, detail, parts, marked }, index) => {
          const text = `${label}: ${formatCost(sums[index] ?? {})}${detail && `\n${detail}`}`;
          return (
            <div key={label} class={marked ? "column marked" : "column"} role="img" aria-label={text} title={text}>
              {Object.entries(parts).map(([name, cost]) => (
                <span key={name} class={name} style={{ height: percent(cost) }} />
              ))}
            </div>
          );
        })}
      </div>
      <div class="axis muted small">
        <span>{columns[0]?.label}</span>
        <span>{columns.length > 1 && columns.at(-1)?.label}</span>
      </div>
    </figure>
  );
}

export function Bars({ bars }: { bars: { name: string; title?: string; detail: string; cost: Cost }[] }) {
  const { percent } = scaleOf(bars.map((bar) => bar.cost));
  return (
    <ul class="plain-list bars">
      {bars.map(({ name, title = name, detail, cost }) => (
        <li key={title} title={title}>
          <div class="row">
            <span class="grow truncate">{name}</span>
            <span class="muted small">{detail}</span>
            <span class="amount">{formatCost(cost)}</span>
          </div>
          <div class="track">
            <span style={{ width: percent(cost) }} />
          </div>
        </li>
      ))}
    </ul>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

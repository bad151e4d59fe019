import { setTimeout as sleep } from "node:timers/promises";
import { t } from "@vscode/l10n";
import type { Host } from "../host";
import type { Model } from "../model/model";
import { addTo, amountIn, type Cost, costOf, formatAmount, type Unit } from "../model/money";
import { type Currency, type Price, priceAt } from "../model/prices";
import type { CallRecord, Served } from "../session/calls";
import { Ledger } from "../session/ledger";
import type { Agent } from "./agent";
import type { Admission, BudgetLimit, Cap, DayBook, PlannedCall, Spending } from "./budget";
import { capReached, capSize, roomIn } from "./budget-caps";
import { checkUnattendedTask } from "./budget-estimate";
import { cautiousInput, worstInput } from "./budget-input";
import { waitForOffPeak } from "./off-peak";

const FEWEST_OUTPUT_TOKENS = 256;
/** Rather than get less than this, a call waits for those under way to give back what they set aside. */
const WORKABLE_OUTPUT_TOKENS = 8192;
const WAIT_MS = 25;
/** How a call that runs into peak hours is billed is not documented, so the check takes the higher price. */
const CALL_MS = 5 * 60_000;

/** Prices every call and keeps it within the caps, by setting aside the most that it can cost before it is made. */
export class BudgetKeeper implements Spending {
  accountCurrency: Currency = "USD";
  /** What the calls under way have set aside, by the agent whose task they belong to. */
  private readonly underWay = new WeakMap<Agent, Set<Cost>>();
  private readonly served = new WeakMap<Model, Served>();

  constructor(
    private readonly host: Host,
    private readonly today: DayBook,
    private readonly offPeakOnly: boolean,
  ) {}

  get currency(): Currency {
    const { currency } = this.host.settings();
    return currency === "USD" || currency === "CNY" ? currency : this.accountCurrency;
  }

  price(model: Model, time = this.host.now()): Price | undefined {
    return priceAt(model, time, { currency: this.currency, prices: this.host.settings().prices });
  }

  async admit(agent: Agent, call: PlannedCall, signal: AbortSignal): Promise<Admission> {
    if (call.model.isScripted) return { maxTokens: call.maxTokens, settle: (record) => enter(agent, record) };
    await checkUnattendedTask(agent, call.model, this.offPeakOnly);
    for (;;) {
      if (this.offPeakOnly) await waitForOffPeak(agent, call.model, signal);
      const admission = this.tryToAdmit(agent, call);
      if (admission) return admission;
      await sleep(WAIT_MS * (0.5 + Math.random()), undefined, { signal });
    }
  }

  caps({ root }: Agent, unit: Unit): Cap[] {
    const { task, raised } = root.session.fold(Ledger);
    const reserved = [...(this.underWay.get(root) ?? [])].reduce((sum, cost) => addTo(sum, cost), {});
    const books = { task: { spent: task.cost, reserved, raised }, day: this.today.read() };
    const caps = (["task", "day"] as const).map((scope): Cap => {
      const base = capSize(this.host.settings(), scope, unit, this.currency);
      const of = (part: "spent" | "reserved" | "raised") => amountIn(unit, books[scope][part]);
      return { scope, unit, base, size: base + of("raised"), spent: of("spent"), reserved: of("reserved") };
    });
    return caps.sort((a, b) => roomIn(a) - roomIn(b) || 0);
  }

  raise({ root }: Agent, { scope, raiseBy }: BudgetLimit): void {
    if (scope === "day") this.today.raise(raiseBy);
    else root.session.append({ type: "raise", by: raiseBy });
  }

  /** Undefined when other calls are in the way for now. */
  private tryToAdmit(agent: Agent, call: PlannedCall): Admission | undefined {
    const current = this.price(call.model);
    const price = current?.period === "off-peak" ? this.price(call.model, this.host.now() + CALL_MS) : current;
    const unit = price?.currency ?? "tokens";
    const amount = (uncached: number, output: number) => amountIn(unit, costOf({ uncached, output }, price));
    const caps = this.caps(agent, unit);
    const free = Math.min(...caps.map((cap) => roomIn(cap) - cap.reserved));

    let { maxTokens } = call;
    let input = worstInput(agent, call);
    if (amount(input, maxTokens) > Math.max(0, free)) {
      input = cautiousInput(agent, call);
      const buys = (room: number) => Math.min(call.maxTokens, Math.floor((room - amount(input, 0)) / amount(0, 1)));
      const tightest = caps[0] as Cap;
      const fewest = Math.min(call.maxTokens, FEWEST_OUTPUT_TOKENS);
      if (!(buys(roomIn(tightest)) >= fewest)) {
        const needed = amount(input, Math.min(call.maxTokens, 4 * fewest));
        const least = formatAmount(amount(input, fewest), unit);
        throw capReached(tightest, needed, t("The next step needs room for {0}.", least));
      }
      maxTokens = buys(free);
      if (maxTokens < Math.min(buys(roomIn(tightest)), WORKABLE_OUTPUT_TOKENS)) return undefined;
    }

    const served = this.howServed(call.model);
    const reservation = costOf({ uncached: input, output: maxTokens }, price);
    const settleDay = this.today.reserve(reservation);
    if (!settleDay) return undefined;
    const underWay = this.underWay.get(agent.root) ?? new Set();
    this.underWay.set(agent.root, underWay.add(reservation));
    const settle = (record: CallRecord) => {
      underWay.delete(reservation);
      let paid = current;
      try {
        // Asked again, because the account's currency is learnt while the first call runs.
        paid = this.price(call.model, record.startedAt);
      } finally {
        settleDay(costOf(record.usage, paid));
        enter(agent, record, paid, served);
      }
    };
    return { maxTokens, settle };
  }

  private howServed(model: Model): Served {
    const { protocol, kind } = this.served.get(model) ?? this.host.models.endpoint(model.provider).provider;
    const served = { protocol, kind, images: model.takesImages, contextWindow: model.contextWindow };
    this.served.set(model, served);
    return served;
  }
}

function enter(agent: Agent, record: CallRecord, price?: Price, served?: Served): void {
  const { seq } = agent.session.append({ type: "call", ...record, price, served });
  const child = { id: agent.session.id, seq };
  for (let above = agent.parent; above; above = above.parent) {
    above.session.append({ type: "call", ...record, purpose: "sub-agent", suffix: undefined, child, price });
  }
}

import { computed, signal } from "@preact/signals";
import type { CostState } from "../../bridge/cost";
import { on } from "../host";

export const cost = signal<CostState>({ line: "", tooltip: "", held: [] });

/** When Send Off-Peak would send and what it saves. Undefined outside peak hours. */
export const offPeakOffer = computed(() => cost.value.offPeakOffer);

on("cost/state", ({ state }) => {
  cost.value = state;
});

import { signal } from "@preact/signals";
import type { Chip, Controls } from "../../bridge/composer";
import { on } from "../host";

export const controls = signal<Controls | undefined>(undefined);
export const chips = signal<Chip[]>([]);

on("composer/controls", (message) => {
  controls.value = message.controls;
});
on("composer/chips", (message) => {
  chips.value = message.chips;
});

import type { Slots } from "./types";

export const flows: Slots = {};

import type { Slots } from "./types";

export const delivery: Slots = {};

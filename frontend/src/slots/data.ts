import type { Slots } from "./types";

export const data: Slots = {};

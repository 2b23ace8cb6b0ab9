import type { Slots } from "./types";

export const devices: Slots = {};

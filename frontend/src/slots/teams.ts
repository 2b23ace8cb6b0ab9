import type { Slots } from "./types";

export const teams: Slots = {};

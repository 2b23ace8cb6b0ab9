import type { Slots } from "./types";

export const agents: Slots = {};

import type { Slots } from "./types";

export const integrations: Slots = {};

import type { Schema } from "@/api/graphql";
import { day, hour, minute, second } from "@/lib/format";
import type { When } from "./when";

type TriggerInput = Schema<"TriggerInput">;

const units: Record<string, number> = { ms: 1, s: second, m: minute, h: hour, d: day };

/** A bare number is milliseconds; anything else is a cron expression or a shorthand, which the server reads. */
export function parseQuickTrigger(text: string, timeZone: string, anchor?: When["anchor"]): TriggerInput {
  const [, amount, unit = "ms"] = text.toLowerCase().match(/^\s*(\d+)\s*(ms|[smhd])?\s*$/) ?? [];
  if (!amount) return { cron: { expression: text.trim(), timeZone } };
  return { interval: { every: Number(amount) * (units[unit] ?? 1), anchor } };
}

/** An interval as `parseQuickTrigger` reads it, in its largest whole unit. */
export function quickInterval(every: number): string {
  const [unit, size] = Object.entries(units).findLast(([, size]) => every % size === 0) ?? ["ms", 1];
  return `${every / size}${unit}`;
}

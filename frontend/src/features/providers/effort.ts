import type { Schema } from "@/api/graphql";

export type Effort = Schema<"Effort">;

/** From least to most. */
export const efforts: Effort[] = ["NONE", "MINIMAL", "LOW", "MEDIUM", "HIGH", "XHIGH", "MAX"];

/** The level that the server would use in place of a stored one: the nearest offered, and of two the lower. */
export function clampEffort(level: Effort, offered: readonly Effort[]): Effort {
  if (level === "AUTO") return level;
  const distance = (other: Effort) => Math.abs(efforts.indexOf(other) - efforts.indexOf(level));
  const candidates = efforts.filter((other) => offered.includes(other));
  // The sort is stable, so of two equally near levels the lower stays first.
  const [nearest] = candidates.sort((a, b) => distance(a) - distance(b));
  return nearest ?? "AUTO";
}

import type { Schema } from "@/api/graphql";

export type Effort = Schema<"Effort">;

/** From least to most. */
export const efforts: Effort[] = ["NONE", "MINIMAL", "LOW", "MEDIUM", "HIGH", "XHIGH", "MAX"];

/** The level that the server would use in place of a stored one: the nearest offered, and of two the lower. */
export function clampEffort(level: Effort, offered: readonly Effort[]): Effort {
  if (level === "AUTO") return level;
  const distance = (other: Effort) => Math.abs(efforts.indexOf(other) - efforts.indexOf(level));
  return efforts.filter((other) => offered.includes(other)).sort((a, b) => distance(a) - distance(b))[0] ?? "AUTO";
}

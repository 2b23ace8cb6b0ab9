import type { Status } from "@/ui/StatusBadge";
import type { Run } from "./queries";

export type TimelineEntry = { key: string; at: string | null; status: Status } & (
  | { kind: "due" | "started" | "ended" }
  | { kind: "step"; step: Run["steps"][number] }
  | { kind: "attempt"; attempt: Run["failedAttempts"][number] }
  | { kind: "delivery"; delivery: Run["deliveries"][number] }
);

type Source = Pick<
  Run,
  "status" | "scheduledAt" | "startedAt" | "finishedAt" | "steps" | "failedAttempts" | "deliveries"
>;

/** A run's life in order. Steps are placed by their attempt, not by their time: a repeated one keeps its first start. */
export function timelineOf(run: Source): TimelineEntry[] {
  const work = [
    ...run.steps.map((step) => ({
      rank: step.attempt,
      entry: { kind: "step", key: step.id, at: step.startedAt, status: step.status, step } as const,
    })),
    ...run.failedAttempts.map((attempt) => ({
      rank: attempt.number + 0.5,
      entry: {
        kind: "attempt",
        key: `attempt-${attempt.number}`,
        at: attempt.endedAt,
        status: "FAILED",
        attempt,
      } as const,
    })),
  ];
  const entries: TimelineEntry[] = [{ kind: "due", key: "due", at: run.scheduledAt, status: "PENDING" }];
  if (run.startedAt) entries.push({ kind: "started", key: "started", at: run.startedAt, status: "RUNNING" });
  entries.push(...work.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry));
  if (run.finishedAt) entries.push({ kind: "ended", key: "ended", at: run.finishedAt, status: run.status });
  for (const delivery of run.deliveries) {
    entries.push({ kind: "delivery", key: delivery.id, at: delivery.finishedAt, status: delivery.status, delivery });
  }
  return entries;
}

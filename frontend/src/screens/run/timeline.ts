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

/** The steps and the failed attempts. Steps are placed by their attempt, since a repeated step keeps its first start time. */
function workOf({ steps, failedAttempts }: Source): TimelineEntry[] {
  const work: { attempt: number; entry: TimelineEntry }[] = [];
  for (const step of steps) {
    work.push({
      attempt: step.attempt,
      entry: { kind: "step", key: step.id, at: step.startedAt, status: step.status, step },
    });
  }
  for (const attempt of failedAttempts) {
    const key = `attempt-${attempt.number}`;
    work.push({
      attempt: attempt.number,
      entry: { kind: "attempt", key, at: attempt.endedAt, status: "FAILED", attempt },
    });
  }
  // The sort is stable, so each failure stays behind the steps of its attempt.
  return work.sort((a, b) => a.attempt - b.attempt).map(({ entry }) => entry);
}

/** All that happened in a run, in order. */
export function timelineOf(run: Source): TimelineEntry[] {
  const entries: TimelineEntry[] = [{ kind: "due", key: "due", at: run.scheduledAt, status: "PENDING" }];
  if (run.startedAt) entries.push({ kind: "started", key: "started", at: run.startedAt, status: "RUNNING" });
  entries.push(...workOf(run));
  if (run.finishedAt) entries.push({ kind: "ended", key: "ended", at: run.finishedAt, status: run.status });
  for (const delivery of run.deliveries) {
    entries.push({ kind: "delivery", key: delivery.id, at: delivery.finishedAt, status: delivery.status, delivery });
  }
  return entries;
}

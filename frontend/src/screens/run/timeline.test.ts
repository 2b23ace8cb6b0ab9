import { expect, test } from "vitest";
import type { Run } from "./queries";
import { timelineOf } from "./timeline";

const at = "2027-01-01T09:00:00Z";
const step = (id: string, attempt: number): Run["steps"][number] => ({
  id,
  attempt,
  kind: "model",
  name: "",
  status: "COMPLETED",
  startedAt: at,
  finishedAt: at,
  error: "",
});
const pending = {
  status: "PENDING" as const,
  scheduledAt: at,
  startedAt: null,
  finishedAt: null,
  steps: [],
  failedAttempts: [],
  deliveries: [],
};

test("a run that has not started is only due", () => {
  expect(timelineOf(pending).map(({ key }) => key)).toEqual(["due"]);
});

test("a failed attempt stands between its own steps and those of the next", () => {
  const entries = timelineOf({
    ...pending,
    startedAt: at,
    finishedAt: at,
    steps: [step("retried", 2), step("first", 1)],
    failedAttempts: [{ number: 1, endedAt: at, reason: { code: "timeout", message: "" } }],
  });
  expect(entries.map(({ key }) => key)).toEqual(["due", "started", "first", "attempt-1", "retried", "ended"]);
});

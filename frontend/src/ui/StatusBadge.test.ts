import { expect, test } from "vitest";
import { runStatus } from "./StatusBadge";

test.each([
  ["COMPLETED", undefined, "COMPLETED"],
  ["COMPLETED", "quiet", "QUIET"],
  ["COMPLETED", "nothing_to_report", "COMPLETED"],
  ["COMPLETED", "answer_cut", "WARNING"],
  ["FAILED", "timeout", "FAILED"],
] as const)("a run that is %s with the reason %s shows as %s", (status, code, shown) => {
  expect(runStatus({ status, alarm: false, reason: code && { code } })).toBe(shown);
});

test("a run that raised an alarm is not green, and one that failed still shows as failed", () => {
  expect(runStatus({ status: "COMPLETED", alarm: true })).toBe("ALARM");
  expect(runStatus({ status: "FAILED", alarm: true })).toBe("FAILED");
});

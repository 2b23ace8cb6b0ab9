import { expect, test } from "vitest";
import { changesOf, draftOf, inputOf, mergePatch, without } from "./draft";
import type { SchedulePatch } from "./types";

const fallback = { targetKind: "MODEL", timeZone: "Asia/Seoul" } as const;
const stored: SchedulePatch = {
  name: "Report",
  target: { agentId: "agt_1" },
  trigger: { cron: { expression: "weekdays", timeZone: "Europe/Berlin" } },
  startAt: "2027-01-01T08:00:45.5Z",
  policy: { maxRetries: 7 },
};

test("a new draft is daily at 09:00 in the browser's zone, with no target yet", () => {
  expect(inputOf(draftOf({}, fallback))).toMatchObject({
    target: undefined,
    trigger: { cron: { expression: "0 9 * * *", timeZone: "Asia/Seoul" } },
  });
});

test("a draft takes its kind from the target and its dates in the trigger's zone", () => {
  expect(draftOf(stored, fallback)).toMatchObject({
    targetKind: "AGENT",
    startAt: "2027-01-01T09:00",
    policy: { maxRetries: 7, overlap: "SKIP" },
  });
});

test("an edit sends only what changed", () => {
  const before = draftOf(stored, fallback);
  const changes = (after: typeof before) => changesOf(inputOf(before), inputOf(after));
  expect(changes(before)).toEqual({});
  expect(changes({ ...before, name: "Sales", startAt: "" })).toEqual({ name: "Sales", startAt: null });
  expect(
    changes({ ...before, policy: { ...before.policy, overlap: "QUEUE" }, extra: { policy: { maxCostPerRun: 2 } } }),
  ).toEqual({ policy: { overlap: "QUEUE", maxCostPerRun: 2 } });
  expect(changes({ ...before, when: { ...before.when, time: "10:00" } })).toEqual({
    trigger: { cron: { expression: "0 10 * * 1-5", timeZone: "Europe/Berlin" } },
    editorMode: "weekly",
  });
});

test("sections share the policy, and the fields of a hidden one are left out", () => {
  const patch = mergePatch({ memory: true, policy: { maxCostPerRun: 1 } }, { policy: { maxTokensPerRun: 9 } });
  expect(patch.policy).toEqual({ maxCostPerRun: 1, maxTokensPerRun: 9 });
  expect(without(patch, ["memory", "policy.maxCostPerRun"])).toEqual({ policy: { maxTokensPerRun: 9 } });
});

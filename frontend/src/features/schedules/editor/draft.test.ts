import { expect, test } from "vitest";
import { changed, changesOf, type Draft, draftOf, inputOf, newDraft, without } from "./draft";
import type { SchedulePatch } from "./types";

const defaults: SchedulePatch = { timeZone: "UTC", autonomy: "FULL", policy: { overlap: "SKIP", maxRetries: 2 } };
const stored: SchedulePatch = {
  name: "Report",
  target: { agentId: "agt_1" },
  trigger: { cron: { expression: "weekdays", timeZone: "Europe/Berlin" } },
  startAt: "2027-01-01T08:00:45.5Z",
  autonomy: "FULL",
  policy: { overlap: "SKIP", maxRetries: 7 },
};

test("a new draft is daily at 09:00 in the browser's zone, with the server's defaults and no target yet", () => {
  expect(inputOf(newDraft(defaults, { timeZone: "Asia/Seoul" }))).toMatchObject({
    target: undefined,
    trigger: { cron: { expression: "0 9 * * *", timeZone: "Asia/Seoul" } },
    policy: { maxRetries: 2 },
  });
});

test("a draft takes its kind from the target and its dates in the trigger's zone", () => {
  expect(draftOf(stored)).toMatchObject({ targetKind: "AGENT", startAt: "2027-01-01T09:00", autonomy: "FULL" });
});

test("an agent asks first, unless its schedule was set otherwise", () => {
  expect(newDraft(defaults, {}, "AGENT").autonomy).toBe("ASK");
  expect(changed(newDraft(defaults, {}), { targetKind: "AGENT" }).autonomy).toBe("ASK");
  expect(changed(changed(draftOf(stored), { targetKind: "MODEL" }), { targetKind: "AGENT" }).autonomy).toBe("FULL");
});

test("an edit sends only what changed", () => {
  const before = draftOf(stored);
  const changes = (patch: Partial<Draft>) => changesOf(inputOf(before), inputOf(changed(before, patch)));
  expect(changes({})).toEqual({});
  expect(changes({ name: "Sales", startAt: "" })).toEqual({ name: "Sales", startAt: null });
  expect(changes({ policy: { maxCostPerRun: 2 } })).toEqual({ policy: { maxCostPerRun: 2 } });
  expect(changes({ when: { ...before.when, time: "10:00" } })).toEqual({
    trigger: { cron: { expression: "0 10 * * 1-5", timeZone: "Europe/Berlin" } },
    editorMode: "weekly",
  });
});

test("the fields of a hidden section are left out", () => {
  const input = { memory: true, policy: { maxCostPerRun: 1, maxTokensPerRun: 9 } };
  expect(without(input, ["memory", "policy.maxCostPerRun"])).toEqual({ policy: { maxTokensPerRun: 9 } });
});

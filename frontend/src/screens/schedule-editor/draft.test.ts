import { expect, test } from "vitest";
import type { SchedulePatch } from "@/features/schedules/editorSection";
import { changed, changesOf, type Draft, draftOf, inputOf, newDraft, without } from "./draft";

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

test("a draft that turns to an event queues its runs, unless the same change says otherwise", () => {
  const draft = draftOf(stored);
  const when = { ...draft.when, mode: "event" as const };
  expect(changed(draft, { when }).policy).toEqual({ overlap: "QUEUE", maxRetries: 7 });
  expect(changed(draft, { when, policy: { overlap: "ALLOW" } }).policy?.overlap).toBe("ALLOW");
});

test("an interval counts from a start date that is new to it", () => {
  const interval = draftOf({ trigger: { interval: { every: 60_000 } } });
  const started = { ...interval, startAt: "2027-01-01T09:00" };
  expect(changed(interval, { startAt: started.startAt }).when.anchor).toBe("START");
  expect(changed(started, { startAt: "2027-02-01T09:00" }).when.anchor).toBeNull();
});

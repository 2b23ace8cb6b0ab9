import { expect, test } from "vitest";
import { parseQuickTrigger } from "./quickTrigger";
import { defaultWhen, expressionOf, minuteSteps, triggerOf, type When, whenOf } from "./when";

const zone = "Europe/Berlin";
const when = (fields: Partial<When>): When => ({ ...defaultWhen(zone), ...fields });
const cron = (expression: string) => ({ cron: { expression, timeZone: zone } });

test("the default is daily at 09:00", () => {
  expect(triggerOf(defaultWhen(zone))).toEqual(cron("0 9 * * *"));
});

test.each<[Partial<When>, string]>([
  [{ mode: "minutes", minuteStep: 1 }, "* * * * *"],
  [{ mode: "minutes", minuteStep: 20 }, "*/20 * * * *"],
  [{ mode: "hourly", minute: 5 }, "5 * * * *"],
  [{ mode: "daily", time: "00:07" }, "7 0 * * *"],
  [{ mode: "weekly", weekdays: [5, 1, 2, 3, 4] }, "0 9 * * 1-5"],
  [{ mode: "weekly", weekdays: [6, 0] }, "0 9 * * 0,6"],
  [{ mode: "monthly", dayOfMonth: "L", time: "23:59" }, "59 23 L * *"],
])("%o is %s", (fields, expression) => {
  expect(expressionOf(when(fields))).toBe(expression);
});

test("every setting of every mode reopens as it was made", () => {
  const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);
  const settings: Partial<When>[] = [
    ...minuteSteps.map((minuteStep) => ({ mode: "minutes" as const, minuteStep })),
    ...upTo(60).map((minute) => ({ mode: "hourly" as const, minute })),
    ...upTo(24).map((hours) => ({ mode: "daily" as const, time: `${String(hours).padStart(2, "0")}:30` })),
    ...upTo(127).map((bits) => ({
      mode: "weekly" as const,
      weekdays: upTo(7).filter((day) => (bits + 1) & (1 << day)),
    })),
    ...[...upTo(31).map((day) => String(day + 1)), "L"].map((dayOfMonth) => ({ mode: "monthly" as const, dayOfMonth })),
    { mode: "businessDay", nth: -1, time: "17:00" },
    { mode: "interval", every: 3_900_000, anchor: "ACTIVATION" },
    { mode: "once", at: "2027-07-01T09:00" },
    { mode: "event", event: "run.failed:sch_1" },
    { mode: "custom", expression: "0 9 * * *" },
  ];
  for (const fields of settings) {
    const trigger = triggerOf(when(fields));
    expect(trigger && whenOf(trigger, zone, fields.mode)).toMatchObject(fields);
  }
});

test.each([
  "*/7 * * * *",
  "0 9 1 * 1",
  "5 * * * 1",
  "0 9 * 1 *",
  "0 0 9 * * *",
  "0 9,17 * * *",
  "@daily",
  "constructor",
])("%s has no plain mode", (expression) => {
  expect(whenOf(cron(expression), zone)).toMatchObject({ mode: "custom", expression });
});

test("a shorthand opens in its plain mode", () => {
  expect(whenOf(cron("Weekdays"), zone)).toMatchObject({ mode: "weekly", time: "09:00", weekdays: [1, 2, 3, 4, 5] });
});

test("a single time is read in the schedule's zone", () => {
  expect(triggerOf(when({ mode: "once", at: "2027-07-01T09:00" }))).toEqual({ once: "2027-07-01T07:00:00.000Z" });
  expect(triggerOf(when({ mode: "once", at: "2027-01-01T09:00", timeZone: "Asia/Seoul" }))).toEqual({
    once: "2027-01-01T00:00:00.000Z",
  });
});

test.each<Partial<When>>([
  { time: "" },
  { mode: "weekly", weekdays: [] },
  { mode: "once" },
  { mode: "event", event: " " },
  { mode: "interval", every: null },
])("%o is incomplete", (fields) => {
  expect(triggerOf(when(fields))).toBeNull();
});

test("rescheduling reads a bare number as milliseconds", () => {
  expect(parseQuickTrigger(" 90000 ms", zone)).toEqual({ interval: { every: 90_000 } });
  expect(parseQuickTrigger("weekdays ", zone)).toEqual(cron("weekdays"));
});

import { init } from "i18next";
import { expect, test } from "vitest";
import common from "@/locales/en/common.json";
import timeline from "@/locales/en/timeline.json";
import type { Status } from "@/ui/StatusBadge";
import { statusFill } from "@/ui/StatusBadge";
import type { Mark } from "./marks";
import { fillOf, meaningOf } from "./marks";

await init({ lng: "en", defaultNS: "common", resources: { en: { common, timeline } } });

const fourRuns: Mark = {
  kind: "RUNS",
  start: "2027-01-01T09:00Z",
  end: "2027-01-01T10:00Z",
  count: 4,
  atLeast: false,
  failed: 0,
  alarms: 0,
  warnings: 0,
  skipped: 0,
  runId: null,
  status: null,
};

test.each<[Partial<Mark>, Status]>([
  [{}, "COMPLETED"],
  [{ failed: 1, warnings: 1 }, "FAILED"],
  [{ alarms: 1 }, "ALARM"],
  [{ atLeast: true, alarms: 1 }, "ALARM"],
  [{ skipped: 1 }, "WARNING"],
  [{ skipped: 4 }, "SKIPPED"],
  [{ status: "COMPLETED", warnings: 1 }, "WARNING"],
  [{ atLeast: true }, "ENDED"],
  [{ atLeast: true, failed: 1 }, "FAILED"],
])("runs with %o have the colour of %s", (fields, status) => {
  expect(fillOf({ ...fourRuns, ...fields })).toEqual({ "--fill": statusFill(status) });
});

test.each<[Partial<Mark>, string]>([
  [{ count: 1, status: "FAILED" }, "Failed"],
  [{ status: "FAILED", failed: 4 }, "4 runs, Failed"],
  [{ count: 1, status: "COMPLETED", alarms: 1 }, "Alarm"],
  [{ alarms: 1 }, "4 runs, 1 with an alarm"],
  [{ failed: 2 }, "4 runs, 2 failed or missed"],
])("runs with %o read as %s", (fields, text) => {
  expect(meaningOf({ ...fourRuns, ...fields })).toBe(text);
});
